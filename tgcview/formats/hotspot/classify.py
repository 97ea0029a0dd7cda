"""Classifies a line, and finds where its figures are."""

import re
from collections.abc import Callable
from operator import itemgetter

from tgcview.formats.hotspot import decorations, header, safepoints, zgc
from tgcview.formats.hotspot.details import DETAILS, NUMBER, Fields
from tgcview.formats.hotspot.header import SIZE
from tgcview.formats.hotspot.line_shapes import Kind, LineShape
from tgcview.formats.hotspot.pauses import PAUSE

_TAGS = re.compile(r"\[(?:gc|safepoint)(?:,[a-z0-9_,]+)? *\]$")
_CONCURRENT = re.compile(
    rf"Concurrent ([A-Za-z][A-Za-z ()-]{{0,100}}?)(?: ({SIZE})->({SIZE})\(({SIZE})\))?"
    rf"(?: \({NUMBER}s, {NUMBER}s\))? ({NUMBER})ms$",
    re.ASCII,
)
SIZES_AND_TIME = re.compile(r"M->\d+M\(\d+M\) [\d.,]+ms$")
"""Only the line of a pause or a concurrent step ends like this."""
_PARTS_OF_A_PAUSE = tuple(
    f"Pause {part}" for part in ("Roots", "Weak Roots", "Mark Try Complete", "Retire TLABS", "Remap TLABS")
)
"""At debug level, ZGC logs these for each worker inside its real pauses."""
GCLOCKER_RETRIES = "Retried waiting for GCLocker too often"
_POLICY_OF = {"PSYoungGen:": "Parallel", "DefNew:": "Serial", "ParNew:": "CMS"}


def classify(line: str) -> LineShape:
    parts = decorations.LINE.match(line)
    assert parts
    head, id_text, side, indent, message, word = parts.groups("")
    stamp, start = decorations.PARTS.fullmatch(head), parts.start(5)
    shape = LineShape(
        slice(len(head)),
        head.count("["),
        bool(_TAGS.search(head, max(0, len(head) - 80))),
        _picker(stamp, 0) if stamp else None,
        slice(*parts.span(2)) if id_text else None,
        side,
        slice(start, None),
        word,
        whole_pause=message.startswith(("Pause Young", "Pause Full")),
    )
    if stamp:
        shape.layout = hash((shape.brackets, shape.tagged, *map(bool, stamp.groups())))
    if shape.tagged and decorations.JOINT.search(line, start):
        shape.kind = "joined"
    elif id_text and word == "Other:" and len(indent) > 2:
        shape.kind = "inner"
    else:
        shape.kind, found = _numbered(shape, message) if id_text else _unnumbered(message)
        if found:
            shape.fields = _picker(found, start)
        shape.minor = shape.kind in ("noise", "detail") and word != "Pause" and not shape.policy
    return shape


def _numbered(shape: LineShape, message: str) -> tuple[Kind, re.Match[str] | None]:
    word = "User=" if shape.word.startswith("User=") else shape.word
    if word == "Pause":
        if message.startswith(_PARTS_OF_A_PAUSE):
            return "noise", None
        found = PAUSE.match(message)
        return "damaged" if not found else "pause" if found[5] else "start", found
    for pattern, take, sure in DETAILS.get(word, ()):
        if found := pattern.match(message):
            shape.take, shape.policy = take, _POLICY_OF.get(word)
            return "cpu" if word == "User=" else "detail", found
        if sure and sure.match(message):
            return "cpu" if word == "User=" else "damaged", None
    if word == "Concurrent":
        found = _CONCURRENT.match(message)
        return "concurrent" if found else "damaged" if "M->" in message else "noise", found
    if word in zgc.WORDS or message.endswith(" Statistics:"):
        return "other", None
    return "damaged" if SIZES_AND_TIME.search(message) else "noise", None


def _unnumbered(message: str) -> tuple[Kind, re.Match[str] | None]:
    if found := safepoints.SAFEPOINT.match(message):
        return "safepoint", found
    starts = (
        *header.SAFEPOINT_STARTS,
        safepoints.ENTERING,
        "Allocation",
        "Relocation",
        "Out Of Memory",
        "Trigger",
    )
    wanted = message.startswith((*starts, "Promotion", "GC(")) or header.is_about_the_jvm(message)
    return "other" if wanted or GCLOCKER_RETRIES in message else "noise", None


def _picker(found: re.Match[str], offset: int) -> Callable[[str], Fields]:
    """Gives a line's groups, with "" for one that is absent."""
    # With fewer than two, itemgetter gives no tuple.
    spans = [*found.regs[1:], *[(0, 0)] * (2 - found.re.groups)]
    return itemgetter(*(slice(start + offset, end + offset) if end > 0 else slice(0) for start, end in spans))
