"""Horizontal bars, gauges and upright columns."""

from collections.abc import Sequence
from itertools import pairwise

from tgcview.widgets.blocks import Bar, Bars, Columns, Role
from tgcview.widgets.line import Line, cells, fit, safe, spread, titled

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_SIDE_BY_SIDE = 70
_SHORTEST_BAR = 6


def bar(fraction: float, width: int, role: Role, track: bool) -> Line:
    halves = round(min(1, max(0, fraction)) * width * 2) or int(fraction > 0)
    filled = ("━" * (halves // 2) + "╸" * (halves % 2))[:width]
    return [(filled, role), (("─" if track else " ") * (width - len(filled)), "faint")]


def sparkline(values: Sequence[float], width: int, least_rise: float) -> str:
    """From the lowest value to the highest, or to `least_rise` above the lowest."""
    low = min(values)
    rise = max(least_rise, max(values) - low)
    shown = _thinned(values, width) if len(values) > width else values
    return "".join(_EIGHTHS[1 + round(6 * ((value or 0) - low) / rise)] for value in shown)


def share_a_line(bars: Bars, width: int) -> bool:
    return (
        not bars.title
        and len(bars.rows) == 2
        and width >= _SIDE_BY_SIDE
        and all(row.whole for row in bars.rows)
    )


def draw_bars(bars: Bars, width: int, height: int) -> list[Line]:
    word = f" {bars.out_of}" if bars.out_of else ""
    if share_a_line(bars, width):
        left, right = (_rows([row], (width - len(word) - 3) // 2)[0] for row in bars.rows)
        return [spread(left, [*right, (word, "muted")], width)]
    rows = bars.rows[: height - bool(bars.title)]
    more = f"{len(bars.rows) - len(rows)} not shown" if len(rows) < len(bars.rows) and not bars.ranked else ""
    title = [titled((safe(bars.title), "muted"), more, width)] if bars.title else []
    words = max((cells(row.label) + cells(row.text) for row in rows), default=0) + len(word) + 2
    if word and width - words >= _SHORTEST_BAR:
        return title + [[*line, (word, "muted")] for line in _rows(rows, width - len(word))]
    return title + _rows(rows, width)


def _rows(rows: Sequence[Bar], width: int) -> list[Line]:
    text_width = min(max((cells(row.text) for row in rows), default=0), width * 3 // 5)
    label_width = min(
        max((cells(row.label) for row in rows), default=0), max(0, (width - text_width) * 7 // 10 - 1)
    )
    room = min(60, max(0, width - label_width - text_width - 2))
    longest = max((row.value for row in rows), default=0)
    return [
        [
            (fit(row.label, label_width) + " ", "text"),
            *bar(row.value / (row.whole or longest or 1), room, row.role, track=row.whole is not None),
            (" " + fit(row.text, text_width, right=True), "strong"),
        ]
        for row in rows
    ]


def draw_columns(columns: Columns, width: int, height: int) -> list[Line]:
    values, labels = list(columns.values), [safe(label) for label in columns.labels]
    if labels and len(values) > width:
        # Neighbours share a column, and the taller shows.
        step = -(-len(values) // max(1, width))
        values = [max(value or 0 for value in values[n : n + step]) for n in range(0, len(values), step)]
        labels = labels[::step]
    elif len(values) > width:
        values = _thinned(values, width)
    pitch = max(1, min(8 if labels else 3, width // max(1, len(values))))
    top = columns.top or max((value or 0 for value in values), default=0) or 1
    rows = height - 1 - bool(labels)
    heights = [round(min(1, value / top) * rows * 8) or 1 if value and value > 0 else 0 for value in values]
    thick = pitch - 1 if pitch > 2 or (labels and pitch > 1) else pitch
    lines = [spread([(safe(columns.title), "muted")], [(safe(columns.peak), "text")], width)]
    shapes = [(eighth * thick).ljust(pitch) for eighth in _EIGHTHS]
    for row in reversed(range(rows)):
        by_height = [shapes[0]] * (8 * row) + shapes + [shapes[8]] * (8 * (rows - row))
        lines.append([("".join([by_height[h] for h in heights]), columns.role)])
    if labels:
        text = ""
        every = -(-(max(map(cells, labels)) + 1) // pitch)
        for number in range(0, len(labels), every):
            if number * pitch + cells(labels[number]) <= width:
                text += " " * (number * pitch - cells(text)) + labels[number]
        lines.append([(text, "muted")])
    return lines


def _thinned(values: Sequence[float | None], width: int) -> list[float | None]:
    """A history too long for the width keeps its peaks."""
    edges = [len(values) * n // width for n in range(width + 1)]
    return [
        max(known) if (known := [v for v in values[a:b] if v is not None]) else None
        for a, b in pairwise(edges)
    ]
