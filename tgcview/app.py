"""The Textual app: the keys, one timer, and the state of the view."""

import asyncio
import os
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import BindingType
from textual.screen import Screen

from tgcview import reports, themes
from tgcview.analysis.finding import Finding
from tgcview.analysis.snapshot import Snapshot, Window
from tgcview.controls import Controls
from tgcview.errors import TgcviewError
from tgcview.events.options import options_for_key
from tgcview.panels import about, memory
from tgcview.panels.catalogue import OVERVIEW
from tgcview.panels.pane import Pane
from tgcview.panels.screens import keys
from tgcview.panels.screens.base import Page
from tgcview.panels.screens.chrome import View
from tgcview.panels.screens.collections import Collections
from tgcview.panels.screens.confirm import Confirm
from tgcview.panels.screens.explorer import Explorer
from tgcview.panels.screens.findings import Findings
from tgcview.panels.screens.help import Help
from tgcview.panels.screens.live import Actions, Jvms, Output
from tgcview.panels.screens.notices import Notices
from tgcview.panels.screens.overview import Overview
from tgcview.panels.screens.pickers import Options, Runs
from tgcview.panels.screens.viewport import Viewport
from tgcview.panels.screens.zoom import Zoom
from tgcview.session import Session
from tgcview.sessions import Sessions
from tgcview.sources.base import Action, Can
from tgcview.widgets.blocks import Role
from tgcview.widgets.line import safe
from tgcview.widgets.styles import theme_of

if TYPE_CHECKING:
    from tgcview.sources.jvm.program import Program
    from tgcview.whatif.prediction import Prediction

_TICK_S = 0.25
_REDRAW_S = {False: 0.95, True: 0.45}
"""Drawing is most of what the viewer costs, so new data shows once a second, or twice from a live
JVM, which is itself polled. A key shows at once."""
_FLASH_S = 4.0


