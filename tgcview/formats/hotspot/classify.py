"""Classifies a line, and finds where its figures are."""

import re
from collections.abc import Iterable

from tgcview.formats.hotspot import decorations, header, kinds, safepoints, zgc
from tgcview.formats.hotspot.detail_patterns import DETAILS
from tgcview.formats.hotspot.details import NUMBER
from tgcview.formats.hotspot.header import SIZE
from tgcview.formats.hotspot.line_shapes import LineShape
from tgcview.formats.hotspot.pauses import PAUSE

_TAGS = re.compile(r"\[(?:gc|safepoint)(?:,[a-z0-9_,]+)? *\]$")
_CONCURRENT = re.compile(
    rf"Concurrent ([A-Za-z][A-Za-z ()-]{{0,100}}?)(?: ({SIZE})->({SIZE})\(({SIZE})\))?"
    rf"(?: \({NUMBER}s, {NUMBER}s\))? ({NUMBER})ms$",
    re.ASCII,
)
SIZES_AND_TIME = re.compile(r"M->\d+M\(\d+M\) [\d.,]+ms$")
"""Only the line of a pause or a concurrent step ends like this."""
_LIKE_A_PAUSE = re.compile(r"Pause [A-Z].{0,300} \d+[.,]\d+ ?ms$")
_PARTS_OF_A_PAUSE = tuple(
    f"Pause {part}" for part in ("Roots", "Weak Roots", "Mark Try Complete", "Retire TLABS", "Remap TLABS")
)
"""At debug level, ZGC logs these for each worker inside its real pauses."""
GCLOCKER_RETRIES = "Retried waiting for GCLocker too often"
_DROPPED = " messages dropped due to async logging"
_POLICY_OF = {"PSYoungGen:": "Parallel", "DefNew:": "Serial", "ParNew:": "CMS"}


def classify(line: str) -> LineShape:
    parts = decorations.LINE.match(line)
    assert parts
    head, id_text, side, indent, message, word = parts.groups("")
    stamp, start = decorations.PARTS.fullmatch(head), parts.start(5)
    shape = LineShape()
    shape.head_end, shape.brackets, shape.message_start = len(head), head.count("["), start
    shape.tagged = bool(_TAGS.search(head, max(0, len(head) - 80)))
    shape.side, shape.word = side, word
    shape.of_pause = word == "Pause"
    shape.whole_pause = message.startswith(("Pause Young", "Pause Full"))
    if id_text:
        shape.id_start, shape.id_end = parts.span(2)
    if stamp:
        shape.stamp_spans = _spans(stamp.regs[1:], 0)
        shape.layout = hash((shape.brackets, shape.tagged, *map(bool, stamp.groups())))
    if shape.tagged and "][" in message and decorations.JOINT.search(line, start):
        shape.kind = kinds.JOINED
    elif message.startswith("num ") and "#instances" in message:
        shape.kind = kinds.HISTOGRAM
    elif id_text and word == "Other:" and len(indent) > 2:
        shape.kind = kinds.INNER
    elif id_text and word in zgc.ROWS and "%)" in message:
        cells = [cell.span(1) for cell in zgc.CELL.finditer(message)]
        shape.kind, shape.spans = kinds.ROW if len(cells) in (4, 6) else kinds.DAMAGED, _spans(cells, start)
    else:
        shape.kind, found = _numbered(shape, message) if id_text else _unnumbered(message)
        if shape.kind == kinds.NOISE and _is_like_a_pause(message):
            shape.kind = kinds.DAMAGED
        if found:
            shape.spans = _spans(found.regs[1:], start)
    return shape


def _numbered(shape: LineShape, message: str) -> tuple[int, re.Match[str] | None]:
    word = "User=" if shape.word.startswith("User=") else shape.word
    if word == "Pause":
        if message.startswith(_PARTS_OF_A_PAUSE):
            return kinds.NOISE, None
        found = PAUSE.match(message)
        return kinds.DAMAGED if not found else kinds.PAUSE if found[5] else kinds.START, found
    for pattern, take, sure in DETAILS.get(word, ()):
        if found := pattern.match(message):
            shape.take, shape.policy = take, _POLICY_OF.get(word)
            return kinds.CPU if word == "User=" else kinds.DETAIL, found
        if sure and sure.match(message):
            return kinds.CPU if word == "User=" else kinds.DAMAGED, None
    if word == "Concurrent":
        found = _CONCURRENT.match(message)
        return kinds.CONCURRENT if found else kinds.DAMAGED if "M->" in message else kinds.NOISE, found
    if word in zgc.WORDS or message.endswith(" Statistics:"):
        return kinds.OTHER, None
    return kinds.DAMAGED if SIZES_AND_TIME.search(message) else kinds.NOISE, None


def _unnumbered(message: str) -> tuple[int, re.Match[str] | None]:
    if message.endswith(_DROPPED):
        return kinds.DROPPED, None
    if found := safepoints.SAFEPOINT.match(message):
        return kinds.SAFEPOINT, found
    if found := safepoints.STOPPED.match(message):
        return kinds.STOPPED, found
    if found := safepoints.ENTERING.match(message):
        return kinds.ENTERING, found
    starts = (*header.SAFEPOINT_STARTS, "Allocation", "Relocation", "Out Of Memory", "Trigger")
    wanted = message.startswith((*starts, "Promotion", "GC(")) or header.is_about_the_jvm(message)
    return kinds.OTHER if wanted or GCLOCKER_RETRIES in message else kinds.NOISE, None


def _is_like_a_pause(message: str) -> bool:
    """Such a line is listed as skipped if it is not understood. ZGC's statistics have columns of times."""
    if "Pause " not in message or " / " in message or message.startswith(_PARTS_OF_A_PAUSE):
        return False
    return bool(_LIKE_A_PAUSE.search(message))


def _spans(groups: Iterable[tuple[int, int]], offset: int) -> tuple[int, ...]:
    return tuple(edge + offset if span[1] > 0 else 0 for span in groups for edge in span)
