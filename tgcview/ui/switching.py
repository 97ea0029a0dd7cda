"""The keys that change the source: another JVM, a heap dump, or a what-if replica."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from tgcview.errors import TgcviewError
from tgcview.sources.jvm import require_linux
from tgcview.ui.navigation import Navigation
from tgcview.ui.screens.findings import Findings
from tgcview.ui.screens.live import Jvms
from tgcview.ui.screens.notices import offered_dump

if TYPE_CHECKING:
    from tgcview.whatif.prediction import Prediction


class Switching(Navigation):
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
