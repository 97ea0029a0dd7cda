"""Mark, sweep and, when needed, compact. This is optthruput, and with a concurrent mark optavgpause."""

import math

import numpy as np

from tgcview.events.gc import Heap
from tgcview.vm import costs
from tgcview.vm.collectors import phases
from tgcview.vm.collectors.base import Collector, GlobalRequest, Increment, Placement
from tgcview.vm.collectors.clearing import Clearing
from tgcview.vm.collectors.concurrent import ConcurrentMark
from tgcview.vm.collectors.lazy_sweep import FreeEstimate
from tgcview.vm.collectors.tracing import Trace
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import CompactStart
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.pool import MIN_FREE_BYTES, Pool, Space
from tgcview.vm.spaces.sizing import TenureSizing
from tgcview.vm.spaces.tenure import Tenure
from tgcview.vm.spaces.tlh import AllocationStats
from tgcview.vm.threads import Thread


class Standard(Collector):
    def __init__(self, runtime: Runtime, nursery_pools: tuple[Pool, ...] = ()) -> None:
        super().__init__(runtime)
        self.tenure = Tenure(runtime.options.initial_heap_bytes - sum(pool.size for pool in nursery_pools))
        self.pools = (*nursery_pools, *self.tenure.pools)
        self.spaces: tuple[Space, ...] = (*nursery_pools, self.tenure)
        self._sizing = TenureSizing(self.tenure)
        self._estimate = FreeEstimate(self.tenure)
        self._weight = 1.0 if nursery_pools else costs.SCATTERED
        self._concurrent = None
        if runtime.options.policy != "optthruput":
            self._concurrent = ConcurrentMark(self, self.tenure, generational=bool(nursery_pools))
        self._compacted_last = self._contracted_last = False
        self._soa_free_after_global = self._held_bytes = self._marked_heap_bytes = 0

    @property
    def size(self) -> int:
        return sum(space.size for space in self.spaces)

    @property
    def headroom(self) -> int:
        return max(0, self.runtime.heap_limit - self.size)

    @property
    def _young(self) -> tuple[Pool, ...]:
        return ()

    @property
    def spaces_in_use(self) -> tuple[Space, ...]:
        """By address. A survivor space is empty between scavenges."""
        return (self.tenure, *self._young)

    def occupancy(self, swept: bool = False) -> Heap:
        tenure = self.tenure
        return Heap(
            free_bytes=tenure.free_bytes,
            total_bytes=tenure.size,
            tenure_free_bytes=tenure.free_bytes,
            tenure_total_bytes=tenure.size,
            loa_free_bytes=tenure.loa.free_bytes,
            loa_total_bytes=tenure.loa.size,
            dark_matter_bytes=tenure.dark_bytes if swept else None,
        )

    def memory(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        return (
            {"Tenure": [pool.size for pool in self.tenure.pools]},
            {"Free Lists": [pool.free_list_bytes for pool in self.pools]},
        )

    def count_free_entries(self) -> tuple[int, int]:
        """Usable and deferred free entries. The survivor space's are deferred until the next flip."""
        free = sum(len(pool.free_entries()[0]) for pool in (*self._young, *self.tenure.pools))
        return free, sum(len(pool.free_entries()[0]) for pool in self.pools) - free

    def place(self, thread: Thread, sizes: Array) -> Array:
        return thread.tlh.place(self.tenure, sizes)

    def bytes_to_tax(self) -> float:
        if not self._concurrent:
            return math.inf
        # A thread's next refresh takes a whole TLH from the heap, more than it has yet allocated.
        ahead = sum(thread.tlh.refresh_bytes - thread.tlh.remaining_bytes for thread in self.runtime.running)
        unseen = costs.free_in_tlhs(sum(thread.tlh.refresh_bytes for thread in self.runtime.running))
        return self._concurrent.bytes_to_tax(self._remaining_bytes() - ahead + unseen)

    def pay_tax(self, allocated_bytes: int, visits: int) -> None:
        """Tax is charged on a whole TLH when the thread takes it."""
        if not self._concurrent:
            return
        held = sum(thread.tlh.remaining_bytes for thread in self.runtime.threads)
        taken, self._held_bytes = max(0, allocated_bytes + held - self._held_bytes), held
        remaining = self._remaining_bytes() + costs.free_in_tlhs(held)
        if self._concurrent.pay(taken, visits, remaining, self._will_percolate()):
            runtime = self.runtime
            start_s = runtime.now_s
            runtime.stop_the_world()
            self._collect_globally(GlobalRequest())
            self._excessive.count_pause(start_s, is_global=True)
            runtime.resume("concurrent mark finished")

    def allocation_failed(self, thread: Thread, size: int) -> Placement | None:
        runtime = self.runtime
        start_s, free_before = runtime.now_s, self.occupancy().free_bytes
        globals_before = runtime.global_gc_count
        runtime.stop_the_world()
        placement = self._collect_locally(thread, size)
        for aggressive in (self._excessive.level is not None, True):
            if not placement:
                self._collect_globally(GlobalRequest(size, aggressive=aggressive))
                placement = self._place_one(thread, size) or self._expand_for(thread, size)
        if not placement and runtime.ask_to_raise_softmx(self.size, size):
            placement = self._expand_for(thread, size)
        if runtime.global_gc_count == globals_before:
            self._excessive.count_pause(start_s, is_global=False)
        elif self._fails_for_excessive_gc(start_s, free_before, size):
            placement = None
        runtime.resume("allocation failure", size, placement is not None)
        return placement

    def _collect_locally(self, thread: Thread, size: int) -> Placement | None:
        return None

    def _remaining_bytes(self) -> float:
        """What can be allocated before a global collection is needed."""
        return self._estimate.free_bytes

    def _will_percolate(self) -> bool:
        """Whether the next scavenge is known to percolate."""
        return False

    def _place_one(self, thread: Thread, size: int) -> Placement | None:
        address = thread.tlh.place_outside(self.tenure, size)
        return None if address is None else Placement(address)

    def _expand_for(self, thread: Thread, size: int) -> Placement | None:
        self.runtime.announce(self._sizing.expand_for(size, self.headroom))
        return self._place_one(thread, size)

    def _collect_globally(self, request: GlobalRequest) -> None:
        runtime, tenure, concurrent = self.runtime, self.tenure, self._concurrent
        if concurrent:
            concurrent.abandon_if_not_begun()
        increment = self._begin_global("global", request, new_cycle=not (concurrent and concurrent.active))
        allocated = runtime.allocation_stats()
        runtime.flush_caches(self._young[0] if self._young else tenure)
        wanted_bytes = max(request.requested_bytes, request.failed_tenure_bytes)
        if not request.explicit:
            runtime.announce(self._sizing.resize_loa(wanted_bytes, request.aggressive))
        self._mark(increment, request)
        swept = phases.sweep(runtime.objects, self.spaces_in_use)
        heap_bytes = sum(part.space.size for part in swept)
        self._phase(
            increment,
            "sweep",
            costs.sweep_ms(self._weight * (runtime.objects.top - 1), heap_bytes, runtime.options.gc_threads),
        )

        self._sizing.collection_began(increment.start_s, request.explicit)
        tenure_bytes = 0 if self._fits_young(request.requested_bytes) else request.requested_bytes
        excess, why = self._sizing.excess(tenure_bytes, self.size - runtime.heap_limit)
        if reason := self._reason_to_compact(request, allocated, excess):
            runtime.hooks.fire(CompactStart(*runtime.stamp, np.arange(1, runtime.objects.top)))
            compactor = phases.Compactor(runtime)
            for part in swept:
                compactor.slide(part)
            self._compacted(increment, compactor, reason)
        runtime.announce(self._sizing.shrink_loa_for_soa())
        resize = tenure.contract(excess, why) if excess else self._sizing.expand(tenure_bytes, self.headroom)
        runtime.announce(resize)
        self._compacted_last, self._contracted_last = bool(reason), bool(excess and resize)
        self._sizing.collection_ended(runtime.now_s, self._compacted_last and self._contracted_last)
        self._estimate.swept(completely=bool(reason or resize or request.explicit))
        self._soa_free_after_global = tenure.soa.free_bytes
        if concurrent:
            concurrent.tune(request.explicit)
        self._end_global(increment)

    def _end(self, increment: Increment, ends_cycle: bool = True) -> None:
        super()._end(increment, ends_cycle)
        self._held_bytes = 0
        for pool in self.pools:
            pool.large_sizes.clear()

    def _mark(self, increment: Increment, request: GlobalRequest) -> None:
        runtime = self.runtime
        final = False
        if self._concurrent and self._concurrent.active:
            final = True
            trace, done = self._concurrent.finish()
            for phase in done:
                self._phase(increment, phase.name, phase.duration_ms)
        else:
            trace = Trace(runtime.objects)
        marked_before = int(trace.marked.sum())
        trace.follow(runtime.objects.root_rows())
        increment.references = Clearing(trace, self._soft_age_for(request)).commit()
        live = trace.live()
        phases.drop_dead(runtime, self.pools, live)
        work = self._weight * (len(live) - marked_before + (0 if final else costs.startup_objects()))
        duration_ms = costs.mark_ms(work, runtime.options.gc_threads, final)
        if not final:
            # The mark map has a bit for every 8 bytes, and is cleared first.
            duration_ms += costs.touch_ms(max(0, self.size - self._marked_heap_bytes) / 64)
        self._marked_heap_bytes = max(self._marked_heap_bytes, self.size)
        self._phase(increment, "mark", duration_ms)

    def _fits_young(self, size: int) -> bool:
        return any(size <= pool.largest_free_bytes for pool in self._young)

    def _reason_to_compact(
        self, request: GlobalRequest, allocated: AllocationStats, excess: int
    ) -> str | None:
        tenure, forced = self.tenure, self.runtime.options.compact
        if forced is not None:
            return "forced compaction" if forced else None
        unplaced = 0 if self._fits_young(request.requested_bytes) else request.requested_bytes
        if not tenure.fits(unplaced) or not tenure.fits(request.failed_tenure_bytes):
            return "compact to meet allocation"
        if request.aggressive and not self._compacted_last:
            return "compact on aggressive collection"
        if allocated.non_tlh_bytes < allocated.tlh_bytes < 2 * MIN_FREE_BYTES * allocated.tlh_count:
            return "heap fragmented"
        if not self.headroom:
            if tenure.free_bytes < 0.04 * tenure.size:
                return "low free space (less than 4%)"
            if tenure.free_bytes < 128 << 10:
                return "very low free space (less than 128kB)"
            if tenure.dark_bytes > 0.15 * (tenure.free_bytes + tenure.size / 2):
                return "micro fragmentation"
        blocked = tenure.free_tail_bytes < excess / 10 and not (
            self._compacted_last and self._contracted_last
        )
        if blocked or (excess and self.size > self.runtime.heap_limit):
            return "compact to aid heap contraction"
        return None
