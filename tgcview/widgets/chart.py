"""Values over time, in braille dots: two across and four down in each cell."""

from functools import lru_cache
from operator import or_

from tgcview.widgets.blocks import Chart, Role, Series
from tgcview.widgets.line import Line, Piece, fit, length, safe
from tgcview.widgets.scale import Scale

_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_PATTERNS = [
    [sum(dot for n, dot in enumerate(side) if bits >> n & 1) for bits in range(16)] for side in _DOTS
]
"""For either side of a cell, from four bits to Unicode's numbering of those dots."""
_EMPTY: Piece = (" ", "text")


def draw_chart(chart: Chart, width: int, height: int) -> list[Line]:
    legend = draw_legend(chart, width) if chart.legend and height >= 6 else []
    rows, scale = height - 1 - len(legend), Scale(chart)
    steps = 4 if rows >= 13 else 2 if rows >= 5 else 1
    steps = 2 if chart.decades and steps == 4 else steps
    labels = {round(step / steps * (rows - 1)): scale.label(1 - step / steps) for step in range(steps + 1)}
    margin = max(map(len, labels.values()))
    across = width - margin - 1
    if rows < 1 or across < 4:
        return []
    grid = [[_EMPTY] * across for _ in range(rows)]
    traced = [0] * (2 * across)
    for series in chart.series:
        if series.mark:
            _mark(grid, series, chart, scale)
        else:
            _trace(grid, traced, series, chart, scale)
    lines: list[Line] = [[(" " * (width - length(line)), "text"), *line] for line in legend]
    for number, row in enumerate(grid):
        label = labels.get(number, "")
        lines.append([(label.rjust(margin), "muted"), ("┤" if label else "│", "faint"), *_pieces(row)])
    return [*lines, [(" " * (margin + 1) + _ticks(chart, across), "muted")]]


def _pieces(row: list[Piece]) -> Line:
    """An empty cell joins the piece before it, as each piece costs an escape sequence."""
    pieces: Line = []
    text, current = "", _EMPTY[1]
    for char, role in row:
        if role != current and char != " ":
            pieces.append((text, current))
            text, current = "", role
        text += char
    return [*pieces, (text, current)]


def draw_legend(chart: Chart, width: int) -> list[Line]:
    """Every series that is drawn is named. Gaps and labels shrink before it takes a second line."""
    drawn = [series for series in chart.series if series.label and any(series.points)]
    note: list[Line] = [[("log scale", "muted")]] if chart.decades else []
    whole = [_entry(series, series.label) for series in drawn]
    short = [_entry(series, series.short or series.label) for series in drawn]
    for entries, gap in ((note + whole, "  "), (whole, "  "), (whole, " "), (short, "  "), (short, " ")):
        lines: list[Line] = []
        for entry in reversed(entries):
            if lines and length(lines[0]) + len(gap) + length(entry) <= width:
                lines[0] = [*entry, (gap, "muted"), *lines[0]]
            else:
                lines.insert(0, entry)
        if len(lines) <= 1:
            break
    return lines


def _entry(series: Series, label: str) -> Line:
    return [(f"{series.mark or series.sample} ", series.role), (safe(label), "muted")]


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


def _mark(grid: list[list[Piece]], series: Series, chart: Chart, scale: Scale) -> None:
    rows, across = len(grid), len(grid[0])
    start, end, height, cell = chart.start, chart.end, scale.height, (series.mark or " ", series.role)
    per_second = (across - 1) / ((end - start) or 1)
    for point in series.points:
        if point and start <= point[0] <= end:
            grid[round((1 - height(point[1])) * (rows - 1))][round((point[0] - start) * per_second)] = cell


def _trace(grid: list[list[Piece]], traced: list[int], series: Series, chart: Chart, scale: Scale) -> None:
    """A cell that two solid lines pass through has the dots of both, in the colour of the later one."""
    dots = _dots(series, chart, scale, 2 * len(grid[0]), 4 * len(grid))
    for x in range(0, len(dots), 2):
        left, right = dots[x], 0 if series.dashed else dots[x + 1]
        if left or right:
            for row, cell in _cells(left, right, traced[x], traced[x + 1], series.role):
                grid[row][x // 2] = cell
    if not series.dashed:
        traced[:] = map(or_, traced, dots)


def _dots(series: Series, chart: Chart, scale: Scale, across: int, down: int) -> list[int]:
    """For each column of dots, those that the line touches, as bits from the top."""
    dots = [0] * across
    x0 = y0 = None

    def height(value: float) -> float:
        return (down - 1) * (1 - scale.height(value))

    for column in _columns(series, chart, across):
        if column is None:
            x0 = None
            continue
        x1, values = column
        y1 = height(values[0])
        if x0 is not None and y0 is not None:
            slope = (y1 - y0) / (x1 - x0)
            for x in range(max(0, x0), min(across, x1 + 1)):
                enters = y0 + slope * (x - x0 - 0.5) if x > x0 else y0
                leaves = y0 + slope * (x - x0 + 0.5) if x < x1 else y1
                dots[x] |= _run(round(enters), round(leaves))
        if 0 <= x1 < across:
            dots[x1] |= _run(round(height(max(values))), round(height(min(values))))
        x0, y0 = x1, height(values[-1])
    return dots


def _columns(series: Series, chart: Chart, across: int) -> list[tuple[int, list[float]] | None]:
    """The values that fall in each column, with None for a break in the line."""
    start, per_second = chart.start, (across - 1) / ((chart.end - chart.start) or 1)
    columns: list[tuple[int, list[float]] | None] = []
    values: list[float] = []
    current = None
    for point in series.points:
        if not point:
            columns.append(current := None)
        elif (x := round((point[0] - start) * per_second)) == current:
            values.append(point[1])
        else:
            columns.append((current := x, values := [point[1]]))
    return columns


def _run(one: int, other: int) -> int:
    return (2 << other) - (1 << one) if one <= other else (2 << one) - (1 << other)


@lru_cache(2048)
def _cells(left: int, right: int, under_left: int, under_right: int, role: Role) -> list[tuple[int, Piece]]:
    """The rows that two columns of dots reach into, each with its character, which keeps the dots under it."""
    reached, left, right = left | right, left | under_left, right | under_right
    return [
        (row, (chr(0x2800 | _PATTERNS[0][left >> shift & 15] | _PATTERNS[1][right >> shift & 15]), role))
        for row, shift in enumerate(range(0, reached.bit_length(), 4))
        if reached >> shift & 15
    ]
