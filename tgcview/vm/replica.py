"""The simulated VM running a workload calibrated from a log, for `whatif --watch`."""

from collections.abc import Sequence

from tgcview.vm import costs
from tgcview.vm.machine import SimulatedVM
from tgcview.vm.threads import ThreadSpec
from tgcview.vm.workloads.calibrated import Application
from tgcview.vm_protocol.calibration import Replica
from tgcview.vm_protocol.replica import arguments


class ReplicaVM(SimulatedVM):
    def __init__(self, replica: Replica, *, wall_clock: bool) -> None:
        self._replica = replica
        super().__init__("steady", arguments(replica), wall_clock=wall_clock)

    @property
    def finished(self) -> bool:
        """It has allocated as much as the log did."""
        return self._scheduler.ended

    def run(self, seconds: float) -> None:
        with costs.scaled_by(self._application.factors):
            super().run(seconds)

    def collect(self) -> None:
        with costs.scaled_by(self._application.factors):
            super().collect()

    def _threads(self) -> Sequence[ThreadSpec]:
        self._application = Application(self._replica, self._collector, smooth=True)
        return [self._application.spec]

    def _title(self) -> str:
        return "calibrated" + (f", at 1:{self._replica.scale}" if self._replica.scale > 1 else "")
