"""Every pause in the window, sortable, and one of them in full."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from tgcview import units
from tgcview.analysis.columns import Label
from tgcview.analysis.query import Order, Query
from tgcview.panels import collection
from tgcview.panels.pauses import MARKS
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.widgets.bars import bar
from tgcview.widgets.line import Line, cells, fit

_COLUMNS: dict[Order, str] = {
    "time": "Time",
    "pause": "Pause",
    "stop": "To stop",
    "kind": "What",
    "cause": "Cause",
    "before": "Before",
    "after": "After",
}
_LEAST_NEEDED: tuple[Order, ...] = ("stop", "before", "after")
"""The columns that a narrow terminal leaves out, in that order, unless the list is sorted by one."""
_FIGURE_WIDTH = 10
_COUNT_WIDTH = 6
_GAPS_WIDTH = 5
_RESORTED = 20_000
"""A longer list is sorted again only on a key, not as pauses come in."""


class Collections(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "sort"),
        Binding("S", "reverse"),
        Binding("c", "app.pop_screen"),
    ]
    topic = (
        "Collections",
        "Every pause in the time window. Before and After are the heap in use. Press s to sort by the next column"
        " and S to turn the order round; sorting by Pause brings the worst to the top. Enter opens one.",
    )

    def __init__(self, view: View, query: Query) -> None:
        super().__init__(view)
        self._source = query
        self._order: Order = "time"
        self._descending = True
        self._rows: Sequence[int] = ()
        self._listed: object = None
        self._longest = 1.0
        self._widths: dict[Order, int] = {}
        self._dated = self._tight = False
        self.lines.cursor = 0

    def keys(self) -> Sequence[Key]:
        return [("esc", "back"), ("enter", "open"), ("s", "sort"), ("S", "reverse"), ("+ - ← →", "time")]

    def update(self) -> None:
        snapshot = self.view.snapshot
        self._fit_columns()
        growing = len(self._rows) > _RESORTED and not snapshot.zoomed and snapshot.status.progress is None
        wanted = (
            snapshot.run,
            self._order,
            self._descending,
            snapshot.status.progress is None,
            # A logged pause can arrive after the counters have moved the window's end past it.
            None if growing else (snapshot.window, snapshot.summary.pause_count),
        )
        if wanted != self._listed and snapshot.run is not None and snapshot.window:
            under_cursor = self._rows[self.lines.cursor] if self.lines.cursor else None
            self._listed = wanted
            self._rows = self._source.pauses(snapshot.run, snapshot.window, self._order, self._descending)
            self._longest = snapshot.summary.pause_max_ms or 1
            self.lines.show(len(self._rows), self._line)
            if under_cursor is not None and under_cursor in self._rows:
                moved = self._rows.index(under_cursor) - (self.lines.cursor or 0)
                self.lines.scroll_to(y=self.lines.scroll_y + moved, animate=False, immediate=True)
                self.lines.action_move(moved)
        self.set_title("Collections", f"{len(self._rows):,} in the window")
        arrow = "▼" if self._descending else "▲"
        names = [f"{arrow}{name}" if order == self._order else name for order, name in _COLUMNS.items()]
        self.set_heading([[(self._text(names, " "), "muted")]])

    def action_sort(self) -> None:
        orders = list(_COLUMNS)
        self._sort(orders[(orders.index(self._order) + 1) % len(orders)], True)

    def action_reverse(self) -> None:
        self._sort(self._order, not self._descending)

    def action_choose(self) -> None:
        run = self.view.snapshot.run
        if self._rows and run is not None:
            self.app.push_screen(Detail(self.view, self._source, run, self._rows, self.lines.cursor or 0))

    def _sort(self, order: Order, descending: bool) -> None:
        self._order, self._descending = order, descending
        self.lines.action_move(-len(self._rows))
        self.update()

    def _line(self, place: int) -> Line:
        snapshot = self.view.snapshot
        assert snapshot.run is not None
        row = self._source.row(snapshot.run, self._rows[place])
        mark, role = MARKS[row.label.kind]
        day = snapshot.clock.stamp(row.at)[5:11] if self._dated else ""
        values = [
            day + snapshot.clock.precise(row.at),
            units.millis(row.duration_ms),
            units.millis(row.time_to_stop_ms),
            self._what(row.label) + f" ×{row.pauses:,}" * (row.pauses != 1),
            row.label.cause or units.ABSENT,
            units.size(row.used_before_bytes),
            units.size(row.used_after_bytes),
        ]
        text = self._text(values, mark)
        room = self.lines.width - len(text) - 2
        left, _, right = text.partition(mark)
        tail = [("  ", role), *bar(row.duration_ms / self._longest, room, role, False)] if room > 4 else []
        return [(left, "text"), (mark, role), (right, "text"), *tail]

    def _fit_columns(self) -> None:
        """What and Cause get the room that their longest text needs, and other columns go to make it."""
        snapshot, width = self.view.snapshot, self.lines.width
        labels = () if snapshot.run is None else self._source.labels(snapshot.run)
        # A row may stand for many pauses, and then says how many.
        counted = _COUNT_WIDTH * (snapshot.summary.pause_p50_ms is None)
        spare = [name for name in _LEAST_NEEDED if name != self._order]
        for self._dated, self._tight, dropped in (
            (not snapshot.clock.kind, False, 0),
            *((False, False, n) for n in range(len(spare))),
            (False, True, len(spare) - 1),
            (False, True, len(spare)),
        ):
            widths = {name: _FIGURE_WIDTH for name in _COLUMNS if name not in spare[:dropped]}
            widths["time"] = 18 if self._dated else 12
            widths["kind"] = max([5, *(len(self._what(label)) for label in labels)]) + counted
            widths["cause"] = max([6, *(cells(label.cause or "") for label in labels)])
            if (over := sum(widths.values()) + _GAPS_WIDTH - width) <= 0:
                break
        widths["cause"] = max(6, widths["cause"] - max(0, over))
        if widths != self._widths:
            self._widths = widths
            self.lines.refresh()

    def _what(self, label: Label) -> str:
        return label.what.replace(" → ", "→").replace(" + ", "+") if self._tight else label.what

    def _text(self, values: Sequence[str], mark: str) -> str:
        time, pause, stop, what, cause, before, after = (
            fit(value, self._widths.get(name, 0), right=name not in ("time", "kind", "cause"))
            for name, value in zip(_COLUMNS, values, strict=True)
        )
        return f"{time}{pause}{stop} {mark} {what}  {cause}{before}{after}"


class Detail(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("n,tab", "step(1)"), Binding("p,shift+tab", "step(-1)")]
    topic = (
        "One collection",
        "Why the application was stopped, where the time went, what the trace options said of it and, last, the"
        " VM's own text. Time outside any phase went on resizing, on tracing, or on waiting"
        " for a CPU or for the log's disk.",
    )

    def __init__(self, view: View, query: Query, run: int, rows: Sequence[int], place: int) -> None:
        super().__init__(view)
        self._source, self._run, self._rows, self._place = query, run, rows, place
        self._clock = view.snapshot.clock
        self._drawn: object = None

    def keys(self) -> Sequence[Key]:
        return [*super().keys(), ("n", "next"), ("p", "previous")]

    def update(self) -> None:
        if self._drawn != (self._place, self.lines.width):
            self._drawn = (self._place, self.lines.width)
            row = self._source.row(self._run, self._rows[self._place])
            self.set_title(f"Pause {row.number + 1:,}: {row.label.what}")
            self.set_blocks(collection.build(row, self._source.entry(self._run, row.number), self._clock))

    def action_step(self, by: int) -> None:
        self._place = max(0, min(self._place + by, len(self._rows) - 1))
        self.lines.scroll_home(animate=False)
        self.update()
