"""What a JVM's output looks like in any format. It finds that output among fields, columns and other text."""

import re

from tgcview.formats.unsupported import COLLECTION

_LOG = (
    r"\[gc[a-z0-9_,]*+ *+\]|\[safepoint[a-z,]*+ *+\]|Total time for which application|Safepoint \\*+\""
    r"|Using (?:G1|Serial|Parallel|Shenandoah|The Z|Conc)|CommandLine flags: -|Desired survivor size"
    r"|verbosegc (?:xmlns|version)=|<[a-z_-]++ (?:id|name|type|timems|timestamp|reason|increment)=|JVMDUMP\d"
    r"|java\.lang\.OutOfMemoryError"
)
_TRACE = (
    r"\{(?:SCAV|RSCL): |ExclusiveAccess Time|Per Thread Allocation|Compact\(\d|Scavenger \w|NUMA node \d|CFDF: "
    r"|CP-FW: |excessiveGC: |Heap Statistics|Large Allocation|tgcLarge|GCSTART|\*\*\* gc\(|\*\d++\* free|GC\(\d++\)"
)
_DUMP = (
    r"Full thread dump | tid=0x| Id=\d++ [BRTW][A-Z]|java\.lang\.Thread\.State: |SECTION {3}|Java Runtime Environment"
    r"|1(?:TI|CI|ST|XM)[A-Z]{4,}+ |2(?:CI|CL|LK)[A-Z]{4,}+ |3(?:XM|CL|ST)[A-Z]{4,}+\d? |4XESTACKTRACE"
    r"|Native Memory Tracking|\(reserved=\d|#instances|object count {5}|vm_info: "
    r"| \d{1,6}:? {2,20}+\d{1,20}+ {2,20}+\d{1,20}+ {2,4}+(?:\[++[A-Z]|java\.)"
    r"|A fatal error has|insufficient memory for|S U M M A R Y"
)
SIGN = re.compile(f"{COLLECTION}|{_LOG}|{_TRACE}|{_DUMP}", re.ASCII)
START = re.compile(
    r"\[[\w:.,+ -]{1,60}\]|\[(?:Full |CMS|GC)|\d+[.,]\d{3}: |\d{4}-\d\d-\d\dT\S+: |\s*+(?:<[a-z/?]|java\.|- |num |\*)"
    r"|[0-4][A-Z]{5}|[A-Z#{\"=-]|vm_info|\s++excessive|\s*+\d++:?  ",
    re.ASCII,
)
"""How a line that has a SIGN may begin. It tells a whole line from a part of one."""