class Dashboard(App[None]):
    TITLE = "tgcview"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [*keys.BINDINGS]

    def __init__(
        self,
        session: Session,
        palette: themes.Palette,
        run_number: int | None = None,
        *,
        program: "Program | None" = None,
        keep_open: bool = False,
    ) -> None:
        """With `keep_open`, as for a recording, the session goes on while another JVM is looked at."""
        # Textual takes even an empty NO_COLOR as set, and only its ANSI mode then writes no colour at all.
        plain = bool(os.environ.get("NO_COLOR") or os.environ.pop("NO_COLOR", ""))
        super().__init__(ansi_color=plain or None)
        self.animation_level = "none"
        self.overview = Overview()
        self.written: list[Path] = []
        self.sessions = Sessions(session, keep_open or program is not None)
        self._program = program
        self._run_number = run_number
        self._redraw_at = self._flash_until = self._eager_until = 0.0
        self._turn_to(session)
        self._palettes = [] if plain else themes.all_with(palette)
        for each in self._palettes:
            self.register_theme(theme_of(each))
        self.theme = "ansi-dark" if plain else palette.name

    def _turn_to(self, session: Session) -> None:
        self.session = session
        self.view = View(Snapshot(session.status))
        self._controls, self._notices = Controls(session), Notices()
        self._port = Viewport()
        self._seen: object = None

    def get_default_screen(self) -> Screen[None]:
        return self.overview

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {f"role-{name}": "ansi_default" for name in themes.COLORS}

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in keys.BINDINGS:
            key = self.get_key_display(replace(binding, key=binding.key.partition(",")[0]))
            yield SystemCommand(binding.description, f"key {key}", partial(self.run_action, binding.action))
        for pane in OVERVIEW:
            yield SystemCommand(
                f"Open pane: {pane.of(self.view.snapshot).title}",
                "with its detail",
                partial(self._open_pane, pane),
            )
        for palette in self._palettes:
            yield SystemCommand(
                f"Theme: {palette.name}", "change the colours", partial(setattr, self, "theme", palette.name)
            )

    def on_mount(self) -> None:
        self._eager_until = time.monotonic() + 3
        self.set_interval(_TICK_S, self._tick)
        if not self.is_headless:
            # Leave by the usual way, which gives the terminal back in order.
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(
                    number, partial(self.exit, return_code=128 + number)
                )
        self.screen_change_signal.subscribe(self, lambda _: self._show())
        # On a machine with few cores, a source that starts first delays the first frame.
        self.call_after_refresh(self.session.start)

    def _tick(self) -> None:
        if not self.is_running:  # The timer outlasts the screens as the app closes.
            return
        now, status = time.monotonic(), self.session.status
        if self.view.flash and now > self._flash_until:
            self._show(flash=None)
        if self.view.notices and self.view.notices != (
            notices := self._notices.shown(self.view.snapshot, now)
        ):
            self._show(notices=notices)
        if self.view.frozen:
            if status != self.view.snapshot.status:
                self._show(snapshot=replace(self.view.snapshot, status=status))
        elif (self.session.batches, status) != self._seen and (
            now >= self._redraw_at or now < self._eager_until
        ):
            self._look()

    def _look(self) -> None:
        self._seen = (self.session.batches, self.session.status)
        snapshot = self.session.snapshot(self._port.run, self._port.shown)
        loading = snapshot.status.progress is not None
        if self._run_number and snapshot.runs and not loading:
            number, self._run_number = self._run_number, None
            if number > len(snapshot.runs):
                self._flash(f"There is no run {number}: the input has {len(snapshot.runs)}.", "critical")
            else:
                self._port = replace(self._port, run=snapshot.runs[number - 1].key)
                snapshot = self.session.snapshot(self._port.run, self._port.shown)
        self._redraw_at = time.monotonic() + (0.4 if loading else _REDRAW_S[snapshot.status.kind == "jvm"])
        self._controls.saw(snapshot)
        self._show(
            snapshot=snapshot,
            notices=self._notices.shown(snapshot, time.monotonic()),
            traceable=self.session.source.traceable,
            keys=(("o", "output"),) * bool(self._program) + self._controls.keys(),
        )

    def _show(self, **changes: Any) -> None:
        self.view = replace(self.view, **changes)
        if page := next((screen for screen in reversed(self.screen_stack) if isinstance(screen, Page)), None):
            page.show(self.view)

    def _flash(self, text: str, role: Role = "strong") -> None:
        self._flash_until = time.monotonic() + _FLASH_S * (2 if role == "critical" else 1)
        self._eager_until = time.monotonic() + 1
        self._show(flash=[(safe(text), role)])

    def _open(self, page: Page) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.push_screen(page)

    def _open_pane(self, pane: Pane) -> None:
        self.overview.choose(pane)
        self._open(Zoom(self.view, pane, self.overview.choose))

    def _answer(self, command: Callable[[], str | None]) -> None:
        try:
            if words := command():
                self._flash(words)
        except TgcviewError as error:
            self._flash(str(error), "warning")
        self._show(hidden=self._controls.hidden)

    def action_trace(self, key: str) -> None:
        self._switch(options_for_key(key))

    def _switch(self, names: Sequence[str]) -> None:
        self._answer(partial(self._controls.switch, names, self.view.snapshot))

    def action_collect(self) -> None:
        if Can.COLLECT in self.session.source.can:
            self._answer(self._controls.collect)
        else:
            self.action_act("collect")

    def action_speed(self, step: int) -> None:
        self._answer(partial(self._controls.change_speed, step))

    def action_actions(self) -> None:
        if actions := self.session.source.actions:
            self._open(Actions(self.view, actions, self.action_act))
        else:
            self._answer(self._controls.refuse_actions)

    def action_act(self, name: str) -> None:
        def ask() -> None:
            action = self._controls.action(name)
            self.push_screen(Confirm(f"{action.title}?", action.cost, "go ahead", partial(self._act, action)))

        self._answer(ask)

    def _act(self, action: Action) -> None:
        if self.view.frozen:
            self.action_freeze()
        self._answer(partial(self._controls.act, action))
        if action.name == "memory" and self.screen is self.overview:
            self.overview.choose(memory.PANE)
        elif action.name == "histogram" and not isinstance(self.screen, Explorer):
            self.action_explorer()

    def action_dismiss_notices(self) -> None:
        self._notices.dismiss()
        self._show(notices=())

    def action_jvms(self) -> None:
        from tgcview.sources.jvm.listing import listing

        self._open(Jvms(self.view, listing, lambda pid: self._answer(partial(self._watch, pid))))

    def _watch(self, pid: int) -> str:
        if (session := self.sessions.of_jvm(pid)) is not self.session:
            self._turn_to(session)
            self._look()
        return f"Watching {session.source.name}"

    def action_output(self) -> None:
        if self._program:
            self._open(Output(self.view, self._program.lines))
        else:
            self._flash("Only a program started with tgcview run has its output here.", "warning")

    async def action_quit(self) -> None:
        if not (self._program and self._program.running):
            self.exit()
        elif not isinstance(self.screen, Confirm):
            self.push_screen(Confirm("Quit, and end the program?", self._program.ending, "end it", self.exit))

    def action_freeze(self) -> None:
        frozen, extent = not self.view.frozen, self.view.snapshot.extent
        self._port = replace(self._port, frozen_at=extent[1] if frozen and extent else None)
        self._show(frozen=frozen)
        if not frozen:
            self._look()

    def action_zoom(self, factor: float) -> None:
        self._move(self._port.zoomed(self.view.snapshot, factor))

    def action_pan(self, direction: int) -> None:
        if self._port.window.length_s is None:
            self._flash("The whole run is in view. Zoom in with + to move through it.")
        else:
            self._move(self._port.panned(self.view.snapshot, direction))

    def action_whole(self) -> None:
        self._move(replace(self._port, window=Window()))

    def _move(self, port: Viewport) -> None:
        self._port = port
        self._look()

    def action_options(self) -> None:
        self._open(Options(self.view, self._switch))

    def action_collections(self) -> None:
        self._open(Collections(self.view, self.session))

    def action_explorer(self) -> None:
        source = self.session.source
        self._open(Explorer(self.view, source.walk_heap if Can.WALK_HEAP in source.can else None))

    def action_findings(self) -> None:
        self._open(Findings(self.view, self._go_to))

    def _go_to(self, finding: Finding) -> None:
        self.pop_screen()
        self._turn_to_run_of(finding)
        self._move(self._port.around(self.view.snapshot, finding))

    def _turn_to_run_of(self, finding: Finding) -> None:
        if (key := self.view.snapshot.runs[finding.run].key) != self.view.snapshot.run:
            self._move(Viewport(key))

    def action_whatif(self) -> None:
        if earlier := self.sessions.back():
            self._turn_to(earlier)
            self._look()
        else:
            self._answer(partial(self._try, self.screen.advised if isinstance(self.screen, Findings) else ()))

    def _try(self, options: Sequence[str]) -> None:
        from tgcview.panels.screens.whatif import WhatIf
        from tgcview.whatif.desk import Desk, replica_source

        def watch(prediction: "Prediction") -> None:
            self.pop_screen()
            self._turn_to(self.sessions.beside(replica_source(prediction.workload, prediction.settings)))
            self._look()
            self._flash("The calibrated workload, on the simulated VM. Key w goes back.")

        if isinstance(self.screen, Findings) and (finding := self.screen.chosen):
            self._turn_to_run_of(finding)
        desk = Desk(self.session, self.view.snapshot)
        self._open(WhatIf(self.view, options, desk.predict, watch, desk.close))

    def action_pane(self, key: str) -> None:
        self._open(Zoom(self.view, keys.PANES[key]))

    def action_about(self) -> None:
        self._open(Zoom(self.view, about.PANE))

    def action_runs(self) -> None:
        self._open(Runs(self.view, lambda key: self._move(Viewport(key))))

    def action_help(self) -> None:
        if isinstance(self.screen, Page):
            self.push_screen(Help(self.view, self.screen.topic))

    def action_next_theme(self) -> None:
        if names := [palette.name for palette in self._palettes]:
            self.theme = names[(names.index(self.theme) + 1) % len(names)]
        self._flash(f"Theme: {self.theme}" if names else "NO_COLOR is set, so there are no themes.")

    def action_export(self) -> None:
        try:
            self._export(reports.fresh_path())
        except TgcviewError as error:
            self._flash(f"× {error} Press E to choose another place.", "critical")

    def action_export_as(self) -> None:
        from tgcview.panels.screens.export import Export

        self.push_screen(Export(reports.fresh_path(), self._export))

    def _export(self, path: Path) -> None:
        reports.write(self.view.snapshot, path, self.session)
        self.written.append(path)
        self._flash(f"Wrote {path}", "good")
