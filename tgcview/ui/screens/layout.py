"""Where the overview's panes go, for a terminal's size and the panes that have data."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tgcview.panels.pane import Pane
from tgcview.panels.table import CHARTS, PROCESS, TRACED, named

Row = tuple[Pane, ...]
_PANE_ROWS = 9
_CHART_ROWS = 10
_GAUGE_ROWS = 5
_TALL_ROWS = 16
"""Where each row can be this high, panes go two to a row and not three."""
_CHROME_ROWS = 4
"""The header, the notice, the tabs and the footer."""
_THREE_ACROSS = 117
_THREADS = named("threads")


class Sheet(NamedTuple):
    """What shows under the charts at one time."""

    rows: tuple[Row, ...]
    lines: Row = ()
    """Panes that have shrunk to a line."""

    @property
    def panes(self) -> Row:
        return (*(pane for row in self.rows for pane in row), *self.lines)


class Layout(NamedTuple):
    charts: Sheet
    sheets: tuple[Sheet, ...]
    chart_height: int

    @property
    def lower(self) -> Row:
        """In the order that tab visits them."""
        boxed = (pane for sheet in self.sheets for row in sheet.rows for pane in row)
        return (*boxed, *self.sheets[-1].lines)

    @property
    def panes(self) -> Row:
        return self.charts.panes + self.lower


def fixed(width: int, height: int) -> Layout:
    """The simulated VM's: every pane keeps its place."""
    across = _across(width)
    groups = (TRACED, tuple(pane for pane in PROCESS if pane is not _THREADS))
    rows = [row for panes in groups for row in _chunks(panes, across)]
    fitting = max(1, min(len(rows), (height - _CHROME_ROWS - _CHART_ROWS) // _PANE_ROWS))
    sheets = tuple(Sheet(tuple(rows[n : n + fitting])) for n in range(0, len(rows), fitting))
    return Layout(Sheet((CHARTS,)), sheets, _chart_height(height - 3, fitting))


def by_data(width: int, height: int, filled: Collection[Pane], *, gauges_only: bool = False) -> Layout:
    """The process comes before the traces. It fills at once, so it stays put as they fill."""
    drawn = tuple(pane for pane in CHARTS if pane in filled)
    charts = Sheet((drawn,) if drawn else (), tuple(pane for pane in CHARTS if pane not in filled))
    boxed = [pane for pane in PROCESS + TRACED if pane in filled]
    lines = tuple(pane for pane in PROCESS + TRACED if pane not in filled)
    height -= len(charts.lines)
    room, across = (
        height - _CHROME_ROWS - (_GAUGE_ROWS if gauges_only else _CHART_ROWS) * bool(drawn),
        _across(width),
    )
    fitting = max(1, room // _PANE_ROWS)
    if across * fitting < len(PROCESS) and all(pane in boxed for pane in PROCESS):
        # Where only two panes show, they are CPU and memory.
        boxed.insert(len(PROCESS) - 1, boxed.pop(boxed.index(_THREADS)))
    if -(-len(boxed) // 2) * _TALL_ROWS <= room - len(lines):
        across = 2
    groups = [_even_rows(panes, across) for panes in _chunks(boxed, across * fitting)]
    most = max(map(len, groups), default=0)
    # A single sheet needs no tabs.
    if most * _PANE_ROWS + len(lines) <= room + (len(groups) <= 1):
        sheets = [Sheet(rows, lines) for rows in groups] or [Sheet((), lines)]
        height -= len(lines)
    else:
        sheets = [Sheet(rows) for rows in groups]
        if sheets and len(sheets[-1].rows) * _PANE_ROWS + len(lines) <= room:
            sheets[-1] = Sheet(groups[-1], lines)
        elif lines:
            sheets.append(Sheet((), lines))
    return Layout(charts, tuple(sheets), _GAUGE_ROWS if gauges_only else _chart_height(height - 3, most or 1))


def _across(width: int) -> int:
    return 3 if width >= _THREE_ACROSS else 2


def _chart_height(room: int, rows: int) -> int:
    return max(6, room // (rows + 1) + (rows > 1))


def _chunks(panes: Sequence[Pane], size: int) -> list[Row]:
    return [tuple(panes[n : n + size]) for n in range(0, len(panes), size)]


def _even_rows(panes: Row, across: int) -> tuple[Row, ...]:
    """Seven panes make rows of three, two and two."""
    rows = []
    for left in range(-(-len(panes) // across), 0, -1):
        size = -(-len(panes) // left)
        rows.append(panes[:size])
        panes = panes[size:]
    return tuple(rows)
