"""The metronome policy: a snapshot of the heap is marked and swept in short quanta, on a timetable."""

import enum
import math
from collections import deque
from typing import Any

import numpy as np
from msgspec.structs import replace

from tgcview.events.gc import Heap
from tgcview.vm import costs
from tgcview.vm.collectors import phases
from tgcview.vm.collectors.base import Collector, GlobalRequest, Increment, Placement
from tgcview.vm.collectors.clearing import Clearing
from tgcview.vm.collectors.marker import Marker
from tgcview.vm.heap.objects import MARKED, SCANNED, Array
from tgcview.vm.hooks import CellsCounted
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.cells import FREE, Cells
from tgcview.vm.spaces.tlh import AllocationStats
from tgcview.vm.threads import Thread
from tgcview.vm_protocol.options import MIB, REGION_BYTES

BEAT_MS, WINDOW_MS, UTILIZATION_PERCENT = 3, 60, 70
_HEADROOM_BYTES = MIB


class _Stage(enum.Enum):
    IDLE = enum.auto()
    MARK = enum.auto()
    SWEEP = enum.auto()


class Metronome(Collector):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.cells = Cells(runtime.options.max_heap_bytes)
        self._marker = Marker(runtime.objects)
        self._stage = _Stage.IDLE
        self._trigger_bytes = self.cells.size // 2
        self._owed_ms = 0.0
        """The time that the current stage still needs, apart from tracing."""
        self._recent: deque[tuple[float, float]] = deque(maxlen=WINDOW_MS // BEAT_MS)
        """When the latest pauses began and ended."""

    def occupancy(self, swept: bool = False) -> Heap:
        return Heap(self.cells.free_bytes, self.cells.size)

    def memory(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        return {"Regions": [self.cells.size]}, {
            "Free Lists": [cells.nbytes for cells in self.cells.free_cells]
        }

    def layout(self) -> dict[str, Any]:
        return super().layout() | {
            "beat": 1000 * BEAT_MS,
            "time_window": 1000 * WINDOW_MS,
            "target_utilization": UTILIZATION_PERCENT,
            "gc_trigger": self.cells.size // 2,
            "head_room": _HEADROOM_BYTES,
            "arraylet_leaf_size": REGION_BYTES,
        }

    def place(self, thread: Thread, sizes: Array) -> Array:
        addresses = self.cells.place(sizes)
        thread.tlh.stats.non_tlh_bytes += int(sizes[: len(addresses)].sum())
        return addresses

    def bytes_to_tax(self) -> float:
        """During a cycle the step is small, so that allocation cannot run ahead of the quanta."""
        step = min(MIB, self.cells.size / 128)
        if self.alarm_s < math.inf:
            return step
        return max(step / 4, 0.9 * (self._trigger_bytes - self.occupancy().used_bytes))

    def pay_tax(self, allocated_bytes: int, visits: int) -> None:
        if self.alarm_s == math.inf and self.occupancy().used_bytes > self._trigger_bytes:
            self._set_alarm()

    def should_yield(self) -> bool:
        return 1000 * (self.runtime.now_s - self.increment.start_s) >= BEAT_MS

    def on_alarm(self) -> None:
        start_s = self.runtime.now_s
        self.runtime.stop_the_world(0.0)
        self._work(GlobalRequest(), BEAT_MS)
        self.runtime.resume("quantum")
        self._recent.append((start_s, self.runtime.now_s))
        if self._stage is not _Stage.IDLE:
            self._set_alarm()

    def allocation_failed(self, thread: Thread, size: int) -> Placement | None:
        """Finish the current cycle in one pause. Then try a full cycle, then one that clears soft references."""
        sizes = np.array([size])
        addresses = self.place(thread, sizes)
        for aggressive in (False, True) if self._stage is _Stage.IDLE else (False, False, True):
            if not len(addresses):
                self.runtime.stop_the_world()
                self.runtime.hooks.fire(CellsCounted(*self.runtime.stamp, "out of memory"))
                self._collect_globally(GlobalRequest(size, aggressive=aggressive))
                addresses = self.place(thread, sizes)
                satisfied = True if len(addresses) else False if aggressive else None
                self.runtime.resume("allocation failure", size, satisfied)
        return Placement(addresses.item()) if len(addresses) else None

    def _collect_globally(self, request: GlobalRequest) -> None:
        start_s = self.runtime.now_s
        self._work(request, math.inf)
        self._recent.append((start_s, self.runtime.now_s))

    def _set_alarm(self) -> None:
        """Schedule the next quantum: a beat away, or later if it would break the utilization target."""
        beat_s, window_s = BEAT_MS / 1000, WINDOW_MS / 1000
        allowed_s = window_s * (1 - UTILIZATION_PERCENT / 100) - beat_s
        time_s = max(self.runtime.now_s, self._recent[-1][1] + beat_s if self._recent else 0.0)
        while sum(max(0, end - max(start, time_s - window_s)) for start, end in self._recent) >= allowed_s:
            time_s += beat_s
        self.alarm_s = time_s

    def _work(self, request: GlobalRequest, budget_ms: float) -> None:
        runtime, starting = self.runtime, self._stage is _Stage.IDLE
        increment = self._begin_global("global", request, new_cycle=starting, counted=starting)
        increment.scanned_roots = starting
        if starting:
            self._marker.start()
            runtime.objects.snapshot = True
            self._stage, self._owed_ms = _Stage.MARK, costs.SNAPSHOT_MS
        # The sweep begins in a quantum of its own.
        sweeping = self._stage is _Stage.SWEEP or budget_ms == math.inf
        if self._stage is _Stage.MARK:
            self._mark(increment, request, budget_ms)
        if sweeping:
            self._sweep(increment, budget_ms)
        ended = self._stage is _Stage.IDLE
        if not ended:
            increment.type, increment.before, increment.allocation = "quantum", None, None
        elif increment.allocation:
            increment.allocation = replace(increment.allocation, tlh_bytes=None, discarded_bytes=None)
        self._end_global(increment, ended)

    def _mark(self, increment: Increment, request: GlobalRequest, budget_ms: float) -> None:
        objects, threads = self.runtime.objects, self.runtime.options.gc_threads
        object_ms = costs.tracing_ms(costs.SCATTERED, threads)
        if budget_ms > self._owed_ms:
            self._owed_ms += object_ms * self._marker.trace((budget_ms - self._owed_ms) / object_ms).objects
        self._spend(increment, "mark", budget_ms)
        if self._marker.exhausted:
            trace, _ = self._marker.complete()
            marked = int(trace.marked.sum())
            increment.references = Clearing(trace, self._soft_age_for(request)).commit()
            live = trace.live()
            objects.flags[live] |= MARKED | SCANNED
            in_use = int(np.count_nonzero(self.cells.kind != FREE)) * REGION_BYTES
            self._owed_ms += object_ms * (len(live) - marked)
            self._owed_ms += costs.sweep_ms(costs.SCATTERED * len(live), in_use, threads)
            self._stage = _Stage.SWEEP

    def _sweep(self, increment: Increment, budget_ms: float) -> None:
        runtime = self.runtime
        self._spend(increment, "sweep", budget_ms)
        if not self._owed_ms:
            runtime.objects.snapshot = False
            runtime.hooks.fire(CellsCounted(*runtime.stamp, "before sweep"))
            phases.drop_dead(runtime, [self.cells], self._marker.marked())
            self.cells.sweep(runtime.objects)
            runtime.hooks.fire(CellsCounted(*runtime.stamp, "after sweep"))
            for thread in runtime.threads:
                thread.tlh.stats = AllocationStats()
            self._trigger_bytes = max(self.cells.size // 2, self.occupancy().used_bytes + _HEADROOM_BYTES)
            self._stage, self.alarm_s = _Stage.IDLE, math.inf

    def _spend(self, increment: Increment, name: str, budget_ms: float) -> None:
        spent_ms = min(self._owed_ms, budget_ms)
        self._owed_ms -= spent_ms
        self._phase(increment, name, spent_ms)
