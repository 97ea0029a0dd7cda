# cython: auto_pickle=True
"""The time taken to stop the application's threads, and what they were stopped for."""

from tgcview.analysis.totals.sums import SumsByName
from tgcview.events.gc import Quanta, Safepoint


class SafepointTotals:
    def __init__(self) -> None:
        self.count = 0
        """Of those before a pause, as are the next three."""
        self.to_stop_ms: float = 0
        self.max_to_stop_ms: float = 0
        self.ms_by_last_thread = SumsByName()
        self.stopped_ms_by_operation = SumsByName()
        self.to_stop_ms_by_operation = SumsByName()
        self.not_for_gc_ms: float = 0

    def add(self, safepoint: Safepoint) -> None:
        ms = safepoint.time_to_stop_ms
        self.count += 1
        self.to_stop_ms += ms
        if ms > self.max_to_stop_ms:
            self.max_to_stop_ms = ms
        # With no thread to wait for, the VM names the one that asked.
        if safepoint.last_thread and safepoint.threads != 0:
            self.ms_by_last_thread.add(safepoint.last_thread, ms)
        if safepoint.stopped_ms is not None:
            self._add_operation(safepoint)

    def add_quanta(self, group: Quanta) -> None:
        if group.mean_time_to_stop_ms is not None:
            self.count += group.count
            self.to_stop_ms += group.count * group.mean_time_to_stop_ms
            self.max_to_stop_ms = max(self.max_to_stop_ms, group.max_time_to_stop_ms or 0)

    def add_without_pause(self, safepoint: Safepoint) -> None:
        self._add_operation(safepoint)
        if not safepoint.for_collector:
            self.not_for_gc_ms += safepoint.stopped_ms or 0

    def _add_operation(self, safepoint: Safepoint) -> None:
        operation = safepoint.operation or "not given"
        self.stopped_ms_by_operation.add(operation, safepoint.stopped_ms or 0)
        self.to_stop_ms_by_operation.add(operation, safepoint.time_to_stop_ms)
