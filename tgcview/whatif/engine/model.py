"""The workload calibrated from one log, and its cached outcomes under any settings."""

from functools import cache

from msgspec.structs import replace

from tgcview.vm_protocol.calibration import LifetimeBias, Observed, Outcome, Settings, Workload
from tgcview.vm_protocol.replica import replica
from tgcview.whatif.engine.replica_run import ReplicaRun
from tgcview.whatif.engine.workload import Calibration


class CalibratedModel:
    def __init__(self, observed: Observed, own: Settings) -> None:
        self._calibration, self._outcome = Calibration(observed), cache(self._simulated)
        self._pace = 1.0
        if not own.fixed_nursery:
            self._match_pace(own, len(observed.scavenges.position))

    def workload(self, bias: LifetimeBias = "even") -> Workload:
        return self._paced(bias, self._pace)

    def outcome(self, settings: Settings, bias: LifetimeBias = "even") -> Outcome:
        return self._outcome(settings, bias, self._pace)

    def _match_pace(self, own: Settings, scavenges: int) -> None:
        """Adjust the pace to match the log's scavenges: a real nursery grows on outliers, which the model lacks."""
        first = self.outcome(own)
        if first.out_of_memory or abs(first.scavenges - scavenges) <= 0.1 * scavenges:
            return
        pace = min(3, max(1 / 3, scavenges / max(1, first.scavenges)))
        paced = self._outcome(own, "even", pace)
        if abs(paced.scavenges - scavenges) < 0.7 * abs(first.scavenges - scavenges):
            self._pace = pace

    def _paced(self, bias: LifetimeBias, pace: float) -> Workload:
        workload = self._calibration.workload(bias)
        return replace(
            workload, stages=tuple(replace(each, busy_ms=pace * each.busy_ms) for each in workload.stages)
        )

    def _simulated(self, settings: Settings, bias: LifetimeBias, pace: float) -> Outcome:
        return ReplicaRun(replica(self._paced(bias, pace), settings, rough=bias != "even")).run()
