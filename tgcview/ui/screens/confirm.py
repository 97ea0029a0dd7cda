"""Asks before something that has a cost."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from tgcview.ui.screens.base import entitle
from tgcview.ui.screens.chrome import key_line
from tgcview.widgets.blocks import Note
from tgcview.widgets.canvas import Canvas
from tgcview.widgets.draw import draw

_WIDTH = 72
_FRAME = 6


class Confirm(ModalScreen[None]):
    """Only y agrees, so that a second press of enter or q cannot."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y,Y", "agree"), Binding("escape,n,N,ctrl+c", "decline")]

    def __init__(
        self,
        question: str,
        cost: str,
        verb: str,
        agreed: Callable[[], None],
        declined: Callable[[], object] = tuple,
    ) -> None:
        super().__init__()
        self._cost, self._verb, self._agreed, self._declined = cost, verb, agreed, declined
        self._box = Canvas(id="confirm", classes="frame chosen")
        entitle(self._box, question)

    def compose(self) -> ComposeResult:
        yield self._box

    def on_resize(self) -> None:
        width = min(_WIDTH, self.size.width)
        paragraphs = [Note(text, "text") for text in self._cost.split("\n")]
        keys = [[], key_line([("y", self._verb), ("esc", "cancel")])]
        lines = [*draw(paragraphs, width - _FRAME), *keys]
        if len(lines) + 4 > self.size.height:
            width = self.size.width
            lines = [*(line for each in paragraphs for line in draw([each], width - _FRAME)), *keys]
        self._box.styles.width, self._box.styles.height = width, len(lines) + 4
        self._box.paint(lambda *_: lines)

    def action_agree(self) -> None:
        self.dismiss()
        self._agreed()

    def action_decline(self) -> None:
        self.dismiss()
        self._declined()
