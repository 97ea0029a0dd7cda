"""A line of the screen as pieces of text with roles, measured in cells."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from tgcview.widgets.blocks import Role

Piece = tuple[str, Role]
Line = list[Piece]

_CONSOLE = Console()
# Control characters, line separators, direction overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Text from a VM cannot move the cursor, or reorder what is around it."""
    return text if text.isprintable() else _UNSAFE.sub("\ufffd", text.replace("\t", " "))


def cells(text: str) -> int:
    return len(text) if text.isascii() and text.isprintable() else cell_len(safe(text))


def length(line: Sequence[Piece]) -> int:
    return sum([len(text) if text.isascii() else cell_len(text) for text, _ in line])


def fit(text: str, width: int, right: bool = False) -> str:
    """Exactly `width` cells, with an ellipsis where some are left out."""
    text = safe(text)
    spare = width - cells(text)
    if spare < 0:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * spare + text if right else text + " " * spare


def clip(line: Sequence[Piece], width: int) -> Line:
    if length(line) <= width:
        return list(line)
    clipped: Line = []
    for text, role in line:
        if cell_len(text) >= width:
            return [*clipped, (fit(text + " ", width), role)]
        clipped.append((text, role))
        width -= cell_len(text)
    return clipped


def spread(left: Sequence[Piece], right: Sequence[Piece], width: int) -> Line:
    """One part at each edge. The left one is cut if they do not fit."""
    right = clip(right, width)
    kept = clip(left, max(0, width - length(right) - bool(right)))
    return [*kept, (" " * (width - length(kept) - length(right)), "text"), *right]


def text_of(lines: Sequence[Line]) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip() for line in lines)


def titled(title: Piece, remark: str, width: int) -> Line:
    return spread([title], [(remark, "muted")] if remark else [], width)


@lru_cache(maxsize=1024)  # Each redraw wraps the same notes.
def wrap(text: str, width: int) -> tuple[str, ...]:
    lines = Text(" ".join(safe(text).split())).wrap(_CONSOLE, max(2, width))
    return tuple(line.plain.rstrip() for line in lines)
