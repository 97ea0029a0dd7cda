"""The lists of trace options and of runs."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from tgcview import units
from tgcview.events.options import OPTIONS
from tgcview.panels.about import runs_table
from tgcview.panels.table import pane_of
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.ui.screens.zoom import Zoom
from tgcview.widgets.blocks import Note, Table
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line
from tgcview.widgets.tables import draw_table

_NAMES = list(OPTIONS)
_EXPLANATION_LINES = 3


class Options(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "switch"), Binding("t", "app.pop_screen")]
    topic = (
        "Trace options",
        "Every -Xtgc option: whether it is on or has records in this input, what it costs, and the policies under"
        " which it prints. Enter opens its pane. Space turns it on or off where the source allows that; a real OpenJ9"
        " reads -Xtgc only when it starts.",
    )

    def __init__(self, view: View, switch: Callable[[Sequence[str]], None]) -> None:
        super().__init__(view)
        self._switch = switch
        self.lines.cursor = 0

    def keys(self) -> Sequence[Key]:
        return [
            ("esc", "back"),
            ("enter", "open its pane"),
            *([("space", "on or off")] if self.view.traceable else []),
        ]

    def update(self) -> None:
        width, chosen = self.lines.width, OPTIONS[_NAMES[self.lines.cursor or 0]]
        count = 6 if width >= 140 else 5 if width >= 100 else 4
        rows = [
            (o.key or "", name, self._state(name), o.cost, _policies(o.policies), o.summary)[:count]
            for name, o in OPTIONS.items()
        ]
        table = Table("", ("Key", "Option", "State", "Cost", "Policies", "Shows")[:count], rows, "<" * count)
        header, *lines = draw_table(table, width, len(rows) + 1)
        lines = [
            line if "●" in row[2] else [(text, "muted") for text, _ in line]
            for row, line in zip(rows, lines, strict=True)
        ]
        note = Note(
            f"{chosen.name}: {chosen.summary.rstrip('.')}. Cost: {chosen.cost}."
            f" Policies: {', '.join(chosen.policies)}.",
            "text",
        )
        explanation: list[Line] = [*draw([note], width, _EXPLANATION_LINES), [], [], []]
        self.set_title("Trace options")
        self.set_heading([*explanation[:_EXPLANATION_LINES], header])
        self.lines.show(len(lines), lines.__getitem__)

    def action_choose(self) -> None:
        self.app.push_screen(Zoom(self.view, pane_of(_NAMES[self.lines.cursor or 0])))

    def action_switch(self) -> None:
        self._switch([_NAMES[self.lines.cursor or 0]])

    def on_scroller_moved(self) -> None:
        self.update()

    def _state(self, name: str) -> str:
        snapshot = self.view.snapshot
        records, vm = snapshot.totals.traces.counts.get(name), snapshot.vm
        hotspot = vm is not None and vm.family == "hotspot"
        if vm and vm.policy and vm.policy not in OPTIONS[name].policies and not records and not hotspot:
            return "– other policy"
        if name in self.view.traceable:
            return "● on" if name in (snapshot.enabled or ()) else "○ off"
        if records:
            return f"● {units.plural(records, 'record')}"
        return "– OpenJ9 only" if hotspot and not OPTIONS[name].key else "○ no records"


def _policies(policies: Sequence[str]) -> str:
    return ", ".join(policies).replace("gencon, optthruput, optavgpause", "gencon, opt…")


class Runs(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("r", "app.pop_screen")]
    topic = (
        "Runs",
        "A run is one lifetime of one VM. Enter shows it on the dashboard. Its number also works with --run.",
    )

    def __init__(self, view: View, choose: Callable[[int], None]) -> None:
        super().__init__(view)
        self._choose = choose
        self.lines.cursor = (view.snapshot.run_number or 1) - 1

    def keys(self) -> Sequence[Key]:
        return [("esc", "back"), ("enter", "show this run")]

    def update(self) -> None:
        table = runs_table(self.view.snapshot)
        _, header, *lines = draw_table(table, self.lines.width, len(table.rows) + 2)
        self.set_title("Runs")
        self.set_heading([header])
        self.lines.show(len(lines), lines.__getitem__)

    def on_scroller_resized(self) -> None:
        self.call_after_refresh(self.lines.action_move, 0)

    def action_choose(self) -> None:
        if runs := self.view.snapshot.runs:
            self.app.pop_screen()
            self._choose(runs[min(self.lines.cursor or 0, len(runs) - 1)].key)
