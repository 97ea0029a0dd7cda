"""Every pause in the window, sortable, and one of them in full."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from tgcview import units
from tgcview.analysis.query import Order, Query
from tgcview.panels import collection
from tgcview.panels.pauses import MARKS
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.widgets.bars import bar
from tgcview.widgets.line import Line, fit

_COLUMNS: dict[Order, str] = {
    "time": "Time",
    "pause": "Pause",
    "stop": "To stop",
    "kind": "What",
    "cause": "Cause",
    "before": "Before",
    "after": "After",
}
_WIDE = 110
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
        self.lines.cursor = 0

    def keys(self) -> Sequence[Key]:
        return [("esc", "back"), ("enter", "open"), ("s", "sort"), ("S", "reverse"), ("+ - ← →", "time")]

    def update(self) -> None:
        snapshot = self.view.snapshot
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
        day = (
            snapshot.clock.stamp(row.at)[5:11]
            if self.lines.width >= _WIDE and not snapshot.clock.kind
            else ""
        )
        values = [
            day + snapshot.clock.precise(row.at),
            units.millis(row.duration_ms),
            units.millis(row.time_to_stop_ms),
            row.label.what if row.pauses == 1 else f"{row.label.what} ×{row.pauses:,}",
            row.label.cause or units.ABSENT,
            units.size(row.used_before_bytes),
            units.size(row.used_after_bytes),
        ]
        text = self._text(values, mark)
        room = self.lines.width - len(text) - 2
        left, _, right = text.partition(mark)
        tail = [("  ", role), *bar(row.duration_ms / self._longest, room, role, False)] if room > 4 else []
        return [(left, "text"), (mark, role), (right, "text"), *tail]

    def _text(self, values: Sequence[str], mark: str) -> str:
        time, pause, stop, what, cause, before, after = values
        wide = self.lines.width >= _WIDE
        spare = min(68, self.lines.width - (62 if wide else 36))
        cause_width = 25 if spare >= 60 else 18
        # A narrow terminal leaves out two columns, unless the list is sorted by one of them.
        last = {"stop": stop, "before": before}.get(self._order, after)
        return (
            f"{fit(time, 18 if wide else 12)}{fit(pause, 10, True)}{fit(stop, 10 * wide, True)} {mark} "
            f"{fit(what, spare - cause_width)} {fit(cause, cause_width)}"
            f"{fit(before, 10 * wide, True)}{fit(after if wide else last, 10, True)}"
        )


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
