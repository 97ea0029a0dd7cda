"""What a line is and where its figures lie, worked out once for all lines that differ only in their digits."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    from tgcview.formats.hotspot.notes import Take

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
"""`inner` is a part of a phase that has a phase's name. `joined` is several lines.

What is `other` must be read each time.
"""

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
MAX_FORMS = 10_000
_MAX_LENGTH = 400


class LineShape(msgspec.Struct):
    """No pattern that decides any of this may tell one digit from another."""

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
    """It does no more than `take` does."""


BLANK = LineShape(slice(0), 0, False, None, None, "", slice(0), "")
known: dict[bytes, LineShape] = {}


def form_of(line: str) -> LineShape:
    if len(line) > _MAX_LENGTH:
        return _work_out(line)
    key = line.encode().translate(_ZEROS)
    try:
        return known[key]
    except KeyError:
        if len(known) >= MAX_FORMS:
            known.clear()
        shape = known[key] = _work_out(line)
        return shape


def _work_out(line: str) -> LineShape:
    # Imported late, so that reading an OpenJ9 log compiles none of the patterns.
    from tgcview.formats.hotspot.meanings import work_out

    return work_out(line)
