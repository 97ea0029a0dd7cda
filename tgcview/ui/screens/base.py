"""What every full screen shares."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from tgcview.analysis.snapshot import Snapshot
from tgcview.ui.screens import chrome
from tgcview.ui.screens.chrome import Key, View
from tgcview.widgets.blocks import Block
from tgcview.widgets.canvas import Canvas, Scroller
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, safe


def entitle(frame: Widget, title: str, subtitle: str = "") -> None:
    frame.border_title, frame.border_subtitle = Content(safe(title)), Content(safe(subtitle))


class Page(Screen[None]):
    """A header, a body and a footer. The app hands it each new View."""

    view = View(Snapshot())
    topic: tuple[str, str] = ("", "")
    """The title and text of its help."""

    def compose(self) -> ComposeResult:
        yield Canvas(id="header", classes="bar")
        yield from self.body()
        yield Canvas(id="banner")
        yield Canvas(id="footer", classes="bar")

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def keys(self) -> Sequence[Key]:
        raise NotImplementedError

    def update(self) -> None:
        raise NotImplementedError

    def show(self, view: View) -> None:
        self.view = view
        if self.is_mounted:
            self._show()

    def on_mount(self) -> None:
        self._show()

    def _show(self) -> None:
        view = self.view
        self.update()
        self.query_one("#header", Canvas).paint(lambda width, _: [chrome.header(view, width)])
        self.query_one("#notice", Canvas).paint(lambda width, _: [chrome.notice(view, width)])
        banner = self.query_one("#banner", Canvas)
        banner.styles.height = len(chrome.banner(view, self.app.size.width))
        banner.paint(lambda width, _: chrome.banner(view, width))
        self.query_one("#footer", Canvas).paint(lambda width, _: [chrome.footer(self.keys(), width)])


class ListPage(Page):
    """One framed list or text that fills the screen."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "app.pop_screen"), Binding("enter", "choose")]
    AUTO_FOCUS = "Scroller"

    def __init__(self, view: View) -> None:
        super().__init__()
        self.view = view
        self.lines = Scroller()
        self._heading = Canvas(id="heading")
        self._frame = Vertical(self._heading, self.lines, classes="frame chosen")

    def body(self) -> ComposeResult:
        yield self._frame
        yield Canvas(id="notice")

    def set_title(self, title: str, subtitle: str = "") -> None:
        entitle(self._frame, title, subtitle)

    def set_heading(self, lines: Sequence[Line]) -> None:
        """Lines that stay put above those that scroll."""
        self._heading.styles.height = len(lines)
        self._heading.paint(lambda *_: lines)

    def keys(self) -> Sequence[Key]:
        return [("esc", "back"), ("↑ ↓", "scroll")]

    def set_blocks(self, blocks: Sequence[Block]) -> None:
        lines = draw(blocks, self.lines.width)
        self.lines.show(len(lines), lines.__getitem__)

    def action_choose(self) -> None:
        """Enter, or a click on the cursor's line."""

    def on_scroller_chosen(self) -> None:
        self.action_choose()

    def on_scroller_resized(self) -> None:
        self.update()
