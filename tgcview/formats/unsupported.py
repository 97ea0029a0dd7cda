"""Recognises input that cannot be read, so that the error can say why."""

import codecs
import re
from itertools import pairwise

COLLECTION = (
    r"GC\(\d++\) |\[GC(?:--| ?\(| pause| ?\[| ?\d| concurrent-| remark| cleanup)|\[Full GC|\[CMS-"
    r"|exclusive-(?:start|end) id=|gc-(?:start|end) id=|<af type="
)
"""Only lines about a collection have these."""
REMEDY = "Give the log as the JVM wrote it, or as JSON or CSV with each line whole in one field."
_SEVERAL = 3
_FIGURE = r"(?:\d[.,]\d{3}|\d[KM]\b|\d\d:\d\d)"
_SUPPORTED_LOG = re.compile(rb"GC\(\d+\) |\[gc[ ,\]]|\d secs\]|<exclusive-start |<verbosegc")


def has_doubled_lines(head: bytes) -> bool:
    lines = [line for line in head[: 1 << 14].splitlines() if line.strip()]
    repeats = [one for one, other in pairwise(lines) if one == other]
    return len(repeats) > max(8, 0.45 * len(lines)) and any(map(_SUPPORTED_LOG.search, repeats))


def looks_like_a_log(head: bytes) -> bool:
    """It has several lines about collections. A script or a page of notes has the words, but not the figures."""
    return len(re.findall(rf"(?:{COLLECTION})(?=[^\n]{{0,300}}?{_FIGURE})".encode(), head)) >= _SEVERAL


def why_unrecognised(head: bytes) -> str:
    """The error message for input in which no format found anything."""
    if not head.strip(b" \t\r\n" + codecs.BOM_UTF8):
        return "is empty. If the JVM has only just started, try again in a moment."
    if b"\0" in head or head[:4096].decode(errors="replace").count("\ufffd") > min(200, len(head) // 5):
        return (
            "is a binary file, not a GC log. If it is text in another encoding, name that, as in"
            " --encoding IBM-1047 for z/OS."
        )
    if looks_like_a_log(head):
        return f"looks like a GC log, but its lines are in a form that is not read. {REMEDY}"
    return (
        "holds no verbose GC, -Xtgc or javacore output, and no HotSpot GC log or thread dump."
        " Start OpenJ9 with -Xverbosegclog:gc.xml, or HotSpot with -Xlog:gc*:file=gc.log"
    )
