"""The generational policy: scavenge the nursery, and collect globally when tenure cannot take more."""

from collections import deque
from typing import Any, NamedTuple

from tgcview.events.gc import Allocation, Collection, Compaction, Copying, Heap, Phase
from tgcview.ti import hooks
from tgcview.vm.collectors.excessive import FATAL, ExcessiveGC
from tgcview.vm.collectors.global_gc import Demand, GlobalCollector
from tgcview.vm.collectors.scavenger import Scavenge, Scavenger
from tgcview.vm.heap.objects import OLD
from tgcview.vm.hooks import CollectionEnded, Percolated
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.nursery import Nursery
from tgcview.vm.spaces.pool import Pool
from tgcview.vm.spaces.tenure import Tenure
from tgcview.vm.spaces.tlh import Tlh


class Placement(NamedTuple):
    address: int
    age: int


class _Cycle(NamedTuple):
    type: str
    start_s: float
    before: Heap
    allocation: Allocation


class Gencon:
    name = "gencon"
    last_scavenge: Scavenge

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.nursery = Nursery(runtime.options)
        self.tenure = Tenure(runtime.options.initial_heap_bytes - self.nursery.size)
        self.pools = (*self.nursery.pools, *self.tenure.pools)
        self.global_collector = GlobalCollector(runtime, self.tenure)
        self._scavenger = Scavenger(runtime, self.nursery, self.tenure)
        self._excessive = ExcessiveGC(runtime)
        self._mean_tenured = self._tenured_deviation = 0.0
        self._failed_tenure_bytes = 0
        self._scavenged_since_global = False
        self._last_scavenge_end_s: float | None = None
        self._recent_globals: deque[tuple[float, float]] = deque([(0.0, 0.0)], maxlen=4)
        """When each ended, and how long it took."""

    @property
    def allocation_pool(self) -> Pool:
        return self.nursery.allocate

    @property
    def headroom(self) -> int:
        return self.runtime.options.max_heap_bytes - self.nursery.size - self.tenure.size

    def occupancy(self, swept: bool = False) -> Heap:
        nursery, tenure = self.nursery, self.tenure
        return Heap(
            free_bytes=nursery.allocate.free_bytes + tenure.free_bytes,
            total_bytes=nursery.size + tenure.size,
            nursery_free_bytes=nursery.allocate.free_bytes,
            nursery_total_bytes=nursery.size,
            survivor_total_bytes=nursery.survivor.size,
            tenure_free_bytes=tenure.free_bytes,
            tenure_total_bytes=tenure.size,
            loa_free_bytes=tenure.loa.free_bytes,
            loa_total_bytes=tenure.loa.size,
            dark_matter_bytes=tenure.dark_bytes if swept else None,
            remembered_count=len(self.runtime.objects.remembered),
        )

    def allocation_failed(self, tlh: Tlh, size: int) -> Placement | None:
        """Collect, ever harder, until the object has a place. None means that the VM is out of memory."""
        runtime = self.runtime
        start_s, free_before = runtime.now_s, self.occupancy().free_bytes
        globals_before = runtime.global_gc_count
        runtime.stop_the_world()
        reason = self._reason_to_percolate()
        if not reason and not self._scavenge():
            reason = "previous scavenge aborted"
        if reason:
            runtime.hooks.fire(Percolated(*runtime.stamp, reason))
        placement = None if reason else self._place(tlh, size)
        for aggressive in (self._excessive.level is not None, True):
            if not placement:
                self._collect_globally(Demand(size, self._failed_tenure_bytes, aggressive=aggressive))
                placement = self._place(tlh, size) or self._expand_for(tlh, size)

        self._excessive.count_pause(start_s)
        if runtime.global_gc_count > globals_before:
            heap = self.occupancy()
            self._excessive.judge(100 * (heap.free_bytes - free_before) / heap.total_bytes, not self.headroom)
            if self._excessive.level == FATAL:
                placement = None
        runtime.resume("allocation failure", size, placement is not None)
        return placement

    def collect_explicitly(self) -> None:
        """As System.gc() does in OpenJ9: two pauses, the second aggressive."""
        for aggressive in (False, True):
            self.runtime.stop_the_world()
            self._collect_globally(Demand(explicit=True, aggressive=aggressive))
            self.runtime.resume("explicit")

    def _place(self, tlh: Tlh, size: int) -> Placement | None:
        for pool in (self.nursery.allocate, *self.tenure.pools_for(size)):
            if (address := tlh.place_outside(pool, size)) is not None:
                return Placement(address, 0 if pool is self.nursery.allocate else OLD)
        return None

    def _expand_for(self, tlh: Tlh, size: int) -> Placement | None:
        self.runtime.announce(self.tenure.expand(size, self.headroom, "satisfy allocation request"))
        return self._place(tlh, size)

    def _reason_to_percolate(self) -> str | None:
        if self._failed_tenure_bytes:
            return "failed tenure threshold reached"
        if self.tenure.free_bytes + self.headroom < self._mean_tenured:
            return "insufficient remaining tenure space"
        # Where OpenJ9's concurrent mark would finish just before tenure fills, this VM percolates.
        if self._scavenged_since_global:
            last = self.last_scavenge
            expected = max(self._mean_tenured, last.copying.tenured_bytes or 0) + self._tenured_deviation
            if self.tenure.soa.room_for(last.typical_tenured_bytes) < expected:
                return "prevent tenure expand" if self.headroom else "insufficient remaining tenure space"
        return None

    def _scavenge(self) -> bool:
        runtime, nursery = self.runtime, self.nursery
        cycle = self._begin("scavenge")
        runtime.local_gc_count += 1
        runtime.hooks.fire(
            hooks.LocalGCStart(*runtime.stamp, runtime.global_gc_count, runtime.local_gc_count)
        )
        runtime.flush_caches(nursery.allocate)
        done = self.last_scavenge = self._scavenger.scavenge(cycle.allocation.total_bytes)
        copying, tenured = done.copying, done.copying.tenured_bytes or 0
        self._failed_tenure_bytes = done.largest_failed_tenure_bytes
        if not copying.aborted:
            self._scavenged_since_global = True
            self._mean_tenured += 0.1 * (tenured - self._mean_tenured)
            self._tenured_deviation += 0.1 * (abs(tenured - self._mean_tenured) - self._tenured_deviation)
            if self._last_scavenge_end_s is not None:
                time_share = done.duration_ms / 1000 / (runtime.now_s - self._last_scavenge_end_s)
                runtime.announce(nursery.resize(time_share, self.headroom))
            self._last_scavenge_end_s = runtime.now_s
        runtime.hooks.fire(
            hooks.LocalGCEnd(
                *runtime.stamp,
                **self._spaces(),
                sub_space="nursery",
                global_gc_count=runtime.global_gc_count,
                local_gc_count=runtime.local_gc_count,
                failed_flip_count=done.failed_flip_count,
                failed_flip_bytes=copying.failed_flip_bytes,
                failed_tenure_count=done.failed_tenure_count,
                failed_tenure_bytes=copying.failed_tenure_bytes,
                backout=copying.aborted,
                flip_count=copying.flipped_objects,
                flip_bytes=copying.flipped_bytes,
                tenure_count=copying.tenured_objects or 0,
                tenure_bytes=tenured,
                tilted=True,
                tenure_age=done.tenure_age,
                total_memory_size=nursery.size + self.tenure.size,
                increment_start_time_s=cycle.start_s,
                increment_end_time_s=runtime.now_s,
            )
        )
        self._end(cycle, (Phase("scavenge", done.duration_ms),), copying=copying)
        return not copying.aborted

    def _collect_globally(self, demand: Demand) -> None:
        runtime = self.runtime
        cycle = self._begin("global")
        runtime.global_gc_count += 1
        counts = runtime.global_gc_count, runtime.local_gc_count
        runtime.hooks.fire(
            hooks.GlobalGCStart(
                *runtime.stamp, *counts, demand.explicit, demand.aggressive, demand.requested_bytes
            )
        )
        allocated = runtime.allocation_stats()
        runtime.flush_caches(self.nursery.allocate)
        phases = self.global_collector.collect(demand, [self.nursery.allocate], allocated, self.headroom)
        self._failed_tenure_bytes = 0
        self._scavenged_since_global = False

        recent = self._recent_globals
        recent.append((runtime.now_s, 0.0 if demand.explicit else runtime.now_s - cycle.start_s))
        time_share = sum(took_s for _, took_s in list(recent)[1:]) / (runtime.now_s - recent[0][0])
        runtime.announce(self.tenure.resize(time_share, self.headroom))
        wanted_bytes = max(demand.requested_bytes, demand.failed_tenure_bytes)
        runtime.announce(self.tenure.resize_loa(wanted_bytes, demand.aggressive))
        runtime.hooks.fire(hooks.GlobalGCEnd(*runtime.stamp, **self._spaces()))
        self._end(cycle, phases, compaction=self.global_collector.compaction)

    def _spaces(self) -> dict[str, Any]:
        nursery, tenure, loa = self.nursery, self.tenure, self.tenure.loa
        return {
            "nursery_free_bytes": nursery.allocate.free_bytes,
            "nursery_total_bytes": nursery.size,
            "tenure_free_bytes": tenure.free_bytes,
            "tenure_total_bytes": tenure.size,
            "loa_enabled": loa.size > 0,
            "tenure_loa_free_bytes": loa.free_bytes,
            "tenure_loa_total_bytes": loa.size,
        }

    def _begin(self, cycle_type: str) -> _Cycle:
        runtime = self.runtime
        cycle = _Cycle(cycle_type, runtime.now_s, self.occupancy(), runtime.allocation())
        runtime.hooks.fire(hooks.FlushCachesForGC(*runtime.stamp))
        runtime.hooks.fire(hooks.GCCycleStart(*runtime.stamp, cycle.before, cycle_type))
        return cycle

    def _end(
        self,
        cycle: _Cycle,
        phases: tuple[Phase, ...],
        copying: Copying | None = None,
        compaction: Compaction | None = None,
    ) -> None:
        runtime, after = self.runtime, self.occupancy(swept=cycle.type == "global")
        collection = Collection(
            type=cycle.type,
            duration_ms=sum(phase.duration_ms for phase in phases),
            before=cycle.before,
            after=after,
            allocation=cycle.allocation,
            copying=copying,
            compaction=compaction,
            phases=phases,
            gc_threads=runtime.options.gc_threads,
        )
        runtime.hooks.fire(CollectionEnded(*runtime.stamp, collection))
        runtime.hooks.fire(hooks.GCCycleEnd(*runtime.stamp, after, cycle.type))
