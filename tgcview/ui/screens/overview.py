"""The first screen: the charts, and as many panes under them as there is room for."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid
from textual.widget import Widget

from tgcview.panels.heap import is_one_moment
from tgcview.panels.pane import Pane
from tgcview.panels.table import CHARTS, OVERVIEW, PROCESS
from tgcview.ui.screens import layout
from tgcview.ui.screens.base import Page
from tgcview.ui.screens.chrome import Key
from tgcview.ui.screens.layout import Layout, Sheet
from tgcview.ui.screens.pane_view import PaneView
from tgcview.ui.screens.zoom import Zoom, content_of, heading_of, is_hidden
from tgcview.widgets.blocks import Content
from tgcview.widgets.canvas import Canvas
from tgcview.widgets.line import Line, cells, fit, length

_COLUMNS = 6
_SHORT = {"Allocation": "Alloc", "Scavenger": "Scav", "Compaction": "Compact"}
"""For the tabs. Other titles are cut to their first word."""
_FIRST_READINGS = 3
"""A live JVM's panes keep their boxes for so many readings, by when those that will fill have done so."""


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
        self._notice, self._tabs, self._spacer = Canvas(id="notice"), Canvas(id="tabs"), Canvas(id="spacer")
        self._grid = Grid(*self._panes.values(), self._notice, self._tabs, self._spacer, id="panes")
        self._layout = layout.fixed(0, 0)
        self._sheet = self._layout.sheets[0]
        self._placed: object = None
        self._lower: Pane | None = None
        """The pane whose sheet shows, once the user has chosen one."""
        self._chosen: Pane | None = None
        self._had_data: set[Pane] = set()
        self._input: object = None
        self._tab_ends: list[int] = []

    @property
    def chosen(self) -> Pane:
        """Until the user chooses, the first pane that has data."""
        if self._chosen in self._layout.panes:
            return self._chosen
        return next((row[0] for row in self._layout.charts.rows + self._sheet.rows), OVERVIEW[0])

    def body(self) -> ComposeResult:
        yield self._grid

    def keys(self) -> Sequence[Key]:
        """The most useful first, as a narrow footer drops them from the end."""
        own, snapshot = self.view.keys, self.view.snapshot
        live = snapshot.status.traits.attached
        has_locks = snapshot.status.commands.probe("threads") or (snapshot.threads and snapshot.threads.dumps)
        return [
            *([("esc", "dismiss")] if self.view.notices else []),
            ("tab", "panes"),
            ("enter", "zoom"),
            ("d", "diagnose"),
            ("f", "findings"),
            *(own if live else ()),
            *([("m", "profile")] if snapshot.sampled or snapshot.status.commands.probe("sample") else []),
            *([("l", "locks")] if has_locks and ("l", "locks") not in own else []),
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
        view, contents = self.view, dict[Pane, Content]()
        self._arrange(contents)
        chosen = self.chosen
        self.topic = (chosen.of(view.snapshot).title, chosen.of(view.snapshot).help)
        lines = self._layout.charts.lines + self._sheet.lines
        headings = {pane: heading_of(pane, view) for pane in self._layout.charts.panes + self._sheet.panes}
        widest = max((cells(pane.of(view.snapshot).heading) for pane in lines), default=0)
        for pane, heading in headings.items():
            widget, content = self._panes[pane], contents.get(pane) or content_of(pane, view)
            widget.set_class(pane is chosen, "chosen")
            if pane in lines:
                widget.show_line(content, fit(heading, max(widest, cells(heading))), chosen=pane is chosen)
            else:
                widget.show_box(content, heading)
        if len(self._layout.sheets) > 1:
            self._tabs.paint(lambda width, _: [self._tab_line(width)])

    def choose(self, pane: Pane) -> None:
        self._chosen = pane
        self._lower = self._lower if pane in CHARTS else pane
        self.update()

    def step(self, by: int) -> Pane:
        panes = self._layout.panes
        self.choose(pane := panes[(panes.index(self.chosen) + by) % len(panes)])
        return pane

    def action_step(self, by: int) -> None:
        self.step(by)

    def action_zoom(self) -> None:
        self.app.push_screen(Zoom(self.view, self.chosen, self.step))

    def on_click(self, event: events.Click) -> None:
        if isinstance(event.widget, PaneView):
            self.choose(event.widget.pane)
            if event.chain > 1:
                self.action_zoom()
        elif event.widget is self._tabs:
            place = bisect_right(self._tab_ends, event.screen_x)
            self.choose(self._layout.lower[place] if place < len(self._tab_ends) else self.chosen)

    def on_resize(self) -> None:
        self.update()

    def _filled(self, contents: dict[Pane, Content]) -> set[Pane]:
        """A pane that has had data keeps its box, so that zooming and panning move nothing."""
        view, snapshot = self.view, self.view.snapshot
        if (shown := (snapshot.status.name, snapshot.run)) != self._input:
            self._input, self._had_data = shown, set()
        for pane in set(OVERVIEW) - self._had_data:
            contents[pane] = content_of(pane, view)
            if not contents[pane].empty:
                self._had_data.add(pane)
        awaited: tuple[Pane, ...] = ()
        if snapshot.status.is_live and len(snapshot.process) < _FIRST_READINGS:
            awaited = PROCESS + CHARTS * snapshot.hotspot
        # The first collection fills both charts.
        if not snapshot.runs or (snapshot.status.is_live and snapshot.summary.pause_count is not None):
            awaited += CHARTS
        return {pane for pane in self._had_data.union(awaited) if not is_hidden(pane, view)}

    def _arrange(self, contents: dict[Pane, Content]) -> None:
        width, height = self.app.size
        if self.view.snapshot.status.traits.modelled:
            self._layout = layout.fixed(width, height)
        else:
            self._layout = layout.by_data(
                width, height, self._filled(contents), gauges_only=is_one_moment(self.view.snapshot)
            )
        sheets = self._layout.sheets
        if self._sheet not in sheets or self._lower not in self._sheet.panes:
            self._sheet = next((sheet for sheet in sheets if self._lower in sheet.panes), sheets[0])
        if self._placed != (self._layout, self._sheet):
            self._placed = (self._layout, self._sheet)
            self._place(self._layout, self._sheet)

    def _place(self, plan: Layout, sheet: Sheet) -> None:
        def boxes(rows: Sequence[layout.Row], height: str) -> list[tuple[Sequence[Widget], str]]:
            return [([self._panes[pane] for pane in row], height) for row in rows]

        alone = not any(each.rows for each in plan.sheets) and len(plan.sheets) == 1
        rows: list[tuple[Sequence[Widget], str]] = [
            *boxes(plan.charts.rows, "1fr" if alone else str(plan.chart_height)),
            *boxes([(pane,) for pane in plan.charts.lines], "1"),
            ([self._notice], "1"),
            *([([self._tabs], "1")] if len(plan.sheets) > 1 else []),
            *boxes(sheet.rows, "1fr"),
            *boxes([(pane,) for pane in sheet.lines], "1"),
        ]
        if all(height != "1fr" for _, height in rows):
            rows.append(([self._spacer], "1fr"))
        spans = {widget: _COLUMNS // len(row) for row, _ in rows for widget in row}
        order = list(spans)
        for widget in self._grid.children:
            widget.display = widget in spans
            widget.styles.column_span = spans.get(widget, 1)
        for pane, widget in self._panes.items():
            widget.set_class(pane not in plan.charts.lines + sheet.lines, "frame")
        self._grid.styles.grid_size_rows = len(rows)
        self._grid.styles.grid_rows = " ".join(height for _, height in rows)
        self._grid.sort_children(key=lambda widget: order.index(widget) if widget in spans else len(order))

    def _tab_line(self, width: int) -> Line:
        for short in (False, True):
            line: Line = []
            self._tab_ends = []
            for pane in self._layout.lower:
                shown = pane.of(self.view.snapshot)
                title = _SHORT.get(shown.title, shown.title.split()[0]) if short else shown.title
                name = shown.heading.replace(shown.title, title)
                if any(pane in row for row in self._sheet.rows or (self._sheet.lines,)):
                    line.append((f"[{name}]", "accent"))
                else:
                    line.append((f" {name} ", "muted" if pane in self._layout.sheets[-1].lines else "text"))
                self._tab_ends.append(length(line))
            if length(line) <= width:
                break
        return line
