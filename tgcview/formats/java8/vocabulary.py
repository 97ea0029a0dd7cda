"""The names that follow an opening bracket, and the lines that tgcview knows but takes nothing from."""

import re
from typing import Literal, NamedTuple

from tgcview.events import gc

NO_START = "the start of this pause is missing"
NO_END = "the end of this pause is missing"
CONCURRENT_CYCLE = "Concurrent Cycle"
"""The cause of a cycle's pauses, as for the later logs."""

Kind = Literal[
    "pause",
    "young",
    "old",
    "metadata",
    "step",
    "aside",
    "remark",
    "concurrent",
    "shenandoah",
    "g1 phase",
    "g1 spaces",
    "references",
    "times",
    "ignored",
    "unknown",
]
"""A `step` is timed, and only part of a pause. An `aside` is timed too, but may also stand outside one."""


class Bracket(NamedTuple):
    name: str
    kind: Kind
    meaning: str | None = None
    """The type of a pause, the collector of a generation or cycle, or the kind of a reference."""


_BRACKETS = (
    Bracket("GC", "pause", "young"),
    Bracket("Inc GC", "pause", "young"),
    Bracket("Full GC", "pause", "full"),
    Bracket("DefNew", "young", "Serial"),
    Bracket("ParNew", "young", "CMS"),
    Bracket("ASParNew", "young", "CMS"),
    Bracket("PSYoungGen", "young", "Parallel"),
    Bracket("Tenured", "old", "Serial"),
    Bracket("CMS", "old", "CMS"),
    Bracket("ASCMS", "old", "CMS"),
    Bracket("PSOldGen", "old", "Parallel"),
    Bracket("ParOldGen", "old", "Parallel"),
    *(Bracket(name, "metadata") for name in ("Metaspace", "Perm ", "Perm:", "PSPermGen", "CMS Perm")),
    Bracket("YG occupancy", "remark"),
    *(Bracket(name, "step") for name in ("Rescan", "weak refs processing", "class unloading", "GC ref-proc")),
    *(
        Bracket(f"scrub {name}", "step")
        for name in ("symbol table", "string table", "symbol & string tables")
    ),
    Bracket("Finalize Marking", "step"),
    Bracket("Unloading", "step"),
    *(Bracket(name, "aside") for name in ("Class Histogram", "Heap Dump", "Preclean ")),
    Bracket("CMS-concurrent-", "concurrent", "CMS"),
    Bracket("ASCMS-concurrent-", "concurrent", "CMS"),
    Bracket("GC concurrent-", "concurrent", "G1"),
    Bracket("Pause ", "shenandoah"),
    Bracket("Concurrent ", "shenandoah"),
    *(
        Bracket(name, "g1 phase")
        for name in (
            *("Root Region Scan Waiting", "Parallel Time", "Ext Root Scanning", "Update RS", "Scan RS"),
            *("Code Root Scanning", "Object Copy", "Termination", "Other", "Ref Proc"),
        )
    ),
    Bracket("Eden:", "g1 spaces"),
    Bracket("SoftReference,", "references", "soft"),
    Bracket("WeakReference,", "references", "weak"),
    Bracket("FinalReference,", "references", "finalizable"),
    Bracket("PhantomReference,", "references", "phantom"),
    Bracket("Times: user=", "times"),
    *(Bracket(name, "ignored") for name in ("GC Worker", "G1Ergonomics", "Unloading class", "JNI Weak Ref")),
)
BRACKETS = {
    letter: sorted((each for each in _BRACKETS if each.name[0] == letter), key=lambda each: -len(each.name))
    for letter in {each.name[0] for each in _BRACKETS}
}
"""By first letter, the longest first. Other output may follow a name with no space between."""
UNKNOWN = Bracket("", "unknown")

WARNINGS = (
    ("promotion failed)", gc.PROMOTION_FAILURE),
    ("concurrent mode failure)", gc.CONCURRENT_MODE_FAILURE),
    ("to-space ", gc.EVACUATION_FAILURE),
)
"""These follow an opening parenthesis."""

UNUSED_LINE = re.compile(
    r"\s*+(?:"
    + "|".join(
        (
            # -XX:+PrintHeapAtGC, and the heap at exit.
            r"(?:\} ?)?\{?Heap(?: (?:before|after) [Gg][Cc] invocations.*)?\s*$|\}\s*$|No shared spaces",
            r"[\w -]{1,40} total \d+[KM], used|[\w -]{0,12}space +\d+K, +\d+% used|region size \d+K",
            r"(?:Metaspace|class space) +used \d+K|(?:eden|from|to|object) +\[0x",
            # A class histogram.
            r"\d+: +\d+ +\d+ +\S|num +#instances|-{20,}\s*$|Total +\d+ +\d+\s*$",
            # -XX:+PrintAdaptiveSizePolicy and -XX:+PrintTLAB.
            r"(?:PS)?AdaptiveSize|avg_survived_padded_avg|PS(?:Young|Old)Gen::|TLAB: ",
            # -XX:PrintFLSStatistics and -XX:+PrintPromotionFailure.
            r"(?:Before|After) GC:|Statistics for \w+:|Total Free Space:|Max +Chunk Size:|Number of Blocks:",
            r"Av\. +Block +Size:|Tree +Height:|free=\d+ frag=|CMS: Large [Bb]lock|\(\d+: promotion failure",
            # G1's workers before Java 7u40.
            r"(?:Sum|Avg|Min): +[\d.,]+ +(?:Avg|Min):|[\d., ]+\]\s*$",
            # Shenandoah.
            r"Using \d+ of \d+ workers|Pacer for |Free: \d+[BKMG], Max|(?:Good|Bad) progress for|Cancelling GC",
            r"Adaptive CSet Selection|Collectable Garbage|Evacuation Reserve|Heuristics ergonomically",
            r"Trigger: |Free headroom: |Failed to allocate \w+, \d|Uncommitted \d+[BKMG]\. Heap",
            r"[\w :()<>/-]{1,40} (?:\d+ us\b|= +[\d.,]+ s \(a =)",
            r"[\d :-]{0,20}GC log (?:file has reached|rotation request)|GC locker: Trying",
            r"[\dT:.,+ -]{0,80}:\s*$",
        )
    )
    + ")",
    re.ASCII,
)
