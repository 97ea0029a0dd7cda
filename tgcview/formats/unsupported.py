"""Recognises input that cannot be read, so that the error can say why."""

import codecs
import re
from itertools import pairwise

ARCHIVES = {
    "zip": re.compile(b"PK\3\4"),
    "bzip2": re.compile(b"BZh"),
    "xz": re.compile(b"\xfd7zXZ"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd"),
    "tar": re.compile(rb".{257}ustar", re.DOTALL),
}
_SUPPORTED_LOG = re.compile(rb"GC\(\d+\) |\[gc[ ,\]]|\d secs\]|<exclusive-start |<verbosegc")


def is_utf16(head: bytes) -> bool:
    return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def has_doubled_lines(head: bytes) -> bool:
    lines = [line for line in head[: 1 << 14].splitlines() if line.strip()]
    repeats = sum(one == other for one, other in pairwise(lines))
    return repeats > max(8, 0.45 * len(lines)) and bool(_SUPPORTED_LOG.search(head))


def why_unrecognised(head: bytes) -> str:
    """The error message for input in which no format found anything."""
    if not head.strip(b" \t\r\n" + codecs.BOM_UTF8):
        return "is empty. If the JVM has only just started, try again in a moment."
    if b"\0" in head or head[:4096].decode(errors="replace").count("\ufffd") > 200:
        return "is a binary file, not a GC log."
    return (
        "holds no verbose GC, -Xtgc or javacore output, and no HotSpot GC log or thread dump."
        " Start OpenJ9 with -Xverbosegclog:gc.xml, or HotSpot with -Xlog:gc*:file=gc.log"
    )
