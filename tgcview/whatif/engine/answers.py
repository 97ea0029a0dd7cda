"""Answers what-if questions about one log."""

from functools import cache

from msgspec.structs import replace

from tgcview.vm_protocol.calibration import Leaning, Observed, Outcome, Settings, Workload
from tgcview.vm_protocol.replica import replica
from tgcview.whatif.engine.trial import Trial
from tgcview.whatif.engine.workload import Calibration


class Answers:
    def __init__(self, observed: Observed, own: Settings) -> None:
        self._calibration, self._outcome = Calibration(observed), cache(self._simulated)
        self._pace = 1.0
        if not own.fixed_nursery:
            self._match_pace(own, len(observed.scavenges.position))

    def workload(self, leaning: Leaning = "even") -> Workload:
        return self._paced(leaning, self._pace)

    def outcome(self, settings: Settings, leaning: Leaning = "even") -> Outcome:
        return self._outcome(settings, leaning, self._pace)

    def _match_pace(self, own: Settings, scavenges: int) -> None:
        """A real nursery grows on single slow scavenges. The model has none, so its application hurries instead."""
        first = self.outcome(own)
        if first.out_of_memory or abs(first.scavenges - scavenges) <= 0.1 * scavenges:
            return
        pace = min(3, max(1 / 3, scavenges / max(1, first.scavenges)))
        if abs(self._outcome(own, "even", pace).scavenges - scavenges) < 0.7 * abs(
            first.scavenges - scavenges
        ):
            self._pace = pace

    def _paced(self, leaning: Leaning, pace: float) -> Workload:
        workload = self._calibration.workload(leaning)
        return replace(
            workload, stages=tuple(replace(each, busy_ms=pace * each.busy_ms) for each in workload.stages)
        )

    def _simulated(self, settings: Settings, leaning: Leaning, pace: float) -> Outcome:
        return Trial(replica(self._paced(leaning, pace), settings, rough=leaning != "even")).run()
