"""The heap as characters, each standing for the same number of bytes."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise

from tgcview import units
from tgcview.events.survey import FULL_CELL, HeapMap, HeapSurvey, RegionUse
from tgcview.panels.pane import history
from tgcview.widgets.blocks import Block, Table
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, Piece, fit, length

_GUTTER, _TREND_CELLS = 9, 26
# The full block is left out, so that rows stay apart.
_HEIGHTS = "▁▂▃▄▅▆▇"
_DARK_SHARE, _EMPTY_SHARE = 1 / 8, 1 / 50
_DARK: Piece = ("×", "critical")
_FREE: Piece = ("·", "faint")


def draw_maps(maps: Sequence[HeapMap], width: int, height: int) -> tuple[list[Line], float]:
    """Also gives the bytes for each character."""
    across, total = max(1, width - _GUTTER), sum(each.size_bytes for each in maps)
    scale = max(1.0, total / (across * max(1, height)))
    while sum(math.ceil(each.size_bytes / scale / across) for each in maps) > max(height, len(maps)):
        scale *= 1.02
    lines: list[Line] = []
    for each in maps:
        marks = _marks(each, max(1, int(each.size_bytes / scale)))
        labels = [(each.name, True), (units.size(each.size_bytes), False)]
        for start in range(0, len(marks), across):
            label, first = labels.pop(0) if labels else ("", False)
            line: Line = [(fit(label, _GUTTER), "strong" if first else "muted")]
            for role, run in groupby(marks[start : start + across], key=lambda mark: mark[1]):
                line.append(("".join(glyph for glyph, _ in run), role))
            lines.append(line)
    return lines, scale


def draw_with_regions(surveys: Sequence[HeapSurvey], width: int, height: int) -> tuple[list[Line], Line]:
    """The latest map above its regions and their trends. Also gives the legend."""
    survey = surveys[-1]
    below = draw([regions_table(survey.regions, brief=width < 90)], width)
    used = max(map(length, below), default=0)
    shown = trends(surveys[1:])[: max(0, width - used) // (_TREND_CELLS + 3)]
    rows = max(len(below), 4) if shown else len(below)
    for trend in shown:
        cells = min(34, (width - used) // len(shown) - 3)
        edge = max(map(length, below)) + 3
        drawn = draw([trend], cells, rows)
        below += [[] for _ in drawn[len(below) :]]
        below[: len(drawn)] = [
            [*left, (" " * (edge - length(left)), "text"), *right]
            for left, right in zip(below, drawn, strict=False)
        ]
    # Kinds of region come and go, and the map must not change its scale when they do.
    room = height - 1 - (5 if survey.maps[0].name == "regions" else rows)
    lines, scale = draw_maps(survey.maps, width, room)
    return [*lines, *[[] for _ in range(max(1, room + 1 - len(lines)))], *below], legend(scale, width - 2)


def legend(scale: float, width: int) -> Line:
    for brief in (False, True):
        entries: list[tuple[Piece, str]] = [
            (("▇▅▂", "first"), "live" if brief else "live (taller is more)"),
            (("▒░", "second"), "dead" if brief else "mostly dead objects"),
            (_DARK, "dark matter" if brief else "over ⅛ dark matter"),
            (_FREE, "free"),
        ]
        line: Line = [piece for mark, meaning in entries for piece in (mark, (f" {meaning}   ", "muted"))]
        line.append((f"{units.size(round(scale))} per character", "muted"))
        if length(line) <= width:
            break
    return line


def _marks(heap_map: HeapMap, count: int) -> list[Piece]:
    marks, cells = [], len(heap_map.live)
    for start, end in pairwise(cells * number // count for number in range(count + 1)):
        part = slice(start, max(end, start + 1))
        whole = FULL_CELL * (part.stop - start)
        marks.append(
            _mark(*(sum(kind[part]) / whole for kind in (heap_map.live, heap_map.dead, heap_map.dark)))
        )
    return marks


def _mark(live: float, dead: float, dark: float) -> Piece:
    if dark > _DARK_SHARE:
        return _DARK
    if live + dead < _EMPTY_SHARE:
        return _FREE
    if dead > live:
        return "▒" if dead > 0.5 else "░", "second"
    return _HEIGHTS[max(0, min(len(_HEIGHTS), round(live * len(_HEIGHTS))) - 1)], "first"


def regions_table(regions: Sequence[RegionUse], brief: bool = False) -> Table:
    largest = "Largest" if brief else "Largest hole"
    headers = ("Regions", "Size", "Live", "Dead", "Dark", "Free", "Holes", largest)
    counted = any(use.regions > 1 for use in regions)
    rows = [
        (
            f"{use.regions:,} {use.name}" if counted else use.name,
            *map(
                units.size, (use.size_bytes, use.live_bytes, use.dead_bytes, use.dark_bytes, use.free_bytes)
            ),
            units.count(use.holes),
            units.size(use.largest_hole_bytes or None),
        )
        for use in regions
    ]
    kept = [column for column in range(len(headers)) if not (brief and column == 1)]
    return Table("", [headers[n] for n in kept], [[row[n] for n in kept] for row in rows])


def trends(surveys: Sequence[HeapSurvey]) -> list[Block]:
    """Holes and dark matter at each walk. Wholly free regions are not counted as holes."""
    holes = [sum(use.holes for use in each.regions if use.free_bytes < use.size_bytes) for each in surveys]
    dark = [sum(use.dark_bytes for use in each.regions) for each in surveys]
    return [history("Holes", holes, units.count), history("Dark matter", dark, units.size, "critical")]
