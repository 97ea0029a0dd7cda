"""The generational policy: scavenge the nursery, and mark tenure concurrently before it fills."""

import math
from sys import getsizeof

from msgspec.structs import replace

from tgcview.events.gc import Heap, Phase
from tgcview.ti import hooks
from tgcview.vm import costs
from tgcview.vm.collectors.base import GlobalRequest, Placement
from tgcview.vm.collectors.scavenger import Scavenge, Scavenger
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import Percolated, Warned
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.nursery import Nursery
from tgcview.vm.spaces.pool import Pool
from tgcview.vm.threads import Thread
from tgcview.vm_protocol.options import REGION_BYTES

_FAILED_TENURE = "failed tenure threshold reached"


class Gencon(Standard):
    birth_age = 0
    address_ranges = 5
    last_scavenge: Scavenge

    def __init__(self, runtime: Runtime) -> None:
        self.nursery = Nursery(runtime.options)
        super().__init__(runtime, self.nursery.pools)
        self._scavenger = Scavenger(runtime, self.nursery, self.tenure)
        self._mean_tenured = self._tenured_deviation = self._mean_initial_free = 0.0
        self._largest_failed_tenure = self._scavenges_since_percolate = 0
        self._last_scavenge_end_s: float | None = None

    @property
    def _young(self) -> tuple[Pool, ...]:
        return (self.nursery.allocate,)

    def occupancy(self, swept: bool = False) -> Heap:
        nursery, tenure = self.nursery, self.tenure
        return replace(
            super().occupancy(swept),
            free_bytes=nursery.allocate.free_bytes + tenure.free_bytes,
            total_bytes=nursery.size + tenure.size,
            nursery_free_bytes=nursery.allocate.free_bytes,
            nursery_total_bytes=nursery.size,
            survivor_total_bytes=nursery.survivor.size,
            remembered_count=len(self.runtime.objects.remembered),
        )

    def memory(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        heap, own = super().memory()
        return (
            {"Nursery": [pool.size for pool in self.nursery.pools]} | heap,
            own | {"Remembered Set": [getsizeof(self.runtime.objects.remembered)]},
        )

    def place(self, thread: Thread, sizes: Array) -> Array:
        return thread.tlh.place(self.nursery.allocate, sizes)

    def _collect_locally(self, thread: Thread, size: int) -> Placement | None:
        reason = self._reason_to_percolate()
        if self._concurrent and self._concurrent.exhausted:
            reason = "concurrent mark exhausted"
        if reason or not self._scavenge():
            self._percolate(reason or "previous scavenge aborted")
        return self._place_one(thread, size)

    def _percolate(self, reason: str) -> None:
        """Collect globally in place of a scavenge. As in OpenJ9, it does not compact or grow for the request."""
        self.runtime.hooks.fire(Percolated(*self.runtime.stamp, reason))
        failed_again = reason == _FAILED_TENURE and self._scavenges_since_percolate <= 1
        aggressive = failed_again or self._excessive.level is not None
        self._collect_globally(GlobalRequest(aggressive=aggressive))
        self._scavenges_since_percolate = 0

    def _collect_globally(self, request: GlobalRequest) -> None:
        super()._collect_globally(request._replace(failed_tenure_bytes=self._largest_failed_tenure))
        self._largest_failed_tenure = 0

    def _remaining_bytes(self) -> float:
        """Free nursery bytes, plus one nursery's worth for each scavenge whose promotions tenure can hold."""
        if self._last_scavenge_end_s is None:
            return math.inf
        promotion = max(1.0, self._mean_tenured + 2 * self._tenured_deviation)
        spare = max(1, 0.02 * self._soa_free_after_global // promotion)
        scavenges = 0 if self._will_percolate() else max(0, self.tenure.soa.free_bytes // promotion - spare)
        return self.nursery.allocate.free_bytes + self._mean_initial_free * scavenges

    def _will_percolate(self) -> bool:
        return self._reason_to_percolate() is not None

    def _place_one(self, thread: Thread, size: int) -> Placement | None:
        address = thread.tlh.place_outside(self.nursery.allocate, size)
        return super()._place_one(thread, size) if address is None else Placement(address, 0)

    def _reason_to_percolate(self) -> str | None:
        if self._largest_failed_tenure:
            return _FAILED_TENURE
        if self.tenure.free_bytes + self.headroom < self._mean_tenured:
            return "insufficient remaining tenure space"
        return None

    def _scavenge(self) -> bool:
        runtime, nursery = self.runtime, self.nursery
        increment = self._begin("scavenge")
        runtime.local_gc_count += 1
        self._scavenges_since_percolate += 1
        runtime.hooks.fire(
            hooks.LocalGCStart(*runtime.stamp, runtime.global_gc_count, runtime.local_gc_count)
        )
        allocated_bytes = runtime.allocation_stats().total_bytes
        runtime.flush_caches(nursery.allocate)
        if self._concurrent:
            self._concurrent.before_scavenge()
        done = self.last_scavenge = self._scavenger.scavenge(allocated_bytes, self._soft_age)
        copying = increment.copying = done.copying
        increment.references = done.references
        increment.remembered_slots, increment.copied_sizes = done.remembered_slots, done.copied_sizes
        increment.phases.append(Phase("scavenge", done.duration_ms))
        self._largest_failed_tenure = done.largest_failed_tenure_bytes
        if copying.aborted:
            runtime.hooks.fire(Warned(*runtime.stamp, "aborted collection due to insufficient free space"))
        else:
            self._learn(done)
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
                tenure_bytes=copying.tenured_bytes or 0,
                tilted=True,
                tenure_age=done.tenure_age,
                total_memory_size=nursery.size + self.tenure.size,
                increment_start_time_s=increment.start_s,
                increment_end_time_s=runtime.now_s,
            )
        )
        self._end(increment)
        return not copying.aborted

    def _learn(self, done: Scavenge) -> None:
        runtime, nursery = self.runtime, self.nursery
        if self._last_scavenge_end_s is None:
            self._mean_tenured = done.copying.flipped_bytes / 2
            self._mean_initial_free = nursery.allocate.free_bytes
        else:
            tenured = done.copying.tenured_bytes or 0
            self._mean_tenured += 0.1 * (tenured - self._mean_tenured)
            self._tenured_deviation += 0.1 * (abs(tenured - self._mean_tenured) - self._tenured_deviation)
            stall_ms = costs.stall_ms(runtime.local_gc_count)
            interval_ms = 1000 * (runtime.now_s - self._last_scavenge_end_s)
            time_share = (done.duration_ms + stall_ms) / (interval_ms + stall_ms)
            share = runtime.options.max_nursery_bytes / runtime.options.max_heap_bytes
            # Under -Xsoftmx the nursery keeps to its share of the smaller heap.
            room = max(0, round(share * runtime.heap_limit) - nursery.size)
            runtime.announce(nursery.resize(time_share, min(self.headroom, room - room % (2 * REGION_BYTES))))
            self._mean_initial_free += 0.2 * (nursery.allocate.free_bytes - self._mean_initial_free)
        self._last_scavenge_end_s = runtime.now_s
