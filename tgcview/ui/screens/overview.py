"""The first screen: the charts, and as many panes under them as there is room for."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal
from textual.content import Content as Styled

from tgcview.panels.pane import Pane
from tgcview.panels.table import CHARTS, OVERVIEW, PROCESS, TRACED
from tgcview.ui.screens.base import Page
from tgcview.ui.screens.chrome import Key, View
from tgcview.ui.screens.zoom import Zoom, content_of, heading_of
from tgcview.widgets.blocks import Chart, Content
from tgcview.widgets.canvas import Canvas
from tgcview.widgets.chart import draw_legend
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, length

_LOWER = TRACED + PROCESS
_PANE_ROWS = 9
_THREE_ACROSS = 117
_SHORT = {
    "Allocation": "Alloc",
    "Scavenger": "Scav",
    "Compaction": "Compact",
    "Free list": "Free",
    "Exclusive access": "Stop",
    "Memory categories": "Memory",
    "Young generation": "Young",
    "Old generation": "Old",
    "Full GC": "Full",
    "Safepoints": "Stop",
}


class PaneView(Canvas):
    def __init__(self, pane: Pane) -> None:
        super().__init__(id=pane.name, classes="frame")
        self.pane = pane
        self.border_title = self._heading = pane.heading
        self._legend: Line = []

    def show(self, view: View) -> None:
        content = content_of(self.pane, view)
        if (heading := heading_of(self.pane, view)) != self._heading:
            self.border_title = self._heading = heading
        self.set_class(content.empty, "empty")
        self.paint(partial(self._lines_of, content))

    def _lines_of(self, content: Content, width: int, height: int) -> list[Line]:
        blocks = list(content.overview)
        legend: Line = [(content.caption, "muted")] if content.caption else []
        if blocks and isinstance(chart := blocks[0], Chart):
            # In the border, the legend costs the chart no line.
            blocks[0], legend = replace(chart, legend=False), draw_legend(chart, width)
        if legend != self._legend:
            self._legend = legend
            pieces = [
                (text if number else text.lstrip(), f"$role-{role}")
                for number, (text, role) in enumerate(legend)
            ]
            self.border_subtitle = Styled.assemble(*pieces)
        if not content.empty:
            return draw(blocks, width, height)
        lines = draw(blocks, min(width, 64), height)
        centred: list[Line] = [[(" " * ((width - length(line)) // 2), "text"), *line] for line in lines]
        return [[] for _ in range((height - len(lines)) // 2)] + centred


class Overview(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,down", "step(1)"),
        Binding("shift+tab,up", "step(-1)"),
        Binding("enter", "zoom"),
        Binding("escape", "app.dismiss_notices"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._panes = {pane: PaneView(pane) for pane in OVERVIEW}
        self._pages: list[Sequence[Pane]] = [_LOWER]
        self._page: Sequence[Pane] = _LOWER
        self._lower = _LOWER[0]
        self._undecided = True
        self._tab_ends: list[int] = []
        self.chosen = OVERVIEW[0]

    def body(self) -> ComposeResult:
        yield Horizontal(*(self._panes[pane] for pane in CHARTS), id="charts")
        yield Canvas(id="notice")
        yield Canvas(id="tabs")
        yield Grid(*(self._panes[pane] for pane in _LOWER), id="panes")

    def keys(self) -> Sequence[Key]:
        """The most useful first, as a narrow footer drops them from the end."""
        own, live = self.view.keys, self.view.snapshot.status.traits.attached
        return [
            *([("esc", "dismiss")] if self.view.notices else []),
            ("tab", "panes"),
            ("enter", "zoom"),
            ("f", "findings"),
            *(own if live else ()),
            ("1-6", "trace" if self.view.traceable else "hide"),
            ("c", "collections"),
            ("h", "heap"),
            ("e", "export"),
            ("t", "options"),
            ("p", "JVMs"),
            ("space", "freeze"),
            ("+ - ← →", "time"),
            *(() if live else own),
        ]

    def update(self) -> None:
        chosen = self.chosen.of(self.view.snapshot)
        self.topic = (chosen.title, chosen.help)
        if self._undecided and len(self._pages) > 1 and not self.view.snapshot.status.traits.sampled:
            # Input such as a javacore fills none of the first page.
            filled = [pane for pane in _LOWER if not pane.content(self.view.snapshot).empty]
            if filled:
                self._undecided, self._lower = False, filled[0]
                self._arrange()
        for pane, widget in self._panes.items():
            widget.set_class(pane is self.chosen, "chosen")
            if widget.display:
                widget.show(self.view)
        if len(self._pages) > 1:
            self.query_one("#tabs", Canvas).paint(lambda width, _: [self._tabs(width)])

    def choose(self, pane: Pane) -> None:
        self.chosen, self._undecided = pane, False
        self._lower = pane if pane in _LOWER else self._lower
        self._arrange()

    def action_step(self, by: int) -> None:
        self.choose(OVERVIEW[(OVERVIEW.index(self.chosen) + by) % len(OVERVIEW)])

    def action_zoom(self) -> None:
        self.app.push_screen(Zoom(self.view, self.chosen, self.choose))

    def on_click(self, event: events.Click) -> None:
        if isinstance(event.widget, PaneView):
            self.choose(event.widget.pane)
            if event.chain > 1:
                self.action_zoom()
        elif event.widget and event.widget.id == "tabs":
            place = bisect_right(self._tab_ends, event.screen_x)
            self.choose(_LOWER[place] if place < len(self._tab_ends) else self.chosen)

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        width, height = self.app.size
        across = 3 if width >= _THREE_ACROSS else 2
        rows = [panes[n : n + across] for panes in (TRACED, PROCESS) for n in range(0, len(panes), across)]
        fitting = max(1, min(len(rows), (height - 14) // _PANE_ROWS))
        self._pages = [
            [pane for row in rows[n : n + fitting] for pane in row] for n in range(0, len(rows), fitting)
        ]
        self._page = next(page for page in self._pages if self._lower in page)
        self.query_one("#tabs").display = len(self._pages) > 1
        self.query_one("#charts").styles.height = max(6, (height - 3) // (fitting + 1) + (fitting > 1))
        self.query_one("#panes").styles.grid_size_rows = sum(row[0] in self._page for row in rows)
        for row in rows:
            for place, pane in enumerate(row):
                self._panes[pane].display = pane in self._page
                # The last pane of a row takes the rest of its six columns.
                self._panes[pane].styles.column_span = (
                    6 // across * (across - place if pane is row[-1] else 1)
                )
        self.update()

    def _tabs(self, width: int) -> Line:
        for short in (False, True):
            line: Line = []
            self._tab_ends = []
            for pane in _LOWER:
                shown = pane.of(self.view.snapshot)
                title = _SHORT.get(shown.title, shown.title) if short else shown.title
                name = shown.heading.replace(shown.title, title)
                line.append((f"[{name}]", "accent") if pane in self._page else (f" {name} ", "muted"))
                self._tab_ends.append(length(line))
            if length(line) <= width:
                break
        return line
