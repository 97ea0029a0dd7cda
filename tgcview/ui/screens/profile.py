"""The profile's screen: allocation or CPU, as a flame graph or a table."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from tgcview.analysis.profile.summary import Group, Grouping, Profile
from tgcview.events.samples import SampleKind
from tgcview.panels import profile as panes
from tgcview.panels.profile import detail, listing, words
from tgcview.panels.stacks import SITE_MARK, fitted
from tgcview.ui.screens.base import ListPage, Page, entitle
from tgcview.ui.screens.chrome import Key, View
from tgcview.ui.screens.flame_view import EXTRA_LINES, FlameView
from tgcview.widgets.blocks import Verbatim
from tgcview.widgets.canvas import Canvas, Scroller
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, clip, length, safe, spread

_FLAME = "Flame"
_TABLES: dict[str, Grouping] = {
    "Methods": "method",
    "Inner": "innermost",
    "Classes": "class",
    "Threads": "thread",
}
_TITLES: dict[Grouping, str] = {
    "method": "By the application's method",
    "innermost": "By the innermost method, whoever wrote it",
    "class": "By class",
    "thread": "By thread",
}
_KINDS: dict[str, SampleKind] = {"Allocation": "allocation", "CPU": "cpu"}
_LEAST_FRAME_LINES = 5
_HELP = (
    "Key m switches between allocation and CPU, and tab goes through the views. In the flame graph the arrows move,"
    " enter zooms in and backspace out. In a table s sorts, and enter shows a row's callers and stacks."
)


class ProfileScreen(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back"),
        Binding("m", "other_kind"),
        Binding("tab", "step(1)"),
        Binding("shift+tab", "step(-1)"),
        Binding("s", "sort"),
        Binding("enter", "choose"),
    ]

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view, self._page, self._sorted_by = view, _FLAME, "Share"
        self._chosen_kind: SampleKind | None = None
        self._flame, self._remarks, self._below = FlameView(), Canvas(), Canvas(id="below", classes="frame")
        self._heading, self._list = Canvas(id="heading"), Scroller()
        self._table = Vertical(self._heading, self._list, id="list", classes="frame chosen")
        self._groups: Sequence[Group] = ()
        self._orders: list[str] = []
        self._row: str | None = None
        """The name under the cursor. None keeps the cursor on the first row."""

    @property
    def _kind(self) -> SampleKind:
        return self._chosen_kind or ("cpu" if self.view.snapshot.sampled == {"cpu"} else "allocation")

    @property
    def _profile(self) -> Profile | None:
        return self.view.snapshot.profiles.get(self._kind)

    @property
    def _pages(self) -> list[str]:
        return (
            []
            if not (profile := self._profile)
            else [_FLAME, *_TABLES]
            if profile.has_stacks
            else ["Threads"]
        )

    @property
    def _shown(self) -> str:
        return self._page if self._page in self._pages else next(iter(self._pages), "")

    def body(self) -> ComposeResult:
        yield from (
            Canvas(id="tabs"),
            self._remarks,
            self._flame,
            self._table,
            self._below,
            Canvas(id="notice"),
        )

    def keys(self) -> Sequence[Key]:
        snapshot, flame, table = self.view.snapshot, self._shown == _FLAME, self._shown in _TABLES
        offered = {
            ("esc", "zoom out" if flame and self._flame.is_zoomed else "back"): True,
            ("m", "CPU" if self._kind == "allocation" else "allocation"): True,
            ("S", "stop" if panes.is_sampling(snapshot) else "sample"): snapshot.status.commands.probe(
                "sample"
            ),
            ("tab", "view"): len(self._pages) > 1,
            ("enter", "zoom in" if flame else "stacks"): flame or table,
            ("← ↑ ↓ →", "move"): flame,
            ("s", "sort"): table,
            ("space", "freeze"): snapshot.status.is_live,
            ("+ -", "time"): flame or table,
            ("e", "export"): table,
        }
        return [key for key, there in offered.items() if there]

    def update(self) -> None:
        profile, flame = self._profile, self._shown == _FLAME
        self.topic = ("Profile", f"{_HELP} {panes.BY_KIND[self._kind].help}")
        remarks = draw(words.remarks(self.view.snapshot, profile) if profile else [], self.app.size.width - 2)
        self._remarks.styles.height = len(remarks)
        self._remarks.paint(lambda *_: [[(" ", "text"), *line] for line in remarks])
        self._flame.display, self._table.display = flame, not flame
        if profile and flame:
            self._flame.show(profile)
        else:
            self._update_list(profile)
        self._arrange(self.app.size.height - 4 - len(remarks))
        self._update_below()
        self.query_one("#tabs", Canvas).paint(lambda width, _: [self._tabs(width)])
        self.set_focus(self._flame if flame else self._list)

    def action_back(self) -> None:
        if self._shown == _FLAME and self._flame.is_zoomed:
            self._flame.action_zoom_out()
        else:
            self.app.pop_screen()

    def action_other_kind(self) -> None:
        self._go_to("CPU" if self._kind == "allocation" else "Allocation")

    def action_step(self, by: int) -> None:
        if pages := self._pages:
            self._go_to(pages[(pages.index(self._shown) + by) % len(pages)])

    def action_sort(self) -> None:
        if self._shown in _TABLES:
            place = self._orders.index(self._sorted_by) if self._sorted_by in self._orders else 0
            self._go_to(self._shown, self._orders[(place + 1) % len(self._orders)])

    def action_choose(self) -> None:
        if self._shown in _TABLES and self._groups:
            name = self._groups[self._list.cursor or 0].name
            self.app.push_screen(Stacks(self.view, self._kind, _TABLES[self._shown], name))

    def on_scroller_chosen(self) -> None:
        self.action_choose()

    def on_scroller_moved(self) -> None:
        if self._groups:
            self._row = self._groups[self._list.cursor or 0].name
            self._update_below()

    def on_scroller_resized(self) -> None:
        self.update()

    def on_flame_view_changed(self) -> None:
        self.show(self.view)

    def on_resize(self) -> None:
        self.show(self.view)

    def on_click(self, event: events.Click) -> None:
        places = [name for name in (*_KINDS, "│", *self._pages) for _ in f"[{name}]"]
        if event.widget and event.widget.id == "tabs" and event.screen_x < len(places):
            self._go_to(places[event.screen_x])

    def _go_to(self, tab: str, sorted_by: str = "Share") -> None:
        self._chosen_kind = _KINDS.get(tab, self._kind)
        self._page, self._row, self._sorted_by = tab if tab in self._pages else self._page, None, sorted_by
        self._list.scroll_home(animate=False)
        self.show(self.view)

    def _arrange(self, room: int) -> None:
        """The main frame takes what it needs, and the one below it has the rest."""
        main: Vertical = self._flame
        if self._shown == _FLAME:
            lines = self._flame.depth + EXTRA_LINES
        else:
            main, lines = (
                self._table,
                min(len(self._groups) + 3, room - max(_LEAST_FRAME_LINES + 2, room // 3)),
            )
        self._below.display = len(self._pages) > 1 and room - lines >= _LEAST_FRAME_LINES <= lines + 1
        main.styles.height = lines if self._below.display else "1fr"

    def _update_list(self, profile: Profile | None) -> None:
        snapshot, width = self.view.snapshot, self._list.width
        if not profile:
            heading, self._groups = draw(panes.absence(snapshot, self._kind).overview, min(width, 76)), ()
            entitle(self._table, panes.BY_KIND[self._kind].title)
            self._list.show(0, lambda _: [])
        else:
            by = _TABLES[self._shown]
            columns = listing.columns(snapshot, profile, by)
            layout = listing.Layout(columns, profile.by(by), width)
            groups = self._groups = listing.ordered(profile.by(by), columns, self._sorted_by)
            self._orders = [
                *(c.title for c in layout.columns if c.value and c.title not in ("Rate", "Bytes"))
            ]
            self._orders.append(columns[0].title)
            heading = [layout.header(self._sorted_by)]
            entitle(self._table, _TITLES[by], f"{len(groups):,} in all")
            self._list.cursor = next((n for n, each in enumerate(groups) if each.name == self._row), 0)
            self._list.show(len(groups), lambda n: layout.row(groups[n]))
        self._heading.styles.height = len(heading)
        self._heading.paint(lambda *_: heading)

    def _update_below(self) -> None:
        if not (self._below.display and (profile := self._profile)):
            return
        if self._shown == _FLAME:
            columns, methods = listing.columns(self.view.snapshot, profile, "method"), profile.by("method")

            def lines(width: int, height: int) -> list[Line]:
                layout = listing.Layout(columns, methods, width)
                return [layout.header(), *map(layout.row, methods[: max(0, height - 1)])]

            entitle(self._below, _TITLES["method"], "tab goes to this table")
            self._below.paint(lines)
        elif self._groups:
            group = self._groups[self._list.cursor or 0]
            by, threads = _TABLES[self._shown], words.pool(group.pools[0])

            def about(width: int, height: int) -> list[Line]:
                drawn = _stack_lines(detail.heaviest_stack(group, height), width)
                room = height - len(drawn) - 1
                return [*drawn, [], *draw(detail.shares(group, by), width, room)] if room > 2 else drawn

            on = f", mostly on {threads}" if group.pools[0].name and by != "thread" else ""
            entitle(self._below, f"Its heaviest stack{on}", "enter shows more")
            self._below.paint(about)

    def _tabs(self, width: int) -> Line:
        snapshot, line = self.view.snapshot, Line()
        for name in (*_KINDS, *["│"] * bool(self._pages), *self._pages):
            chosen = name == self._shown or _KINDS.get(name) == self._kind
            line.append((f"[{name}]", "accent") if chosen else (f" {name} ", "muted"))
        state: Line = [("● sampling ", "good")] * panes.is_sampling(snapshot)
        state += [("simulated ", "warning")] * snapshot.simulated
        origin = words.origin(profile) if (profile := self._profile) else ""
        for text in (origin, origin.partition(", by ")[0], origin.partition(" in ")[0], ""):
            right: Line = [(f"{safe(text)} {' ' * bool(state)}", "muted"), *state] if text else state
            if length(line) + length(right) < width:
                break
        return spread(line, right, width)


class Stacks(ListPage):
    """One row of the table."""

    topic = (
        "Callers and stacks",
        f"{SITE_MARK} marks the frame that the samples of a stack are put down to.",
    )

    def __init__(self, view: View, kind: SampleKind, by: Grouping, name: str) -> None:
        super().__init__(view)
        self._kind, self._by, self._of = kind, by, name

    def update(self) -> None:
        profile, width = self.view.snapshot.profiles.get(self._kind), self.lines.width
        self.set_title(self._of, words.origin(profile) if profile else "")
        lines = draw(panes.absence(self.view.snapshot, self._kind).overview, width)
        if profile and (
            group := next((each for each in profile.by(self._by) if each.name == self._of), None)
        ):
            lines = []
            for block in detail.blocks(profile, group, self._by):
                drawn = _stack_lines([block], width) if isinstance(block, Verbatim) else draw([block], width)
                lines += [*drawn, []] if drawn else []
        self.lines.show(len(lines), lines.__getitem__)


def _stack_lines(stacks: Sequence[Verbatim], width: int) -> list[Line]:
    lines: list[Line] = []
    for stack in stacks:
        lines += [[(stack.title, "accent")]] * bool(stack.title)
        frames = map(safe, fitted(stack, width).text.split("\n"))
        lines += [
            clip([(text, "strong" if text.startswith(SITE_MARK) else "text")], width) for text in frames
        ]
    return lines
