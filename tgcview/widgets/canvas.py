"""Textual widgets that show lines, and render only those that are visible."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from tgcview.widgets.line import Line
from tgcview.widgets.styles import StripMaker

Painter = Callable[[int, int], Sequence[Line]]
"""Lines for a width and a height."""


class Canvas(Widget):
    """Repaints only the lines that changed."""

    ALLOW_SELECT = False
    _painter: Painter | None = None
    _lines: Sequence[Line] = ()
    _strip_maker: StripMaker | None = None

    def paint(self, painter: Painter) -> None:
        self._painter = painter
        width, height = self.size
        if width:
            before, self._lines = self._lines, painter(width, height)
            changed = [y for y in range(height) if before[y : y + 1] != self._lines[y : y + 1]]
            if changed:
                self.refresh(*(Region(0, y, width, 1) for y in changed))

    def on_resize(self) -> None:
        if self._painter:
            self.paint(self._painter)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """A theme has no ANSI colours to translate."""
        return [each for each in super().get_line_filters() if not isinstance(each, ANSIToTruecolor)]

    def render_lines(self, crop: Region) -> list[Strip]:
        self._strip_maker = None
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        # Textual works out a widget's style and size anew each time that it is asked.
        self._strip_maker = self._strip_maker or StripMaker(self.app, self.rich_style, self.size.width)
        return self._strip_maker.strip(self._lines[y] if y < len(self._lines) else ())


class Scroller(ScrollView, can_focus=True, inherit_bindings=False):
    """Any number of lines, asked for one at a time, with or without a cursor."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Scroller { overflow: hidden auto; scrollbar-size-vertical: 1; scrollbar-gutter: stable; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "page(-1_000_000_000)"),
        Binding("end", "page(1_000_000_000)"),
    ]

    class Chosen(Message):
        """The line under the cursor was clicked."""

    class Moved(Message):
        """The cursor moved."""

    class Resized(Message):
        """The lines need laying out for a new width."""

    cursor: int | None = None
    _count = 0
    _line: Callable[[int], Line] | None = None

    @property
    def width(self) -> int:
        return max(0, self.scrollable_content_region.width - 1)

    def show(self, count: int, line: Callable[[int], Line]) -> None:
        self._count, self._line = count, line
        self.virtual_size = Size(1, count)
        if self.cursor is not None:
            self.cursor = max(0, min(self.cursor, count - 1))
        self.refresh()

    def action_move(self, lines: int) -> None:
        if self.cursor is None:
            self.scroll_to(y=self.scroll_y + lines, animate=False, immediate=True)
            return
        self.cursor = max(0, min(self.cursor + lines, self._count - 1))
        top = min(self.cursor, max(self.scroll_y, self.cursor - self.size.height + 1))
        self.scroll_to(y=top, animate=False, immediate=True)
        self.refresh()
        self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 1))

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if (
            offset is not None
            and self.cursor is not None
            and (number := offset.y + self.scroll_offset.y) < self._count
        ):
            if number == self.cursor:
                self.post_message(self.Chosen())
            self.action_move(number - self.cursor)

    def render_line(self, y: int) -> Strip:
        number, base = y + self.scroll_offset.y, self.rich_style
        line = self._line(number) if self._line and number < self._count else []
        if number == self.cursor and line:
            base += Style(reverse=True, color=self.app.current_theme.variables.get("role-accent"))
            line = [("".join(text for text, _ in line), "accent")]
        return StripMaker(self.app, base, self.size.width).strip(line)
