"""The lists of trace options and of runs."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from tgcview import units
from tgcview.analysis.advice.log_options import before_java_9
from tgcview.events.options import OPTIONS, TraceOption
from tgcview.panels.about import runs_table
from tgcview.panels.hotspot.options import LOG_OPTIONS
from tgcview.panels.pane import Pane
from tgcview.panels.table import TRACED, pane_of
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.ui.screens.zoom import Zoom
from tgcview.widgets.blocks import Note, Table
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line
from tgcview.widgets.tables import draw_table

_OPENJ9_HEADERS = ("Key", "Option", "State", "Cost", "Policies", "Shows")
_OPENJ9_TOPIC = (
    "Trace options",
    "Every -Xtgc option: whether it is on or has records in this input, what it costs, and the policies under"
    " which it prints. Enter opens its pane. Space turns it on or off where the source allows that; a real OpenJ9"
    " reads -Xtgc only when it starts.",
)
_HOTSPOT_HEADERS = ("Key", "-Xlog selection", "State", "Pane", "Shows", "Cost")
_HOTSPOT_TOPIC = (
    "HotSpot's logging options",
    "What HotSpot can log for each of the six panes. Enter opens the pane. On a live JVM from Java 11 on, space adds"
    " the selection, with gc*, to a private log that is turned off and removed when tgcview ends.",
)
_LEAST_COLUMNS = 4
_EXPLANATION_LINES = 3


class Choice(NamedTuple):
    """A row of the list of options."""

    cells: tuple[str, ...]
    options: tuple[str, ...]
    explanation: str


class Options(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "switch"), Binding("t", "app.pop_screen")]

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
        width, choices, hotspot = self.lines.width, self._choices(), self.view.snapshot.hotspot
        self.topic = _HOTSPOT_TOPIC if hotspot else _OPENJ9_TOPIC
        headers = _HOTSPOT_HEADERS if hotspot else _OPENJ9_HEADERS
        rows = [choice.cells for choice in choices]
        # A column that would be cut is left out: the explanation above has it whole.
        ends = accumulate(max(map(len, column)) + 2 for column in zip(headers, *rows, strict=True))
        count = max(_LEAST_COLUMNS, sum(end - 2 <= width for end in ends))
        table = Table("", headers[:count], [row[:count] for row in rows], "<" * count)
        header, *lines = draw_table(table, width, len(rows) + 1)
        lines = [
            line if "●" in row[2] else [(text, "muted") for text, _ in line]
            for row, line in zip(rows, lines, strict=True)
        ]
        note = Note(self._chosen().explanation, "text")
        explanation: list[Line] = [*draw([note], width, _EXPLANATION_LINES), [], [], []]
        self.set_title(self.topic[0])
        self.set_heading([*explanation[:_EXPLANATION_LINES], header])
        self.lines.show(len(lines), lines.__getitem__)

    def action_choose(self) -> None:
        self.app.push_screen(Zoom(self.view, pane_of(self._chosen().options[0])))

    def action_switch(self) -> None:
        self._switch(self._chosen().options)

    def on_scroller_moved(self) -> None:
        self.update()

    def _choices(self) -> list[Choice]:
        if self.view.snapshot.hotspot:
            return [self._of_hotspot(pane) for pane in TRACED]
        return [self._of_openj9(option) for option in OPTIONS.values()]

    def _chosen(self) -> Choice:
        choices = self._choices()
        return choices[min(self.lines.cursor or 0, len(choices) - 1)]

    def _of_openj9(self, option: TraceOption) -> Choice:
        snapshot, name = self.view.snapshot, option.name
        records = snapshot.totals.traces.counts.get(name)
        if snapshot.policy and snapshot.policy not in option.policies and not records:
            state = "– other policy"
        else:
            state = self._switched([name]) or (
                f"● {units.plural(records, 'record')}" if records else "○ no records"
            )
        return Choice(
            (
                option.key or "",
                name,
                state,
                _short_cost(option.cost),
                _policies(option.policies),
                option.summary,
            ),
            (name,),
            f"{name}: {option.summary.rstrip('.')}. Cost: {option.cost}. Policies: {', '.join(option.policies)}.",
        )

    def _of_hotspot(self, pane: Pane) -> Choice:
        snapshot, key = self.view.snapshot, pane.key or ""
        option, content = LOG_OPTIONS[key], pane.content(snapshot)
        found = "○ no data" if content.empty else "● has data"
        state = self._switched(pane.options) or found
        way = "Space adds it to a private log" if self.view.traceable else "Add it to -Xlog:gc* (Java 11 on)"
        if flags := before_java_9(snapshot.vm, option.selection):
            way = f"This JVM has no -Xlog: start it with -Xloggc:gc.log {flags}"
        return Choice(
            (key, option.selection, state, pane.of(snapshot).title, option.summary, option.cost),
            pane.options,
            f"{option.selection}: {option.summary}. Cost: {option.cost}. {way}.",
        )

    def _switched(self, options: Sequence[str]) -> str | None:
        """The state of options that can be switched from here."""
        if self.view.traceable.isdisjoint(options):
            return None
        return "○ off" if (self.view.snapshot.enabled or frozenset()).isdisjoint(options) else "● on"


def _short_cost(cost: str) -> str:
    """A danger is the part that must not be cut."""
    if "can crash" in cost:
        return "▲ can crash the VM"
    if "from starting" in cost:
        return "▲ can stop a VM starting"
    return cost.partition(";")[0].replace(" for each collection", " each")


def _policies(policies: Sequence[str]) -> str:
    return ", ".join(policies).replace("gencon, optthruput, optavgpause", "gencon, opt*")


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
