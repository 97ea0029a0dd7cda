"""Help: the focused pane in plain words, and the keys."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from tgcview.ui.keys import HELP
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import View
from tgcview.widgets.blocks import Note
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, fit


class Help(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "app.pop_screen")]

    def __init__(self, view: View, topic: tuple[str, str]) -> None:
        super().__init__(view)
        self.topic = topic

    def update(self) -> None:
        title, text = self.topic
        self.set_title("Help")
        lines: list[Line] = [
            [(title, "accent")],
            *draw([Note(text, "text")], min(96, self.lines.width)),
        ]
        for group, rows in HELP.items():
            lines += [[], [(group, "accent")]]
            lines += [[(fit(keys, 15), "strong"), (meaning, "text")] for keys, meaning in rows]
        self.lines.show(len(lines), lines.__getitem__)
