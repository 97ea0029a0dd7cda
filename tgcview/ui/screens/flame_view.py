"""The flame graph of the profile screen: what is chosen and zoomed, and the keys that walk it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from tgcview.analysis.profile.calls import NEW, Call, Path, call_tree
from tgcview.analysis.profile.summary import Profile
from tgcview.panels.profile import flame, words
from tgcview.ui.screens.flame_canvas import CHOSEN, EDGES, ROLES, FlameCanvas
from tgcview.widgets.canvas import Canvas
from tgcview.widgets.flame import Box, BoxKind
from tgcview.widgets.line import Line, clip, safe, spread

EXTRA_LINES = 5
"""Its border, and the lines on the chosen frame."""
_LEGEND: dict[BoxKind, str] = {"own": "app, frameworks", "other": "JDK, libraries", "class": "allocated"}
_LINES_BELOW = 4
"""So many of the chosen frame's callees stay in view."""


class FlameView(Vertical, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "sideways(-1)"),
        Binding("right", "sideways(1)"),
        Binding("up,k", "climb(1)"),
        Binding("down,j", "descend(1)"),
        Binding("pageup", "climb(10)"),
        Binding("pagedown", "descend(10)"),
        Binding("home", "climb(1000)"),
        Binding("end", "descend(1000)"),
        Binding("enter", "zoom_in"),
        Binding("backspace", "zoom_out"),
    ]
    DEFAULT_CSS = "FlameView FlameCanvas { height: 1fr; } FlameView #frame { height: 3; }"

    class Changed(Message):
        """It has another depth or zoom."""

    def __init__(self) -> None:
        super().__init__(id="flame", classes="frame chosen")
        self._canvas, self._about = FlameCanvas(), Canvas(id="frame")
        self._profile: Profile | None = None
        self._rows: list[list[flame.Placed]] = []
        self._chosen: Path | None = None
        """None until the user moves, so that it follows the hottest method."""
        self._zooms: list[Path] = []
        self._top = 0

    @property
    def is_zoomed(self) -> bool:
        return bool(self._zooms)

    @property
    def depth(self) -> int:
        return len(self._rows)

    def compose(self) -> ComposeResult:
        yield from (self._canvas, self._about)

    def show(self, profile: Profile) -> None:
        if profile is not self._profile:
            if self._profile and self._profile.kind != profile.kind:
                self._chosen, self._zooms = None, []
            self._profile = profile
            self._place()

    def on_flame_canvas_resized(self) -> None:
        self._top = 0
        self._place()

    def on_flame_canvas_clicked(self, click: FlameCanvas.Clicked) -> None:
        for row in self._rows[self._top + click.row :][:1]:
            for call, left, right in row:
                if left <= click.column < right:
                    self.action_zoom_in() if call is self._call else self._choose(call)

    def action_sideways(self, by: int) -> None:
        if call := self._call:
            row = [each.call for each in self._rows[len(call.path)]]
            self._choose(row[max(0, min(len(row) - 1, row.index(call) + by))])

    def action_climb(self, rows: int) -> None:
        if call := self._call:
            self._chosen = call.path[:-rows]
            self._draw()

    def action_descend(self, rows: int) -> None:
        """To the widest callee."""
        if call := self._call:
            for row in self._rows[len(call.path) + 1 :][:rows]:
                below = (each.call for each in row if each.call.path[:-1] == call.path)
                call = max(below, key=lambda each: each.weight, default=call)
            self._choose(call)

    def action_zoom_in(self) -> None:
        if (call := self._call) and [call.path] != (self._zooms[-1:] or [()]):
            outer = [path for path in self._zooms if len(path) < len(call.path)]
            self._chosen, self._zooms = call.path, [*outer, call.path] if call.path else []
            self._place()

    def action_zoom_out(self) -> None:
        del self._zooms[-1:]
        self._place()

    @property
    def _call(self) -> Call | None:
        """The chosen one, or its nearest caller that is wide enough to be drawn."""
        if not self._profile:
            return None
        path = flame.hottest_path(self._profile) if self._chosen is None else self._chosen
        rows = reversed(list(enumerate(self._rows[: len(path) + 1])))
        return next(
            (each.call for depth, row in rows for each in row if each.call.path == path[:depth]), None
        )

    def _choose(self, call: Call) -> None:
        self._chosen = call.path
        self._draw()

    def _place(self) -> None:
        if self._profile and (width := self._canvas.size.width):
            root = call_tree(self._profile)
            self._rows = flame.in_cells(root, root.nearest(self._zooms[-1] if self._zooms else ()), width)
            self._draw()
            self.post_message(self.Changed())

    def _draw(self) -> None:
        if not (profile := self._profile) or not (call := self._call):
            return
        height, depth = self._canvas.size.height, len(call.path)
        self._top = max(self._top, depth + min(_LINES_BELOW, height // 2) + 1 - height)
        self._top = max(0, min(self._top, depth - (height > 2), len(self._rows) - height))
        rows = [[_box(each) for each in row] for row in self._rows[self._top : self._top + height]]
        self._canvas.show(rows, next(_box(each) for each in self._rows[depth] if each.call is call))
        self._about.paint(lambda width, _: self._lines_on(profile, call, width))
        zoom = f", zoomed to {words.label(self._zooms[-1][-1])}" if self._zooms else ""
        self.border_title = Content(safe(f"Flame graph{zoom}"))
        kinds = [kind for kind in _LEGEND if kind != "class" or profile.kind == "allocation"]
        self.border_subtitle = Content("  ").join(
            Content.assemble((f"{EDGES[kind]}{_LEGEND[kind]}", f"$role-{ROLES[kind]}")) for kind in kinds
        )

    def _lines_on(self, profile: Profile, call: Call, width: int) -> list[Line]:
        below = len(self._rows) - self._top - self._canvas.size.height
        hidden = [f"↑ {self._top} more"] * (self._top > 0) + [f"↓ {below} more"] * (below > 0)
        name = safe(call.name)
        name = name if len(name) <= width - 2 else f"…{name[3 - width :]}"
        own = "" if call.name.startswith(NEW) or not call.path else words.share(profile, call.own_weight)
        return [
            spread([], [("  ".join(hidden), "muted")], width),
            clip([(f"{CHOSEN} ", "accent"), (name, "strong")], width),
            clip(
                [
                    (f"  {flame.figures_of(profile, call)}", "text"),
                    (own and f" · {own} without its callees", "muted"),
                ],
                width,
            ),
        ]


def _box(placed: flame.Placed) -> Box:
    call, left, right = placed
    return Box(len(call.path), left, right - left, words.label(call.name), flame.kind_of(call))
