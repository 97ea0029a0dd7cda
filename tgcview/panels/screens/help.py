"""Help: the focused pane in plain words, and the keys."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from tgcview.panels.screens.base import Sheet
from tgcview.panels.screens.chrome import Key, View
from tgcview.widgets.blocks import Note
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, fit

KEYS = (
    ("tab enter esc", "Go to the next pane, open it with its detail, go back"),
    ("1 to 6", "Turn a trace option on or off; for a log, hide or show it"),
    ("t", "Every trace option, and the panes of those beyond the six"),
    ("c", "Every collection: sort them, open one"),
    ("+ - ← → 0", "Zoom in, zoom out, earlier, later, the whole run"),
    ("space", "Freeze the view while collection goes on"),
    ("e  E", "Write an HTML report here; choose its format and path"),
    ("i  r", "The VM, its incidents and skipped input; choose a run"),
    ("g", "Ask the simulated VM for a global collection"),
    ("<  >", "Run the simulated VM slower or faster"),
    ("T", "The next theme"),
    ("ctrl+p", "Find any command by name"),
    ("?  q", "This help; quit"),
)


class Help(Sheet):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "app.pop_screen")]

    def __init__(self, view: View, topic: tuple[str, str]) -> None:
        super().__init__(view)
        self.topic = topic

    def keys(self) -> Sequence[Key]:
        return [("esc", "back"), ("↑ ↓", "scroll")]

    def update(self) -> None:
        title, text = self.topic
        self.set_title("Help")
        lines: list[Line] = [
            [(title, "accent")],
            *draw([Note(text, "text")], min(96, self.lines.width)),
            [],
            [("Keys", "accent")],
        ]
        lines += [[(fit(keys, 15), "strong"), (meaning, "text")] for keys, meaning in KEYS]
        self.lines.show(len(lines), lines.__getitem__)
