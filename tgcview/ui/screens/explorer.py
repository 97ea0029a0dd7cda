"""The heap explorer's screen: a list, the path to the row under its cursor, and the simulated VM's map."""

import math
import time
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from tgcview.events.heap_contents import TOP
from tgcview.events.survey import HeapSurvey
from tgcview.panels import explorer
from tgcview.panels.explorer import classes, dominators, heap_map, holders, paths, roots
from tgcview.panels.explorer.browsed import BrowsedHeap, browsed
from tgcview.ui.screens.base import Page, entitle
from tgcview.ui.screens.chrome import Key, View
from tgcview.ui.screens.heap_lists import HeapLists, Listing
from tgcview.widgets.blocks import Note
from tgcview.widgets.canvas import Canvas, Scroller
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, spread

_ASK_AGAIN_S = 10.0
_ROOMY_COLUMNS, _ROOMY_LINES = 110, 32
_TWO_FRAMES_LINES = 16
_HELP = (
    "Tab goes through the views. On a holder or a class, enter shows its place in the tree; there, enter, → and ←"
    f" open and close branches. {holders.PANE.help} {dominators.PANE.help} {explorer.PANE.help}"
)


class Explorer(Page):
    """Asks for the next heap walk once the last is drawn, so the heap is walked only while this is open."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,h", "app.pop_screen"),
        Binding("tab", "step(1)"),
        Binding("shift+tab", "step(-1)"),
        Binding("s", "sort"),
        Binding("enter", "choose"),
        Binding("right", "unfold(True)"),
        Binding("left", "unfold(False)"),
    ]
    AUTO_FOCUS = "Scroller"
    DEFAULT_CSS = """
    Explorer #detail > .frame { width: 1fr; }
    Explorer #detail.stacked { layout: vertical; }
    """
    topic = ("Heap explorer", _HELP)

    def __init__(self, view: View, walk: Callable[[], None] | None) -> None:
        super().__init__()
        self.view, self._walk = view, walk
        self._map, self._paths, self._inside, self._roots, self._largest = (
            Canvas(id=name, classes="frame") for name in ("map", "paths", "inside", "roots", "largest")
        )
        self._map.border_title = "Map"
        self._heading, self._list = Canvas(id="heading"), Scroller()
        self._table = Vertical(self._heading, self._list, id="list", classes="frame chosen")
        self._detail = Horizontal(self._paths, self._inside, id="detail")
        self._page: str | None = None
        """None until the user chooses one."""
        self._lists = HeapLists()
        self._heap: BrowsedHeap | None = None
        self._sizes: classes.ClassSizes | None = None
        self._items: Sequence[int | str] = ()
        self._listed: object = None
        self._listed_lines = 0
        self._asked_after: HeapSurvey | None = None
        self._asked_s = -math.inf

    @property
    def _surveys(self) -> Sequence[HeapSurvey]:
        return self.view.snapshot.readings_of(HeapSurvey)

    @property
    def _pages(self) -> list[str]:
        return [*["Holders", "Tree"] * bool(self._heap), "Classes", *["Map", "Roots"] * bool(self._surveys)]

    @property
    def _histogram_is_later(self) -> bool:
        return bool(self._sizes and not self._sizes.dumped and not self._surveys)

    @property
    def _shown(self) -> str:
        return (
            self._page
            if self._page in self._pages
            else "Classes"
            if self._histogram_is_later
            else self._pages[0]
        )

    @property
    def _item(self) -> int | str | None:
        return self._items[self._list.cursor or 0] if self._items and self._table.display else None

    def body(self) -> ComposeResult:
        yield Canvas(id="tabs")
        yield from (self._table, self._detail, self._largest, self._map, self._roots)
        yield Canvas(id="notice")

    def keys(self) -> Sequence[Key]:
        page, listed, walked = self._shown, self._item is not None, self._walk is not None
        commands = self.view.snapshot.status.commands
        offered = {
            ("esc", "back"): True,
            ("W", "dump"): not walked and commands.probe("heap"),
            ("H", "histogram"): commands.probe("histogram"),
            ("tab", "view"): len(self._pages) > 1,
            ("↑ ↓", "choose"): listed,
            ("→ ←", "open, close"): listed and page == "Tree",
            ("s", "sort"): listed and page == "Classes",
            ("enter", "in tree"): listed and self._heap and page != "Tree",
            ("g", "collect"): walked,
            ("space", "freeze"): walked,
            ("e", "export"): True,
        }
        return [key for key, there in offered.items() if there]

    def update(self) -> None:
        self._update_list()
        self._arrange()
        self._update_detail()
        if self._roots.display:
            survey = self._surveys[-1]
            entitle(self._roots, "Roots", "an object counts for one root only")
            self._roots.paint(
                lambda *size: draw([roots.roots_table(survey.roots), roots.holdings(survey)], *size)
            )
        if self._map.display:
            self._map.paint(self._draw_map)
        self.query_one("#tabs", Canvas).paint(lambda width, _: [self._tabs(width)])
        self._ask()

    def action_step(self, by: int) -> None:
        if len(pages := self._pages) > 1:
            self._go_to(pages[(pages.index(self._shown) + by) % len(pages)])

    def action_sort(self) -> None:
        if self._sizes and self._sizes.rows:
            self._lists.sort(self._sizes)
            self._go_to("Classes")

    def action_choose(self) -> None:
        heap, item = self._heap, self._item
        if not heap or item is None:
            return
        if self._shown == "Tree" and isinstance(item, int):
            self._lists.set_open(item, not self._lists.is_open(item))
        elif groups := [item] if isinstance(item, int) else paths.groups_of(heap, item):
            self._lists.reveal(heap, groups[0])
        else:
            return
        self._go_to("Tree")

    def action_unfold(self, opening: bool) -> None:
        """Where there is nothing to open or close, it goes to the first child or to the parent."""
        heap, group = self._heap, self._item
        if not heap or self._shown != "Tree" or not isinstance(group, int):
            return
        children, parent = heap.tree.children[group], heap.tree.groups[group].parent
        if children and self._lists.is_open(group) != opening:
            self._lists.set_open(group, opening)
        elif children if opening else parent != TOP:
            self._lists.choose("Tree", children[0] if opening else parent)
        self._go_to("Tree")

    def on_scroller_chosen(self) -> None:
        self.action_choose()

    def on_scroller_moved(self) -> None:
        if (item := self._item) is not None:
            self._lists.choose(self._shown, item)
            self._update_detail()

    def on_scroller_resized(self) -> None:
        self.update()
        self._scroll_to_cursor()

    def on_resize(self) -> None:
        self.show(self.view)

    def on_click(self, event: events.Click) -> None:
        places = [page for page in self._pages for _ in f"[{page}]"]
        if event.widget and event.widget.id == "tabs" and event.screen_x < len(places):
            self._go_to(places[event.screen_x])

    def _go_to(self, page: str) -> None:
        self._page, self._listed = page, None
        self.show(self.view)
        self.call_after_refresh(self._scroll_to_cursor)

    def _scroll_to_cursor(self) -> None:
        cursor, lines = self._list.cursor or 0, self._list
        lines.scroll_to(y=min(cursor, max(lines.scroll_y, cursor - lines.size.height + 1)), animate=False)

    def _ask(self) -> None:
        latest = self._surveys[-1] if self._surveys else None
        due = latest is not self._asked_after or time.monotonic() - self._asked_s > _ASK_AGAIN_S
        if self._walk and due and not self.view.frozen and self.view.snapshot.status.state == "running":
            self._asked_after, self._asked_s = latest, time.monotonic()
            self._walk()

    def _arrange(self) -> None:
        page, (width, height) = self._shown, self.app.size
        narrow = width < _ROOMY_COLUMNS
        summary = page == "Holders" and height >= _ROOMY_LINES and not narrow
        self._table.display = page not in ("Map", "Roots")
        self._detail.display = self._table.display and bool(self._heap and self._items)
        self._map.display = page == "Map" or (summary and bool(self._surveys))
        self._largest.display = summary and not self._surveys
        self._roots.display = page == "Roots"
        self.query_one("#tabs").display = len(self._pages) > 1
        listed = min(self._listed_lines + 2, height - 9)
        self._table.styles.height = listed if page == "Holders" else "1fr"
        self._detail.set_class(narrow, "stacked")
        self._inside.display = page == "Holders" and not (narrow and height - listed < _TWO_FRAMES_LINES)
        # The detail gives way to more holders, so that the map below keeps its scale.
        lines = 2 * height // 5 - listed if summary else height // (4 if page == "Tree" else 3)
        self._detail.styles.height = "1fr" if page == "Holders" and not summary else max(7, lines)
        if self._table.display and not self._list.has_focus:
            self._list.focus()

    def _update_list(self) -> None:
        snapshot, width = self.view.snapshot, self._list.width
        self._heap = browsed(snapshot)
        state = (self._heap, classes.readings(snapshot), explorer.refusal(snapshot), snapshot.status, width)
        if state == self._listed:
            return
        self._listed, self._sizes = state, classes.class_sizes(snapshot)
        self._lists.use(self._heap)
        listing = self._listing(width)
        entitle(self._table, listing.title, listing.caption)
        self._items, self._listed_lines = listing.items, len(listing.heading) + len(listing.items)
        self._list.cursor = self._lists.cursor(self._shown, listing.items) if listing.items else None
        self._heading.styles.height = len(listing.heading)
        self._heading.paint(lambda *_: listing.heading)
        self._list.show(len(listing.items), listing.line)

    def _listing(self, width: int) -> Listing:
        snapshot, heap, sizes = self.view.snapshot, self._heap, self._sizes
        if heap and self._shown != "Classes":
            return (self._lists.tree if self._shown == "Tree" else self._lists.holders)(heap, width)
        if sizes and sizes.rows:
            note = explorer.explanation(snapshot, sizes)
            return self._lists.classes(sizes, [*draw([Note(note)], width), []] if note else [], width)
        return Listing(
            "Heap explorer", "", draw(explorer.absence(snapshot).overview, min(width, 76)), (), lambda _: []
        )

    def _update_detail(self) -> None:
        heap, item = self._heap, self._item
        if heap and self._largest.display and (sizes := self._sizes):
            entitle(self._largest, "Largest classes", classes.caption(sizes))
            self._largest.paint(lambda width, height: classes.draw_rows(sizes.rows, width, height - 1))
        if heap and isinstance(item, str):
            entitle(self._paths, f"What keeps {classes.short_name(item, 40)} alive")
            self._paths.paint(lambda *size: paths.draw_class_paths(heap, item, *size))
        elif heap and isinstance(item, int):
            row = next((row for row in heap.holders if row.group == item and self._shown == "Holders"), None)
            last = item if row is None or row.content is None else row.content
            entitle(self._paths, "Path from its root", "retained sizes")
            self._paths.paint(lambda *size: paths.draw_path(heap, last, *size))
            entitle(self._inside, "What it holds")
            self._inside.paint(lambda *size: dominators.draw_inside(heap, item, *size))

    def _draw_map(self, width: int, height: int) -> list[Line]:
        lines, legend = heap_map.draw_with_regions(self._surveys, width, height)
        self._map.border_subtitle = Content.assemble(*((text, f"$role-{role}") for text, role in legend))
        return lines

    def _tabs(self, width: int) -> Line:
        tabs: Line = [
            (f"[{page}]", "accent") if page == self._shown else (f" {page} ", "muted") for page in self._pages
        ]
        of_histogram = self._shown == "Classes" and self._histogram_is_later
        return spread(tabs, [] if of_histogram else [explorer.origin(self.view.snapshot)], width)
