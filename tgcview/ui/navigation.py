"""The keys that open a screen, or move through time."""

from dataclasses import replace

from tgcview.analysis.finding import Finding
from tgcview.analysis.snapshot import Window
from tgcview.events.commands import Can
from tgcview.panels import table
from tgcview.panels.pane import Pane
from tgcview.ui.screens.base import Page
from tgcview.ui.screens.collections import Collections
from tgcview.ui.screens.explorer import Explorer
from tgcview.ui.screens.findings import Findings
from tgcview.ui.screens.help import Help
from tgcview.ui.screens.live import Output
from tgcview.ui.screens.pickers import Runs
from tgcview.ui.screens.viewport import Viewport
from tgcview.ui.screens.zoom import Zoom
from tgcview.ui.viewer import Viewer


class Navigation(Viewer):
    def _open(self, page: Page) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.push_screen(page)

    def _open_pane(self, pane: Pane) -> None:
        self.overview.choose(pane)
        self._open(Zoom(self.view, pane, self.overview.step))

    def action_pane(self, name: str) -> None:
        self._open(Zoom(self.view, table.named(name)))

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

    def action_runs(self) -> None:
        self._open(Runs(self.view, lambda key: self._move(Viewport(key))))

    def action_output(self) -> None:
        if self._program:
            self._open(Output(self.view, self._program.lines))
        else:
            self._flash("Only a program started with tgcview run has its output here.", "warning")

    def action_help(self) -> None:
        if isinstance(self.screen, Page):
            self.push_screen(Help(self.view, self.screen.topic))

    def action_dismiss_notices(self) -> None:
        self._notices.dismiss()
        self._show(notices=())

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
