"""Asks for a report's format and path."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from tgcview import reports
from tgcview.errors import TgcviewError
from tgcview.widgets.blocks import Note
from tgcview.widgets.canvas import Canvas
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line


class Export(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("tab,down", "format(1)"),
        Binding("shift+tab,up", "format(-1)"),
    ]
    AUTO_FOCUS = "Input"

    def __init__(self, path: Path, check: Callable[[Path], None], write: Callable[[Path], None]) -> None:
        """`check` raises a TgcviewError for a file that must not be replaced."""
        super().__init__()
        self._check, self._write = check, write
        self._input = Input(str(path), select_on_focus=True)
        self._formats, self._message = Canvas(id="formats"), Canvas(id="message")
        self._warned: Path | None = None

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog", classes="frame chosen") as dialog:
            dialog.border_title = "Export a report"
            yield from (self._formats, self._input, self._message)

    def on_input_changed(self) -> None:
        chosen = reports.EXTENSIONS.get(Path(self._input.value).suffix.lower())
        line: Line = [
            (f"● {name}   ", "accent") if name == chosen else (f"○ {name}   ", "muted")
            for name in reports.FORMATS
        ]
        self._formats.paint(lambda *_: [line])
        self._say(Note("tab changes the format, enter writes, esc cancels"))

    def action_format(self, by: int) -> None:
        stem, suffix = self._input.value, Path(self._input.value).suffix
        names, place = list(reports.FORMATS), -1
        if suffix.lower() in reports.EXTENSIONS:
            stem, place = stem.removesuffix(suffix), names.index(reports.EXTENSIONS[suffix.lower()])
        self._input.value = stem + reports.FORMATS[names[(place + by) % len(names)]]
        self._input.action_end()

    def on_input_submitted(self) -> None:
        try:
            path = Path(self._input.value.strip()).expanduser()
            reports.format_of(path)
            self._check(path)
            if path.exists() and path != self._warned:
                self._warned = path
                self._say(Note("That file exists. Press enter again to replace it.", "warning"))
                return
            self._write(path)
        except (TgcviewError, OSError, RuntimeError) as error:
            self._say(Note(str(error), "critical"))
        else:
            self.dismiss()

    def _say(self, note: Note) -> None:
        self._message.paint(lambda width, height: draw([note], width, height))
