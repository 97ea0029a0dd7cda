"""Key d: a diagnosis of the dashboard's session, with its questions and its progress."""

from functools import partial

from textual.timer import Timer

from tgcview.analysis.finding import Finding
from tgcview.diagnose.consent import Consent
from tgcview.diagnose.diagnosis import Diagnosis, offers_for
from tgcview.diagnose.progress import activity_line, progress_line
from tgcview.errors import TgcviewError
from tgcview.events.diagnosis import Diagnosed
from tgcview.panels.findings import verdict
from tgcview.session.session import Session
from tgcview.ui.requesting import Requesting
from tgcview.ui.screens.confirm import Confirm
from tgcview.ui.screens.findings import Findings

WHOLE_S = 15.0
"""Less than the command's, as the dashboard has been watching already."""
ONE_FINDING_S = 8.0
_STEP_S = 0.25


class Diagnosing(Requesting):
    _diagnosis: Diagnosis | None = None
    _stepper: Timer
    _showed_activity = False

    def action_diagnose(self) -> None:
        finding = self.screen.chosen if isinstance(self.screen, Findings) else None
        self._run_command(partial(self._diagnose, finding))

    def _tick(self) -> None:
        """Also shows the progress of a probe that was asked for by its key."""
        activity = self.session.source.activity() if self.is_running and not self._diagnosis else None
        if activity:
            self._flash_line(activity_line(activity, self.size.width - 2))
        elif self._showed_activity:
            self._show(flash=None)
        self._showed_activity = bool(activity)
        super()._tick()

    def _diagnose(self, finding: Finding | None) -> None:
        if self._diagnosis:
            self._diagnosis.stop("It was stopped.")
            return
        status = self.session.status
        if not status.traits.live:
            raise TgcviewError(
                "Only a running VM can be diagnosed. Press f for the findings, or p to pick a JVM."
            )
        self._controls.require_running()
        offers = offers_for(self.session, finding.id if finding else None)
        if not offers:
            raise TgcviewError(
                "No probe can name this finding's culprit. On the overview, d takes them all."
                if finding
                else "This VM has no probes."
            )
        if all(offer.obstacle for offer in offers):
            raise TgcviewError(f"{offers[0].obstacle}")
        compares = any(offer.use and len(offer.use.when) > 1 for offer in offers)
        duration_s = WHOLE_S if not finding else ONE_FINDING_S if compares else 0
        begin = partial(self._begin, duration_s, finding)
        if costs := [
            f"{each.title}: {each.cost}" for each in offers if each.level == "light" and not each.obstacle
        ]:
            question = f"{'Probe for its culprit' if finding else 'Diagnose'} for {duration_s:g} s?"
            plan = "It takes these probes a few times, and asks before any that costs more."
            self.push_screen(Confirm(question, "\n".join([plan, *costs]), "go ahead", begin))
        else:
            begin()

    def _begin(self, duration_s: float, finding: Finding | None) -> None:
        self._diagnosis = Diagnosis(self.session, duration_s, Consent(), finding.id if finding else None)
        self._stepper = self.set_interval(
            _STEP_S, step := partial(self._step, self._diagnosis, self.session, finding)
        )
        step()

    def _step(self, diagnosis: Diagnosis, session: Session, finding: Finding | None) -> None:
        if not self.is_running:
            return
        if session is not self.session:
            diagnosis.stop("Another VM was chosen.")
        diagnosis.step()
        if diagnosis.result:
            self._stepper.stop()
            self._diagnosis = None
            if session is self.session:
                self._diagnosed(diagnosis.result, finding)
                self._flash(f"Diagnosed. {verdict(self.view.snapshot)}")
            return
        if (offer := diagnosis.question) and not isinstance(self.screen, Confirm):
            adds = f"This would add {offer.use.adds}.\n" if offer.use else ""
            yes, no = partial(diagnosis.answer, True), partial(diagnosis.answer, False)
            self.push_screen(Confirm(f"{offer.title}?", adds + offer.cost, "go ahead", yes, no))
        if (line := progress_line(diagnosis, self.size.width - 2, "d stops it")) != self.view.flash:
            self._flash_line(line)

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
