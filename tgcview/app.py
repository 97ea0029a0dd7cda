"""The Textual app: what each key does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import SystemCommand
from textual.binding import BindingType
from textual.screen import Screen

from tgcview import reports
from tgcview.analysis.finding import Finding
from tgcview.analysis.snapshot import Window
from tgcview.errors import TgcviewError, UnwritableError
from tgcview.events.commands import Can, ProbeOffer
from tgcview.events.diagnosis import Diagnosed
from tgcview.events.options import options_for_key
from tgcview.panels import table
from tgcview.panels.pane import Pane
from tgcview.sources.jvm import require_linux
from tgcview.sources.jvm.probes import PROBES
from tgcview.ui import keys
from tgcview.ui.diagnosing import Diagnosing
from tgcview.ui.screens.base import Page
from tgcview.ui.screens.collections import Collections
from tgcview.ui.screens.confirm import Confirm
from tgcview.ui.screens.explorer import Explorer
from tgcview.ui.screens.findings import Findings
from tgcview.ui.screens.help import Help
from tgcview.ui.screens.live import Jvms, Output, Probes
from tgcview.ui.screens.notices import offered_dump
from tgcview.ui.screens.pickers import Options, Runs
from tgcview.ui.screens.viewport import Viewport
from tgcview.ui.screens.zoom import Zoom

if TYPE_CHECKING:
    from tgcview.whatif.prediction import Prediction


class Dashboard(Diagnosing):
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

    def _open(self, page: Page) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.push_screen(page)

    def _open_pane(self, pane: Pane) -> None:
        self.overview.choose(pane)
        self._open(Zoom(self.view, pane, self.overview.step))

    def _run_command(self, command: Callable[[], str | None]) -> None:
        try:
            if words := command():
                self._flash(words)
        except TgcviewError as error:
            self._flash(str(error), "warning")
        self._show(hidden=self._controls.hidden)

    def action_trace(self, key: str) -> None:
        self._switch_trace(options_for_key(key))

    def _switch_trace(self, names: Sequence[str]) -> None:
        self._run_command(partial(self._controls.switch, names, self.view.snapshot))

    def action_speed(self, step: int) -> None:
        self._run_command(partial(self._controls.change_speed, step))

    def action_diagnose(self) -> None:
        finding = self.screen.chosen if isinstance(self.screen, Findings) else None
        self._run_command(partial(self._diagnose, finding))

    def _diagnosed(self, result: Diagnosed, finding: Finding | None) -> None:
        """Shows the answer, unless the user has gone on to something else."""
        if self.view.frozen:
            self.action_freeze()
        self._refresh_snapshot()
        if self.screen is self.overview:
            self.action_findings()
        elif finding and isinstance(self.screen, Findings):
            same = (each for each in self.view.snapshot.findings if each.id == finding.id)
            # Without a culprit, the answer is what the probe's own pane shows.
            if (taken := [probe.name for probe in result.probes if probe.taken]) and not next(
                same, finding
            ).culprits:
                self._reveal_answer(taken[-1])

    def action_probes(self) -> None:
        if offers := self.session.status.commands.probes:
            self._open(Probes(self.view, offers, self.action_probe))
        else:
            self._run_command(self._controls.refuse_probe)

    def action_probe(self, name: str) -> None:
        commands = self.session.status.commands
        if name == "collect" and Can.COLLECT in commands.can:
            self._run_command(self._controls.collect)
        elif (offer := commands.probe(name)) and offer.is_on:
            self._run_command(partial(self._controls.probe, offer))
        elif offer:
            # That list has the cost for the JVM as it is now.
            offer = next(
                (each for each in self.session.source.diagnostic_probes() if each.name == name), offer
            )
            cost = f"{offer.cost} {offer.by_key}".strip()
            self.push_screen(Confirm(f"{offer.title}?", cost, "go ahead", partial(self._probe, offer)))
        else:
            self._run_command(self._controls.refuse_probe)

    def _probe(self, offer: ProbeOffer) -> None:
        if self.view.frozen:
            self.action_freeze()
        self._run_command(partial(self._controls.probe, offer))
        self._reveal_answer(offer.name)

    def _reveal_answer(self, probe: str) -> None:
        if name := next(row.pane for row in PROBES if row.name == probe):
            self._reveal(table.named(name))

    def on_zoom_probe_due(self, message: Zoom.ProbeDue) -> None:
        self.session.source.probe(message.offer.name)

    def _reveal(self, pane: Pane) -> None:
        if pane in table.BY_KEY:
            self.action_pane(pane.name)
        elif table.PANES[pane] == "profile":
            self.action_profile()
        elif pane.probe:
            self._open_pane(pane)
        elif pane in table.OVERVIEW:
            self.overview.choose(pane)
        elif not isinstance(self.screen, Explorer):
            self.action_explorer()

    def action_dismiss_notices(self) -> None:
        self._notices.dismiss()
        self._show(notices=())

    def action_jvms(self) -> None:
        self._run_command(self._open_jvms)

    def _open_jvms(self) -> None:
        require_linux()
        from tgcview.sources.jvm.listing import JvmLister

        self._open(Jvms(self.view, JvmLister(), lambda pid: self._run_command(partial(self._watch, pid))))

    def _watch(self, pid: int) -> str:
        if (session := self.sessions.of_jvm(pid)) is not self.session:
            self._switch_to(session)
            self._refresh_snapshot()
        return f"Watching {session.source.name}"

    def action_open_dump(self) -> None:
        if earlier := self.sessions.end_temporary():
            while len(self.screen_stack) > 1:
                self.pop_screen()
            self._switch_to(earlier)
            self._refresh_snapshot()
        else:
            self._run_command(self._open_dump)

    def _open_dump(self) -> str:
        from tgcview.sources.files.source import FileSource

        if not (path := offered_dump(self.view.snapshot)):
            raise TgcviewError("No OutOfMemoryError has left a heap dump here. On a live JVM, W takes one.")
        self._switch_to(self.sessions.start_temporary(FileSource([path])))
        self._refresh_snapshot()
        self.action_explorer()
        return f"Opening {path.name}. U goes back."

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
        self._viewport = replace(self._viewport, frozen_at=extent[1] if frozen and extent else None)
        self._show(frozen=frozen)
        if not frozen:
            self._refresh_snapshot()

    def action_zoom(self, factor: float) -> None:
        self._move(self._viewport.zoomed(self.view.snapshot, factor))

    def action_pan(self, direction: int) -> None:
        if self._viewport.window.length_s is None:
            self._flash("The whole run is in view. Zoom in with + to move through it.")
        else:
            self._move(self._viewport.panned(self.view.snapshot, direction))

    def action_whole(self) -> None:
        self._move(replace(self._viewport, window=Window()))

    def _move(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self._refresh_snapshot()

    def action_options(self) -> None:
        self._open(Options(self.view, self._switch_trace))

    def action_collections(self) -> None:
        self._open(Collections(self.view, self.session))

    def action_explorer(self) -> None:
        source = self.session.source
        self._open(Explorer(self.view, source.walk_heap if Can.WALK_HEAP in source.commands.can else None))

    def action_profile(self) -> None:
        from tgcview.ui.screens.profile import ProfileScreen

        if not isinstance(self.screen, ProfileScreen):
            self._open(ProfileScreen(self.view))

    def action_findings(self) -> None:
        self._open(Findings(self.view, self._go_to))

    def _go_to(self, finding: Finding) -> None:
        self.pop_screen()
        self._show_run_of(finding)
        self._move(self._viewport.around(self.view.snapshot, finding))

    def _show_run_of(self, finding: Finding) -> None:
        if (key := self.view.snapshot.runs[finding.run].key) != self.view.snapshot.run:
            self._move(Viewport(key))

    def action_whatif(self) -> None:
        if earlier := self.sessions.end_temporary():
            self._switch_to(earlier)
            self._refresh_snapshot()
        else:
            self._run_command(
                partial(self._open_whatif, self.screen.advised if isinstance(self.screen, Findings) else ())
            )

    def _open_whatif(self, options: Sequence[str]) -> None:
        from tgcview.ui.screens.whatif import WhatIf
        from tgcview.whatif.session import WhatIfSession, replica_source

        def watch(prediction: "Prediction") -> None:
            self.pop_screen()
            self._switch_to(
                self.sessions.start_temporary(replica_source(prediction.workload, prediction.settings))
            )
            self._refresh_snapshot()
            self._flash("The calibrated workload, on the simulated VM. Key w goes back.")

        if isinstance(self.screen, Findings) and (finding := self.screen.chosen):
            self._show_run_of(finding)
        whatif = WhatIfSession(self.session, self.view.snapshot)
        self._open(WhatIf(self.view, options, whatif.predict, watch, whatif.close))

    def action_pane(self, name: str) -> None:
        self._open(Zoom(self.view, table.named(name)))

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
        except UnwritableError as error:
            # Without the name, the remedy fits 80 columns.
            self._flash(f"× Cannot write here: {error.cause} Press E to choose another place.", "critical")
        except TgcviewError as error:
            self._flash(f"× {error}", "critical")

    def action_export_as(self) -> None:
        # Late, as it loads every format, which the first frame does not need.
        from tgcview.sources.files.overwriting import check_output
        from tgcview.ui.screens.export import Export

        self.push_screen(Export(reports.fresh_path(), check_output, self._export))

    def _export(self, path: Path) -> None:
        reports.write(self.view.snapshot, path, self.session)
        self.written.append(path)
        self._flash(f"Wrote {path}", "good")
