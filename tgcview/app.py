"""The Textual app: the groups of keys in `ui/`, the command palette, and leaving."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import BindingType
from textual.screen import Screen

from tgcview.panels import table
from tgcview.ui import keys
from tgcview.ui.diagnosing import Diagnosing
from tgcview.ui.exporting import Exporting
from tgcview.ui.screens.confirm import Confirm
from tgcview.ui.switching import Switching


class Dashboard(Diagnosing, Switching, Exporting):
    TITLE = "tgcview"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [*keys.BINDINGS]

    def on_mount(self) -> None:
        if self.session.source.only_heap_dumps:
            self.action_explorer()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in keys.BINDINGS:
            key = self.get_key_display(replace(binding, key=binding.key.partition(",")[0]))
            yield SystemCommand(binding.description, f"key {key}", partial(self.run_action, binding.action))
        for pane in table.OVERVIEW:
            yield SystemCommand(
                f"Open pane: {pane.of(self.view.snapshot).title}",
                "with its detail",
                partial(self._open_pane, pane),
            )
        for palette in self._palettes:
            yield SystemCommand(
                f"Theme: {palette.name}", "change the colours", partial(setattr, self, "theme", palette.name)
            )

    async def action_quit(self) -> None:
        if not (self._program and self._program.running):
            self.exit()
        elif not isinstance(self.screen, Confirm):
            self.push_screen(Confirm("Quit, and end the program?", self._program.ending, "end it", self.exit))

    def action_next_theme(self) -> None:
        if names := [palette.name for palette in self._palettes]:
            self.theme = names[(names.index(self.theme) + 1) % len(names)]
        self._flash(f"Theme: {self.theme}" if names else "NO_COLOR is set, so there are no themes.")
