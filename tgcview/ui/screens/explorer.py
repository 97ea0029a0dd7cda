"""The heap explorer's screen: the map, the classes, the roots and the paths from them."""

import math
import time
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from tgcview import units
from tgcview.events.survey import HeapSurvey
from tgcview.events.vm import ClassHistogram
from tgcview.panels import explorer
from tgcview.panels.explorer import classes, heap_map, roots
from tgcview.ui.screens.base import Page, entitle
from tgcview.ui.screens.chrome import Key, View
from tgcview.widgets.blocks import Block, Note
from tgcview.widgets.canvas import Canvas, Scroller
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, length, spread

_PAGES = {
    "Overview": ("map", "classes", "paths", "roots"),
    "Map": ("map",),
    "Classes": ("classes", "paths"),
    "Roots": ("roots",),
}
_ASK_AGAIN_S = 10.0
_ROOMY = (110, 32)
_THREE_ACROSS = 156
_TREND_CELLS = 26


class Explorer(Page):
    """Asks for the next heap walk once the last is drawn, so the heap is walked only while this is open."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,h", "app.pop_screen"),
        Binding("tab", "step(1)"),
        Binding("shift+tab", "step(-1)"),
        Binding("s", "sort"),
    ]
    AUTO_FOCUS = "Scroller"
    DEFAULT_CSS = """
    Explorer #lower { height: 1fr; }
    Explorer #lower.under { height: 35%; min-height: 12; max-height: 17; }
    Explorer #lower.stacked { layout: vertical; }
    Explorer #classes { width: 3fr; }
    Explorer #paths { width: 2fr; }
    Explorer #roots { width: 1fr; }
    Explorer .under #roots { width: 36; }
    Explorer .stacked #classes, Explorer .stacked #paths { width: 1fr; }
    """
    topic = ("Heap explorer", explorer.PANE.help)

    def __init__(self, view: View, walk: Callable[[], None] | None) -> None:
        super().__init__()
        self.view, self._walk = view, walk
        self._map, self._paths, self._roots = (
            Canvas(id=name, classes="frame") for name in ("map", "paths", "roots")
        )
        self._map.border_title = "Map"
        self._heading, self._list = Canvas(id="heading"), Scroller()
        self._table = Vertical(self._heading, self._list, id="classes", classes="frame chosen")
        self._lower = Horizontal(self._table, self._paths, self._roots, id="lower")
        self._page = "Overview"
        self._by_growth = False
        self._names: list[str] = []
        self._chosen: str | None = None
        self._listed: object = None
        self._asked_after: HeapSurvey | None = None
        self._asked_s = -math.inf

    @property
    def _surveys(self) -> Sequence[HeapSurvey]:
        return self.view.snapshot.readings_of(HeapSurvey)

    @property
    def _pages(self) -> list[str]:
        if not self._surveys:
            return []
        return list(_PAGES)[any(have < need for have, need in zip(self.app.size, _ROOMY, strict=True)) :]

    def body(self) -> ComposeResult:
        yield Canvas(id="tabs")
        yield self._map
        yield self._lower
        yield Canvas(id="notice")

    def keys(self) -> Sequence[Key]:
        listed = bool(self._names) and self._table.display
        offered = {
            ("esc", "back"): True,
            ("H", "take a histogram"): bool(self.view.snapshot.status.commands.probe("histogram")),
            ("tab", "view"): bool(self._pages),
            ("↑ ↓", "class"): listed,
            ("s", f"sort by {'size' if self._by_growth else 'growth'}"): listed,
            ("g", "collect"): self._walk is not None,
            ("space", "freeze"): self._walk is not None,
            ("e", "export"): True,
        }
        return [key for key, there in offered.items() if there]

    def update(self) -> None:
        self._arrange()
        self._list_classes()
        if self._surveys:
            survey, name = self._surveys[-1], self._names[self._list.cursor or 0] if self._names else ""
            entitle(self._roots, "Roots", "an object counts for one root only" * (self._page == "Roots"))
            entitle(self._paths, f"What keeps {classes.short_name(name, 24)} alive")
            self._map.paint(self._draw_map)
            self._paths.paint(lambda width, height: roots.draw_paths(survey, name, width, height))
            alone = self._page == "Roots"
            blocks: list[Block] = [roots.roots_table(survey.roots, brief=not alone)]
            blocks += [roots.holdings(survey)] * alone
            self._roots.paint(lambda width, height: draw(blocks, width, height))
            self.query_one("#tabs", Canvas).paint(lambda width, _: [self._tabs(width)])
        self._ask()

    def action_step(self, by: int) -> None:
        if pages := self._pages:
            self._page = pages[(pages.index(self._page) + by) % len(pages)]
            self.show(self.view)

    def action_sort(self) -> None:
        self._by_growth, self._chosen = not self._by_growth, None
        self.show(self.view)
        self._list.scroll_home(animate=False)

    def on_scroller_moved(self) -> None:
        if self._names:
            self._chosen = self._names[self._list.cursor or 0]
            self.update()

    def on_scroller_resized(self) -> None:
        self.update()

    def on_resize(self) -> None:
        self.show(self.view)

    def on_click(self, event: events.Click) -> None:
        if event.widget and event.widget.id == "tabs":
            places = [page for page in self._pages for _ in f"[{page}]"]
            self._page = places[event.screen_x] if event.screen_x < len(places) else self._page
            self.show(self.view)

    def _ask(self) -> None:
        latest = self._surveys[-1] if self._surveys else None
        due = latest is not self._asked_after or time.monotonic() - self._asked_s > _ASK_AGAIN_S
        if self._walk and due and not self.view.frozen and self.view.snapshot.status.state == "running":
            self._asked_after, self._asked_s = latest, time.monotonic()
            self._walk()

    def _arrange(self) -> None:
        pages, width = self._pages, self.app.size.width
        if pages and self._page not in pages:
            self._page = pages[0]
        shown = _PAGES[self._page] if pages else ("classes",)
        for widget in (self._map, self._table, self._paths, self._roots):
            widget.display = widget.id in shown
        overview = bool(pages) and self._page == "Overview"
        self._roots.display &= not overview or width >= _THREE_ACROSS
        self._lower.display = shown != ("map",)
        self._lower.set_class(overview, "under")
        self._lower.set_class(width < _ROOMY[0], "stacked")
        self.query_one("#tabs").display = bool(pages)
        if self._table.display and not self._list.has_focus:
            self._list.focus()

    def _list_classes(self) -> None:
        snapshot, width = self.view.snapshot, self._list.width
        readings = self._surveys, snapshot.readings_of(ClassHistogram), explorer.refusal(snapshot)
        state = (readings, snapshot.status, self._by_growth, width)
        if state == self._listed:
            return
        self._listed = state
        sizes = classes.class_sizes(snapshot)
        if sizes is None or not sizes.rows:
            self._names, self._list.cursor, heading = [], None, []
            lines = draw(explorer.absence(snapshot).overview, min(width, 76))
            entitle(self._table, "Heap explorer")
        else:
            rows = classes.by_growth(sizes.rows) if self._by_growth else sizes.rows
            self._names = [row.name for row in rows]
            self._list.cursor = self._names.index(self._chosen) if self._chosen in self._names else 0
            header, *lines = classes.draw_rows(rows, width)
            heading = [*self._explanation(sizes, width), header]
            entitle(
                self._table, f"Classes by {'growth' if self._by_growth else 'size'}", classes.caption(sizes)
            )
        self._heading.styles.height = len(heading)
        self._heading.paint(lambda *_: heading)
        self._list.show(len(lines), lines.__getitem__)

    def _explanation(self, sizes: classes.ClassSizes, width: int) -> list[Line]:
        if self._surveys:
            return []
        snapshot = self.view.snapshot
        text = f"Taken at {snapshot.clock.time(sizes.latest.time_s)}."
        if sizes.first:
            text += f" Growth is since {snapshot.clock.time(sizes.first.time_s)}."
        elif snapshot.status.commands.probe("histogram"):
            text += " Press H again in a minute or more to see which classes grow."
        if not sizes.latest.live_only:
            text += " It counts garbage too, so a rise may be gone after the next collection."
        return [*draw([Note(text)], width), []]

    def _draw_map(self, width: int, height: int) -> list[Line]:
        survey = self._surveys[-1]
        below = draw([heap_map.regions_table(survey.regions, brief=width < 90)], width)
        used = max(map(length, below), default=0)
        trends = heap_map.trends(self._surveys[1:])[: max(0, width - used) // (_TREND_CELLS + 3)]
        rows = max(len(below), 4) if trends else len(below)
        for trend in trends:
            cells = min(34, (width - used) // len(trends) - 3)
            edge = max(map(length, below)) + 3
            drawn = draw([trend], cells, rows)
            below += [[] for _ in drawn[len(below) :]]
            below[: len(drawn)] = [
                [*left, (" " * (edge - length(left)), "text"), *right]
                for left, right in zip(below, drawn, strict=False)
            ]
        # Kinds of region come and go, and the map must not change its scale when they do.
        room = height - 1 - (5 if survey.maps[0].name == "regions" else rows)
        lines, scale = heap_map.draw_maps(survey.maps, width, room)
        legend = heap_map.legend(scale, width - 2)
        self._map.border_subtitle = Content.assemble(*((text, f"$role-{role}") for text, role in legend))
        return [*lines, *[[] for _ in range(max(1, room + 1 - len(lines)))], *below]

    def _tabs(self, width: int) -> Line:
        snapshot = self.view.snapshot
        tabs: Line = [
            (f"[{page}]", "accent") if page == self._page else (f" {page} ", "muted") for page in self._pages
        ]
        walked_s = self._surveys[-1].time_s
        age_s = snapshot.extent[1] - walked_s if snapshot.extent else 0
        stale = snapshot.status.state != "running" and age_s >= 1
        note = f"walked at {snapshot.clock.time(walked_s)}{f', {units.span(age_s)} before the end' * stale} "
        if explorer.refusal(snapshot):
            return spread(tabs, [(f"too many objects now; {note}", "warning")], width)
        return spread(tabs, [(note, "muted")], width)
