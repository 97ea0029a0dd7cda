"""Keeps the screen up to date with a session, on one timer."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.screen import Screen

from tgcview.analysis.snapshot import Snapshot
from tgcview.errors import TgcviewError
from tgcview.session.session import Session
from tgcview.session.switcher import SessionSwitcher
from tgcview.ui import nearby_jvms, themes
from tgcview.ui.controls import Controls
from tgcview.ui.screens.base import Page
from tgcview.ui.screens.chrome import View
from tgcview.ui.screens.notices import Notices, offered_dump
from tgcview.ui.screens.overview import Overview
from tgcview.ui.screens.viewport import Viewport
from tgcview.widgets.blocks import Role
from tgcview.widgets.line import Line, safe
from tgcview.widgets.palette import COLORS, Palette
from tgcview.widgets.styles import theme_of

if TYPE_CHECKING:
    from tgcview.sources.jvm.program import Program

_TICK_S = 0.25
_REDRAW_S = {False: 0.9, True: 0.625}
"""Drawing is most of what the viewer costs, so new data shows at every fourth tick, or every third from
a live JVM, which is itself polled. A key shows at once."""
_FLASH_S = 4.0


class Viewer(App[None]):
    _progress_from = 0.0

    def __init__(
        self,
        session: Session,
        palette: Palette,
        run_number: int | None = None,
        *,
        program: "Program | None" = None,
        keep_open: bool = False,
        mention_jvms: bool = False,
    ) -> None:
        """With `keep_open`, as for a recording, the session goes on while another JVM is looked at."""
        # Textual takes even an empty NO_COLOR as set, and only its ANSI mode then writes no colour at all.
        plain = bool(os.environ.get("NO_COLOR") or os.environ.pop("NO_COLOR", ""))
        super().__init__(ansi_color=plain or None)
        self.animation_level = "none"
        self.overview = Overview()
        self.written: list[Path] = []
        self.sessions = SessionSwitcher(session, keep_open or program is not None)
        self._program = program
        self._run_number, self._mention_jvms = run_number, mention_jvms
        self._redraw_at = self._flash_until = self._redraw_every_tick_until = 0.0
        self._switch_to(session)
        self._palettes = [] if plain else themes.all_with(palette)
        for each in self._palettes:
            self.register_theme(theme_of(each))
        self.theme = "ansi-dark" if plain else palette.name

    def _switch_to(self, session: Session) -> None:
        self.session = session
        self.view = View(Snapshot(session.status))
        self._controls, self._notices = Controls(session), Notices()
        self._viewport = Viewport()
        self._drawn_state: object = None

    def get_default_screen(self) -> Screen[None]:
        return self.overview

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {f"role-{name}": "ansi_default" for name in COLORS}

    def on_mount(self) -> None:
        self._redraw_every_tick_until = time.monotonic() + 3
        self.set_interval(_TICK_S, self._tick)
        if not self.is_headless:
            # Exit through Textual, which restores the terminal.
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(
                    number, partial(self.exit, return_code=128 + number)
                )
        self.screen_change_signal.subscribe(self, lambda _: self._show())
        # On a machine with few cores, a source that starts first delays the first frame.
        self.call_after_refresh(self.session.start)
        if self._mention_jvms:
            self.call_after_refresh(self.run_worker, self._look_for_jvms)

    async def _look_for_jvms(self) -> None:
        notices = self._notices
        if words := await asyncio.to_thread(nearby_jvms.mention):
            notices.add(words, time.monotonic())
            self._show(notices=self._notices.shown(self.view.snapshot, time.monotonic()))

    def _tick(self) -> None:
        if not self.is_running:  # The timer still fires while the app closes its screens.
            return
        self.session.start()  # A key pressed before the first frame keeps that frame from coming.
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
        elif (self.session.batches, status) != self._drawn_state and (
            now >= self._redraw_at or now < self._redraw_every_tick_until
        ):
            self._refresh_snapshot()

    def _refresh_snapshot(self) -> None:
        self._drawn_state = (self.session.batches, self.session.status)
        snapshot = self.session.snapshot(self._viewport.run, self._viewport.shown)
        loading = snapshot.status.progress is not None
        if self._run_number and snapshot.runs and not loading:
            number, self._run_number = self._run_number, None
            if number > len(snapshot.runs):
                self._flash(f"There is no run {number}: the input has {len(snapshot.runs)}.", "critical")
            else:
                self._viewport = replace(self._viewport, run=snapshot.runs[number - 1].key)
                snapshot = self.session.snapshot(self._viewport.run, self._viewport.shown)
        self._redraw_at = time.monotonic() + (0.4 if loading else _REDRAW_S[snapshot.status.traits.attached])
        self._controls.note_snapshot(snapshot)
        self._show(
            snapshot=snapshot,
            notices=self._notices.shown(snapshot, time.monotonic()),
            keys=(("o", "output"),) * bool(self._program)
            + (("U", "open dump"),) * bool(offered_dump(snapshot))
            + self._controls.keys(),
        )

    def _show(self, **changes: Any) -> None:
        self.view = replace(self.view, **changes)
        if page := next((screen for screen in reversed(self.screen_stack) if isinstance(screen, Page)), None):
            page.show(self.view)

    def _run_command(self, command: Callable[[], str | None]) -> None:
        try:
            if words := command():
                self._flash(words)
        except TgcviewError as error:
            self._flash(str(error), "warning")
        self._show(hidden=self._controls.hidden)

    def _flash(self, text: str, role: Role = "strong") -> None:
        self._flash_until = time.monotonic() + _FLASH_S * (2 if role == "critical" else 1)
        self._redraw_every_tick_until = time.monotonic() + 1
        self._progress_from = time.monotonic() + _FLASH_S / 2
        self._show(flash=[(safe(text), role)])

    def _flash_line(self, line: Line) -> None:
        """For a line that is renewed, so it does not make the panes redraw sooner. It waits for a key's answer."""
        if time.monotonic() < self._progress_from:
            return
        self._flash_until = time.monotonic() + _FLASH_S
        self._show(flash=line)
