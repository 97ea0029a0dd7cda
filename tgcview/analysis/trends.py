"""Series besides live data that a rule checks for a steady rise."""

import math

from tgcview.analysis.trend import BoundedSeries
from tgcview.events.counters import CounterSample
from tgcview.events.gc import Heap

_MAX_STEPS = 8


class Trends:
    def __init__(self) -> None:
        self.metaspace = BoundedSeries(lowest=True, most=64)
        self.metaspace_committed_bytes = 0
        """The most that was seen."""
        self.committed_bytes = 0
        """The most that the heap took."""
        self.young_sizes: set[int] = set()
        """A few of those that the young generation had."""
        self.finalizers = BoundedSeries(lowest=True, most=64)
        """Objects that wait for their finalize()."""
        self.ordinary_pause_ms = BoundedSeries(lowest=True, most=64)
        """The shortest young pause in each slice of time, which no outlier moves."""
        self.zgc_old = BoundedSeries(lowest=True, most=64)
        """Generational ZGC's counters do not give the heap after a cycle, but its old generation is close to that."""
        self.humongous_steps: set[int] = set()
        """A few of the amounts by which G1's humongous regions grew between two pauses."""
        self._humongous_step = 0
        self._humongous_left = 0

    @property
    def humongous_object_bytes(self) -> int | None:
        """The regions that one object takes, where every amount is a multiple of the same size."""
        return self._humongous_step if len(self.humongous_steps) >= 3 else None

    def add_heap(self, at: float, before: Heap | None, after: Heap) -> None:
        if after.metaspace_bytes is not None:
            self.metaspace.add(at, after.metaspace_bytes)
            if (after.metaspace_committed_bytes or 0) > self.metaspace_committed_bytes:
                self.metaspace_committed_bytes = after.metaspace_committed_bytes or 0
        if after.total_bytes > self.committed_bytes:
            self.committed_bytes = after.total_bytes
        if len(self.young_sizes) < _MAX_STEPS and after.nursery_total_bytes:
            self.young_sizes.add(after.nursery_total_bytes)
        # OpenJ9 logs the queue only while it is not empty.
        if after.pending_finalizers or self.finalizers.points:
            self.finalizers.add(at, after.pending_finalizers or 0)
        if before and before.humongous_bytes:
            if (step := before.humongous_bytes - self._humongous_left) > 0:
                self._humongous_step = math.gcd(self._humongous_step, step)
                if len(self.humongous_steps) < _MAX_STEPS:
                    self.humongous_steps.add(step)
            self._humongous_left = after.humongous_bytes or 0

    def add_counters(self, at: float, sample: CounterSample) -> None:
        if sample.metaspace:
            self.metaspace.add(at, sample.metaspace.used_bytes)
            self.metaspace_committed_bytes = max(
                self.metaspace_committed_bytes, sample.metaspace.committed_bytes
            )
        spaces = {space.name: space.used_bytes for space in sample.spaces}
        if "young" in spaces and (old := spaces.get("old")):
            points = self.zgc_old.points
            if not points or points[-1][1] != old:
                self.zgc_old.add(at, old)
