"""A stack in a few lines."""

from collections.abc import Sequence
from itertools import groupby

from tgcview import units
from tgcview.events.frames import GAP, is_own, site_of
from tgcview.widgets.blocks import Verbatim

SITE_MARK = "▶"
_KEPT_ABOVE = 2
"""Of the frames above the application's, the innermost ones say what the thread is doing."""
_KEEPS_OUTERMOST = 6
"""From so many lines, a stack that is cut keeps the frame that its thread began in."""


def fitted(trace: Verbatim, width: int) -> Verbatim:
    """A frame that is too wide loses the start of its package, and keeps its method and line."""
    lines = (
        f"{line[:2]}…{line[3 - width :]}" if len(line) > width > 3 else line
        for line in trace.text.split("\n")
    )
    return Verbatim(trace.title, "\n".join(lines))


def shortened(stack: Sequence[str], most: int, blamed: str = "") -> list[str]:
    """At most so many lines. They include and mark `blamed`, by default the application's innermost frame."""
    site = stack.index(blamed or site_of(stack))
    above, below = _folded(stack[:site]), _folded(stack[site + 1 :])
    if len(above) + 1 + len(below) > most:
        where = "libraries" if any(map(is_own, stack[:site])) else "the JDK"
        above = _cut(above, min(_KEPT_ABOVE + 1, most - 2), f"more in {where}")
    room = max(1, most - len(above) - 1)
    last = below[-1:] if room >= _KEEPS_OUTERMOST else []
    below = [*_cut(below[: len(below) - len(last)], room - len(last), "more"), *last]
    mark = SITE_MARK if is_own(stack[site]) else " "
    return [*(f"  {line}" for line, _ in above), f"{mark} {stack[site]}", *(f"  {line}" for line, _ in below)]


def _folded(frames: Sequence[str]) -> list[tuple[str, int]]:
    """Each line with the frames that it stands for. A lambda's generated class says nothing."""
    counted = ((frame, len(list(same))) for frame, same in groupby(frames) if "$$Lambda" not in frame)
    return [(frame if count == 1 else f"{frame} × {count}", count) for frame, count in counted]


def _cut(lines: list[tuple[str, int]], most: int, what: str) -> list[tuple[str, int]]:
    if len(lines) <= most:
        return lines
    rest = lines[most - 1 :]
    count = sum(frames for line, frames in rest if line != GAP)
    over = "over " * any(line == GAP for line, _ in rest)
    return [*lines[: most - 1], (f"… {over}{units.count(count)} {what}", count)]
