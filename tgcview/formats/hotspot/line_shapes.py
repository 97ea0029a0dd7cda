"""Caches what a line is and where its figures are, for all lines that differ only in their digits."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    from tgcview.formats.hotspot.details import Take

Kind = Literal[
    "noise",
    "damaged",
    "detail",
    "cpu",
    "start",
    "pause",
    "concurrent",
    "safepoint",
    "inner",
    "joined",
    "other",
]
"""`inner` is a subphase that has the name of a phase. `joined` is several lines whose line ends were lost.

An `other` line has no cached fields, and is parsed each time.
"""

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
MAX_SHAPES = 10_000
_MAX_LENGTH = 400


class LineShape(msgspec.Struct):
    """The patterns that fill it must treat all digits alike, or the cache would be wrong."""

    head: slice
    brackets: int
    tagged: bool
    stamp: Callable[[str], tuple[str, ...]] | None
    """None where the brackets are damaged, or are not HotSpot's."""
    gc_id: slice | None
    side: str
    """ZGC's letter for the generation."""
    message: slice
    word: str
    kind: Kind = "noise"
    fields: Callable[[str], tuple[str, ...]] = tuple
    take: "Take | None" = None
    policy: str | None = None
    """The only collector that writes such a line."""
    whole_pause: bool = False
    layout: int = 0
    """The same for all lines with one set of decorators."""
    minor: bool = False
    """Calling `take`, if there is one, is all that this line needs."""


BLANK = LineShape(slice(0), 0, False, None, None, "", slice(0), "")
known: dict[bytes, LineShape] = {}


def shape_of(line: str) -> LineShape:
    if len(line) > _MAX_LENGTH:
        return _classify(line)
    key = line.encode().translate(_ZEROS)
    try:
        return known[key]
    except KeyError:
        if len(known) >= MAX_SHAPES:
            known.clear()
        shape = known[key] = _classify(line)
        return shape


def _classify(line: str) -> LineShape:
    # Imported late, so that reading an OpenJ9 log compiles none of the patterns.
    from tgcview.formats.hotspot.classify import classify

    return classify(line)
