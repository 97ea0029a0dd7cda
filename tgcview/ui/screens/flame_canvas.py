"""Draws a flame graph in the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import Color
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tgcview.widgets.blocks import Role
from tgcview.widgets.flame import Box, BoxKind, caption

EDGES: dict[BoxKind, str] = {"own": "▌", "other": "▏", "class": "▏"}
ROLES: dict[BoxKind, Role] = {"own": "second", "other": "first", "class": "third"}
CHOSEN = "▶"
_FILLS: dict[BoxKind, float] = {"own": 0.3, "other": 0.12, "class": 0.2}
"""How much of its colour a box has. Each name adds a little of its own, so that neighbours differ."""


class FlameCanvas(Widget):
    ALLOW_SELECT = False
    _rows: Sequence[Sequence[Box]] = ()
    _chosen: Box | None = None

    class Resized(Message):
        """The boxes need placing for a new size."""

    @dataclass
    class Clicked(Message):
        row: int
        column: int

    def show(self, rows: Sequence[Sequence[Box]], chosen: Box | None) -> None:
        if (rows, chosen) != (self._rows, self._chosen):
            self._rows, self._chosen = rows, chosen
            self.refresh()

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.post_message(self.Clicked(offset.y, offset.x))

    def render_line(self, y: int) -> Strip:
        base, segments, at = self.rich_style, [], 0
        for box in self._rows[y] if y < len(self._rows) else ():
            left, width = int(box.left), int(box.width)
            edge, body = self._styles(box)
            segments += [
                Segment(" " * (left - at), base),
                Segment(CHOSEN if box == self._chosen else EDGES[box.kind], base + edge),
                Segment(caption(box.label, width - 1), base + body),
            ]
            at = left + width
        return Strip(segments).adjust_cell_length(self.size.width, base)

    def _styles(self, box: Box) -> tuple[Style, Style]:
        """Of its edge and of its label."""
        theme, own = self.app.current_theme, box.kind == "own"
        if box == self._chosen:
            style = Style(color=theme.variables.get("role-strong"), reverse=True, bold=True)
            return style, style
        if not (color := theme.variables.get(f"role-{ROLES[box.kind]}")) or not theme.background:
            # Without a fill, the line shows where a box ends.
            return Style(bold=own), Style(bold=own, underline=True)
        share = _FILLS[box.kind] + crc32(box.label.encode(errors="replace")) % 4 * 0.04
        fill = Color.parse(theme.background).blend(Color.parse(color), share).rich_color
        text = theme.variables["role-strong" if own else "role-text"]
        return Style(color=color, bgcolor=fill), Style(color=text, bgcolor=fill, bold=own)
