"""Values over time, in braille dots: two across and four down in each cell."""

from itertools import groupby

from tgcview.widgets.blocks import Chart, Role, Series
from tgcview.widgets.line import Line, fit, length, safe
from tgcview.widgets.scale import Scale

_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_RUNS = [[[sum(side[low : high + 1]) for high in range(4)] for low in range(4)] for side in _DOTS]
"""The dots from one height to another, on either side of a cell."""
_EMPTY: tuple[str, Role] = (" ", "text")


def draw_chart(chart: Chart, width: int, height: int) -> list[Line]:
    legend = draw_legend(chart, width) if chart.legend and height >= 6 else []
    rows, scale = height - 1 - bool(legend), Scale(chart)
    steps = 4 if rows >= 13 else 2 if rows >= 5 else 1
    steps = 2 if chart.decades and steps == 4 else steps
    labels = {round(step / steps * (rows - 1)): scale.label(1 - step / steps) for step in range(steps + 1)}
    margin = max(map(len, labels.values()))
    across = width - margin - 1
    if rows < 1 or across < 4:
        return []
    grid = [[_EMPTY] * across for _ in range(rows)]
    for series in chart.series:
        (_mark if series.mark else _trace)(grid, series, chart, scale)
    lines = [[(" " * (width - length(legend)), "text"), *legend]] if legend else []
    for number, row in enumerate(grid):
        label = labels.get(number, "")
        line: Line = [(label.rjust(margin), "muted"), ("┤" if label else "│", "faint")]
        line += [
            ("".join(char for char, _ in run), role) for role, run in groupby(row, key=lambda cell: cell[1])
        ]
        lines.append(line)
    return [*lines, [(" " * (margin + 1) + _ticks(chart, across), "muted")]]


def draw_legend(chart: Chart, width: int) -> Line:
    """The later series matter more, so they are the ones that stay where there is little room."""
    line: Line = []
    for series in reversed(chart.series):
        if series.label and any(series.points):
            entry: Line = [(f"  {series.mark or series.sample} ", series.role), (safe(series.label), "muted")]
            if length(line) + length(entry) <= width:
                line = entry + line
    note: Line = [("  log scale", "muted")] if chart.decades else []
    return note + line if length(note + line) <= width else line


def _ticks(chart: Chart, width: int) -> str:
    ticks = list(chart.ticks)
    while len(ticks) > 2 and (len(ticks[0]) * 1.5 + 2) * (len(ticks) - 1) > width:
        ticks = ticks[::2] if len(ticks) % 2 else [ticks[0], ticks[-1]]
    if len(ticks) < 2 or len(ticks[0]) + len(ticks[-1]) >= width:
        return fit(ticks[-1] if ticks else "", width, right=True)
    text = ""
    for number, tick in enumerate(ticks):
        place = round(number * width / (len(ticks) - 1) - len(tick) / 2)
        text = text.ljust(min(place, width - len(tick))) + tick
    return text


def _mark(grid: list[list[tuple[str, Role]]], series: Series, chart: Chart, scale: Scale) -> None:
    rows, across = len(grid), len(grid[0])
    per_second = (across - 1) / ((chart.end - chart.start) or 1)
    for point in series.points:
        if point and chart.start <= point[0] <= chart.end:
            row = round((1 - scale.height(point[1])) * (rows - 1))
            grid[row][round((point[0] - chart.start) * per_second)] = (series.mark or " ", series.role)


def _trace(grid: list[list[tuple[str, Role]]], series: Series, chart: Chart, scale: Scale) -> None:
    last_x, last_y = 2 * len(grid[0]) - 1, 4 * len(grid) - 1
    per_second = last_x / ((chart.end - chart.start) or 1)
    spans: dict[int, tuple[float, float]] = {}
    previous = None
    for point in series.points:
        here = point and (round((point[0] - chart.start) * per_second), last_y * (1 - scale.height(point[1])))
        if here:
            (x0, y0), (x1, y1) = previous or here, here
            slope = (y1 - y0) / (x1 - x0) if x1 > x0 else 0
            for x in range(max(0, x0), min(last_x, x1) + 1):
                ends: tuple[float, ...] = (
                    (y0 + slope * max(0, x - x0 - 0.5), y0 + slope * min(x1 - x0, x - x0 + 0.5))
                    if slope
                    else (y0, y1)
                )
                ends += spans.get(x, ())
                spans[x] = (min(ends), max(ends))
        previous = here
    dots: dict[tuple[int, int], int] = {}
    for x, (upper, lower) in spans.items():
        if series.dashed and x % 2:
            continue
        first, last = round(upper), round(lower)
        for row in range(first // 4, last // 4 + 1):
            run = _RUNS[x % 2][max(0, first - 4 * row)][min(3, last - 4 * row)]
            dots[row, x // 2] = dots.get((row, x // 2), 0) | run
    for (row, column), bits in dots.items():
        grid[row][column] = (chr(0x2800 + bits), series.role)
