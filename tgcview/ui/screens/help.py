"""Help: the focused pane in plain words, and the keys."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import ClassVar

from textual.binding import Binding, BindingType

from tgcview.ui.keys import HELP
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import View
from tgcview.widgets.blocks import Note
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, fit, spread

_COLUMN_WIDTH = 68


def _group(name: str, rows: Sequence[tuple[str, str]]) -> list[Line]:
    lines: list[Line] = [[(fit(keys, 9), "strong"), (meaning, "text")] for keys, meaning in rows]
    return [[], [(name, "accent")], *lines]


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
        groups = [_group(name, rows) for name, rows in HELP.items()]
        half = len(groups) // 2
        first, others = list(chain(*groups[:half])), list(chain(*groups[half:]))
        if self.lines.width >= 2 * _COLUMN_WIDTH:
            for left, right in zip_longest(first, others, fillvalue=Line()):
                lines.append([*spread(left, [], _COLUMN_WIDTH), *right])
        else:
            lines += first + others
        self.lines.show(len(lines), lines.__getitem__)
