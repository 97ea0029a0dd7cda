"""The Textual app: the keys, one timer, and the state of the view."""

import asyncio
import os
import signal
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from tgcview import reports, themes
from tgcview.analysis import window as windows
from tgcview.analysis.snapshot import Snapshot, Window
from tgcview.errors import TgcviewError
from tgcview.events.options import OPTIONS, options_for_key
from tgcview.panels import about
from tgcview.panels.catalogue import OVERVIEW, TRACED
from tgcview.panels.pane import Pane, flag
from tgcview.panels.screens.base import Page
from tgcview.panels.screens.chrome import View
from tgcview.panels.screens.collections import Collections
from tgcview.panels.screens.help import Help
from tgcview.panels.screens.overview import Overview
from tgcview.panels.screens.pickers import Options, Runs
from tgcview.panels.screens.zoom import Zoom
from tgcview.session import Session
from tgcview.sources.base import Can
from tgcview.widgets.blocks import Role
from tgcview.widgets.line import safe
from tgcview.widgets.styles import theme_of

SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
_TICK_S = 0.25
_REDRAW_S = 0.95
"""Drawing is most of what the viewer costs, so new data shows once a second; a key shows at once."""
_FLASH_S = 4.0


class Dashboard(App[None]):
    TITLE = "tgcview"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(pane.key, f"trace('{pane.key}')", f"Turn tracing on or off: {pane.title}")
            for pane in TRACED
            if pane.key
        ),
        Binding("t", "options", "List the trace options"),
        Binding("c", "collections", "List the collections"),
        Binding("i", "about", "Show the VM, incidents and skipped input"),
        Binding("r", "runs", "Choose a run"),
        Binding("plus,equals_sign", "zoom(0.5)", "Zoom in on time"),
        Binding("minus,underscore", "zoom(2)", "Zoom out in time"),
        Binding("left", "pan(-1)", "Go earlier"),
        Binding("right", "pan(1)", "Go later"),
        Binding("0", "whole", "Show the whole run"),
        Binding("space", "freeze", "Freeze or unfreeze the view"),
        Binding("g", "collect", "Request a global collection"),
        Binding("greater_than_sign,full_stop", "speed(1)", "Simulate faster"),
        Binding("less_than_sign,comma", "speed(-1)", "Simulate slower"),
        Binding("e", "export", "Export an HTML report"),
        Binding("E", "export_as", "Export a report, choosing format and path"),
        Binding("T", "next_theme", "Next theme"),
        Binding("question_mark", "help", "Help"),
        Binding("q,ctrl+c", "quit", "Quit"),
    ]

    def __init__(self, session: Session, palette: themes.Palette, run_number: int | None = None) -> None:
        # Textual takes even an empty NO_COLOR as set, and only its ANSI mode then writes no colour at all.
        plain = bool(os.environ.get("NO_COLOR") or os.environ.pop("NO_COLOR", ""))
        super().__init__(ansi_color=plain or None)
        self.animation_level = "none"
        self.session = session
        self.overview = Overview()
        self.written: list[Path] = []
        can = session.source.can
        keys = (("g", "collect"),) * (Can.COLLECT in can) + (("< >", "speed"),) * (Can.SET_SPEED in can)
        self.view = View(Snapshot(session.status), traceable=session.source.traceable, keys=keys)
        self._run: int | None = None
        self._run_number = run_number
        self._window = Window()
        self._frozen_at: float | None = None
        self._asked: dict[str, bool] = {}
        self._seen: object = None
        self._redraw_at = self._flash_until = self._eager_until = 0.0
        self._palettes = [] if plain else themes.all_with(palette)
        for each in self._palettes:
            self.register_theme(theme_of(each))
        self.theme = "ansi-dark" if plain else palette.name

    def get_default_screen(self) -> Screen[None]:
        return self.overview

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {f"role-{name}": "ansi_default" for name in themes.COLORS}

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in self.BINDINGS:
            assert isinstance(binding, Binding)
            key = self.get_key_display(replace(binding, key=binding.key.partition(",")[0]))
            yield SystemCommand(binding.description, f"key {key}", partial(self.run_action, binding.action))
        for pane in OVERVIEW:
            yield SystemCommand(f"Open pane: {pane.title}", "with its detail", partial(self._open_pane, pane))
        for palette in self._palettes:
            yield SystemCommand(
                f"Theme: {palette.name}", "change the colours", partial(setattr, self, "theme", palette.name)
            )

    def on_mount(self) -> None:
        self._eager_until = time.monotonic() + 3
        self.set_interval(_TICK_S, self._tick)
        if not self.is_headless:
            # Leave by the usual way, which gives the terminal back in order.
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(
                    number, partial(self.exit, return_code=128 + number)
                )
        self.screen_change_signal.subscribe(self, lambda _: self._show())
        # On a machine with few cores, a source that starts first delays the first frame.
        self.call_after_refresh(self.session.start)

    def _tick(self) -> None:
        now, status = time.monotonic(), self.session.status
        if self.view.flash and now > self._flash_until:
            self._show(flash=None)
        if self.view.frozen:
            if status != self.view.snapshot.status:
                self._show(snapshot=replace(self.view.snapshot, status=status))
        elif (self.session.batches, status) != self._seen and (
            now >= self._redraw_at or now < self._eager_until
        ):
            self._look()

    def _look(self) -> None:
        self._seen = (self.session.batches, self.session.status)
        window = self._window._replace(end=self._window.end or self._frozen_at)
        snapshot = self.session.snapshot(self._run, window)
        loading = snapshot.status.progress is not None
        if self._run_number and snapshot.runs and not loading:
            number, self._run_number = self._run_number, None
            if number > len(snapshot.runs):
                self._flash(f"There is no run {number}: the input has {len(snapshot.runs)}.", "critical")
            else:
                self._run = snapshot.runs[number - 1].key
                snapshot = self.session.snapshot(self._run, window)
        self._redraw_at = time.monotonic() + (0.4 if loading else _REDRAW_S)
        self._asked = {
            name: on for name, on in self._asked.items() if on != (name in (snapshot.enabled or ()))
        }
        self._show(snapshot=snapshot)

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

    def _able(self, what: Can, otherwise: str) -> bool:
        if what not in self.session.source.can:
            self._flash(otherwise, "warning")
        elif self.session.status.state != "running":
            self._flash("The VM has stopped. Its data is still here, and e exports it.", "warning")
        else:
            return True
        return False

    def action_trace(self, key: str) -> None:
        self._switch(options_for_key(key))

    def _switch(self, names: Sequence[str]) -> None:
        if not self.view.traceable and (key := OPTIONS[names[0]].key):
            self._show(hidden=self.view.hidden ^ frozenset(options_for_key(key)))
        elif self.view.traceable and not self.view.traceable.issuperset(names):
            self._flash(f"This VM does not have {flag(*names)}.", "warning")
        elif self._able(Can.SET_TRACE, f"A log cannot be traced further. Start the JVM with {flag(*names)}."):
            enabled = self.view.snapshot.enabled
            on = not any(self._asked.get(name, enabled is None or name in enabled) for name in names)
            self._asked |= dict.fromkeys(names, on)
            self.session.source.set_trace(dict.fromkeys(names, on))
            self._flash(f"{flag(*names)} is {'on' if on else 'off'}")

    def action_collect(self) -> None:
        if self._able(Can.COLLECT, "A log cannot be asked for a collection."):
            self.session.source.collect()
            self._flash("Asked the VM for a global collection")

    def action_speed(self, step: int) -> None:
        if self._able(Can.SET_SPEED, "Only the simulated VM has a speed."):
            now = self.session.source.speed or SPEEDS[-1]
            speed = next((each for each in SPEEDS[::step] if (each - now) * step > 0), now)
            self.session.source.set_speed(speed)
            self._flash(f"Speed ×{speed:g}, or as near as this machine can manage")

    def action_freeze(self) -> None:
        frozen, extent = not self.view.frozen, self.view.snapshot.extent
        self._frozen_at = extent[1] if frozen and extent else None
        self._show(frozen=frozen)
        if not frozen:
            self._look()

    def action_zoom(self, factor: float) -> None:
        self._set_window(windows.zoomed(self._until_frozen(), self._window, factor))

    def action_pan(self, direction: int) -> None:
        if self._window.length_s is None:
            self._flash("The whole run is in view. Zoom in with + to move through it.")
        else:
            self._set_window(windows.panned(self._until_frozen(), self._window, direction))

    def action_whole(self) -> None:
        self._set_window(Window())

    def _until_frozen(self) -> Snapshot:
        """While the view is frozen, the run ends where it was then."""
        snapshot = self.view.snapshot
        return (
            replace(snapshot, extent=(snapshot.extent[0], self._frozen_at))
            if self._frozen_at and snapshot.extent
            else snapshot
        )

    def _set_window(self, window: Window) -> None:
        self._window = window
        self._look()

    def action_options(self) -> None:
        self._open(Options(self.view, self._switch))

    def action_collections(self) -> None:
        self._open(Collections(self.view, self.session))

    def action_about(self) -> None:
        self._open(Zoom(self.view, about.PANE))

    def action_runs(self) -> None:
        self._open(Runs(self.view, self._choose_run))

    def _choose_run(self, key: int) -> None:
        self._run, self._frozen_at = key, None
        self._set_window(Window())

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
        reports.write(self.view.snapshot, path)
        self.written.append(path)
        self._flash(f"Wrote {path}", "good")
