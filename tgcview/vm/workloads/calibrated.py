"""A workload calibrated from a log. Each object is given a lifetime when it is allocated."""

import math
from dataclasses import replace

import numpy as np
from msgspec import structs

from tgcview.ti.hooks import FlushCachesForGC
from tgcview.vm import costs
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.execution.code import Method
from tgcview.vm.heap.batch import Batch, JavaClass, Store
from tgcview.vm.heap.objects import OLD, Array
from tgcview.vm.hooks import ConcurrentKickoff, ExclusiveReleased
from tgcview.vm.spaces.pool import MIN_FREE_BYTES
from tgcview.vm.threads import Program, SystemGC, Thread, ThreadSpec
from tgcview.vm_protocol.calibration import Replica, Stage
from tgcview.vm_protocol.replica import MOST_COLLECTIONS

_GOLDEN = (math.sqrt(5) - 1) / 2
_BATCH = 4000
_START_SHARE = 0.2
"""Of a shortened run, how much goes to its start, which is simulated in full."""
_CHUNK = 256
_NEIGHBOURS = 512
_BATCH_MS = 100
_WASTE_BYTES = 55
"""Dark matter and discarded ends of TLHs, for each live object among garbage. Real runs show from 35 to 100."""
_MOST_WASTE = 0.25
"""As a share of the free space. OpenJ9 compacts a heap that is more fragmented."""
_READ_BYTES = 16
"""What a mark reads for each real object, on average. OpenJ9 logs it as scanbytes over objectcount."""


class Application:
    """Positions are in simulated bytes allocated."""

    def __init__(self, replica: Replica, collector: Collector, smooth: bool = False) -> None:
        """With `smooth`, batches are short, so that the dashboard updates evenly."""
        self._batch_ms = _BATCH_MS if smooth else math.inf
        assert isinstance(collector, Standard)
        self._replica, self._collector, workload = replica, collector, replica.workload
        self.weight = 1.0
        """In a shortened run, the factor by which current collections count in the result."""
        self.position = self.added_bytes = 0
        """`added_bytes` is live data put straight into tenure, in place of the parts that were skipped."""
        self._total = workload.allocated_bytes / replica.scale / replica.shortening
        knots, horizon = np.array(workload.lifetimes) / replica.scale, self._total / 8
        self._knots = np.minimum(knots, horizon) + (knots - horizon).clip(0) / replica.shortening
        self._deaths = self._sizes = self._ends = np.zeros(0)
        self._born = 0
        self._grown = (collector.size, 0)
        """The heap's size after it last grew, and the GC count then."""
        self._calls: list[float] = []
        """The positions of this stage's calls of System.gc(), the next one last."""
        short_lived = workload.short_lived_from_bytes or math.inf
        self._short_lived_bytes = max(replica.object_bytes + 8, short_lived / replica.scale - 8)
        share = sum(size / replica.scale >= self._short_lived_bytes for size in workload.large_sizes) / max(
            1, len(workload.large_sizes)
        )
        self._lasting_share = max(0.01, 1 - workload.large_share * share)
        """The share of allocated bytes that is in objects that may survive."""
        self._large_due = np.arange(len(workload.large_sizes)) * _GOLDEN % 1
        self._long_lived = collector.runtime.objects.new_roots(0)
        self.spec = ThreadSpec("application", self._run, (), loop=(Method("Application", "run", "()V"),))
        self._speeds = workload.speeds if replica.settings.policy == "gencon" else workload.flat_speeds
        if workload.kept_at_start_bytes or workload.dead_at_start_bytes:
            # A JVM in mid-run has long since written to all of its heap.
            self._speeds = structs.replace(self._speeds, touching_ms_per_byte=0)
        count = replica.object_bytes * replica.scale / workload.object_bytes
        self.factors = costs.CostFactors(count, replica.scale, self._speeds)

    def _run(self, thread: Thread) -> Program:
        replica, workload, self._thread = self._replica, self._replica.workload, thread
        thread.locals.rows = np.zeros(0, np.int32)
        for event in (FlushCachesForGC, ConcurrentKickoff):
            self._collector.runtime.hooks.register(event, lambda _: self._release_dead())
        if replica.settings.policy != "gencon":
            self._collector.runtime.hooks.register(ExclusiveReleased, lambda _: self._waste_holes())
        yield from self._keep(workload.kept_at_start_bytes / replica.scale)
        kept = len(self._long_lived.rows)
        yield from self._keep(workload.dead_at_start_bytes / replica.scale, must_fit=False)
        self._long_lived.rows = self._long_lived.rows[:kept]
        left = workload.allocated_bytes / replica.scale
        for stage in workload.stages:
            size = stage.allocated_bytes / replica.scale
            running_ms = stage.running_ms if replica.settings.fixed_nursery else stage.busy_ms
            self.factors.running_ms_per_byte = running_ms / max(1, size)
            self._calls = [self.position + at / replica.scale for at in reversed(stage.explicit_at)]
            while size > 0 and self.weight == 1:
                if self._starting():
                    step = size if replica.shortening == 1 else min(size, self._total / 50)
                    yield from self._allocate(stage, step)
                    size, left = size - step, left - step
                else:
                    self.weight = max(1.001, left / self._total / (1 - _START_SHARE))
                    # Memory is written for the first time only once, so that cost must not be scaled up.
                    touching = self._speeds.touching_ms_per_byte / self.weight
                    self.factors.speeds = structs.replace(self._speeds, touching_ms_per_byte=touching)
            if size > 0:
                yield from self._catch_up(stage.live_bytes / replica.scale)
                yield from self._allocate(stage, size / self.weight)

    def _starting(self) -> bool:
        """Whether still in the start, which runs in full: collections that grow the heap must not be scaled up."""
        runtime = self._collector.runtime
        collections = runtime.local_gc_count + runtime.global_gc_count
        if self._collector.size > 1.05 * self._grown[0]:
            self._grown = (self._collector.size, collections)
        growing = collections < min(MOST_COLLECTIONS, self._grown[1] + 30) and self._grown[1] > 0
        return self._replica.shortening == 1 or self.position < _START_SHARE * self._total or growing

    def _allocate(self, stage: Stage, amount: float) -> Program:
        replica, end = self._replica, self.position + amount
        below = np.cumsum([0, *stage.shares]) / self._lasting_share
        while (left := end - self.position) >= replica.object_bytes / 2:
            until_call = self._calls[-1] - self.position if self._calls else math.inf
            batch_size = self._batch_ms / (self.factors.running_ms_per_byte or 1e-9)
            sizes = self._next_sizes(min(left, until_call, batch_size, _BATCH * replica.object_bytes))
            yield self._batch(sizes, below)
            self.position, self._ends = self.position + int(sizes.sum()), np.zeros(0)
            while self._calls and self._calls[-1] <= self.position + replica.object_bytes:
                self._calls.pop()
                yield SystemGC()

    def _next_sizes(self, amount: float) -> Array:
        replica, workload = self._replica, self._replica.workload
        small = max(1, round(amount * (1 - workload.large_share) / replica.object_bytes))
        sizes = np.full(small, replica.object_bytes, np.int32)
        if workload.large_share:
            large = (np.array(workload.large_sizes) // replica.scale).clip(16, 1 << 30) & ~7
            self._large_due += amount * workload.large_share / len(large) / large
            due = large.repeat(self._large_due.astype(int))
            self._large_due %= 1
            sizes = np.insert(sizes, (np.arange(1, len(due) + 1) * _GOLDEN % 1 * small).astype(int), due)
        return sizes

    def _batch(self, sizes: Array, below: Array) -> Batch:
        # Evenly spread draws in place of random ones, so that a few thousand objects are a fair sample.
        draws = np.arange(self._born, self._born + len(sizes)) * _GOLDEN % 1
        self._born += len(sizes)
        if self._replica.settings.policy != "gencon":
            # Real neighbours tend to die together. Evenly spread survivors would leave no large holes.
            draws = draws[np.lexsort((draws, np.arange(len(draws)) // _NEIGHBOURS))]
        chosen = np.flatnonzero((draws < below[-1]) & (sizes < self._short_lived_bytes))
        lives = np.interp(draws[chosen], below[:-1], self._knots, right=math.inf)
        self._ends = self.position + sizes.cumsum()
        held = self._thread.locals
        slots = len(held.rows) + np.arange(len(chosen))
        held.rows = np.append(held.rows, np.zeros(len(chosen), np.int32))
        self._deaths = np.append(self._deaths, self._ends[chosen] + lives)
        self._sizes = np.append(self._sizes, sizes[chosen])
        batch = replace(_plain(sizes), stores=[Store(None, slots, chosen + 1)])
        # A concurrent mark starts earlier the more it had to read, and it reads only objects with references.
        read = chosen[self._ends[chosen] * _GOLDEN % 1 < _READ_BYTES / self._replica.workload.object_bytes]
        batch.classes[read], batch.slot_start[read + 1] = JavaClass.OBJECT_ARRAY, 1
        batch.slot_start, batch.slots = batch.slot_start.cumsum(dtype=np.int32), np.zeros(len(read), np.int32)
        return batch

    def _release_dead(self) -> None:
        """As a collection or a concurrent mark begins, release the objects whose lifetime has ended."""
        thread = self._thread
        now = self._ends[thread.position - 1] if thread.position and len(self._ends) else self.position
        alive = self._deaths > now
        if thread.batch and thread.batch.stores:
            local, slots, numbers = thread.batch.stores[0]
            waiting = numbers > thread.position
            thread.batch.stores[0] = Store(local, alive.cumsum()[slots[waiting]] - 1, numbers[waiting])
        self._forget(alive)

    def _waste_holes(self) -> None:
        """After a sweep, take away the space that real objects, being far smaller and more, would leave unusable."""
        collector, pool = self._collector, self._collector.tenure.soa
        if collector.increment.compaction:
            return
        workload = self._replica.workload
        real_objects = (collector.tenure.size - collector.tenure.free_bytes) / workload.object_bytes
        left = int(min(real_objects * workload.scatter * _WASTE_BYTES, _MOST_WASTE * pool.free_bytes)) & ~7
        while left >= MIN_FREE_BYTES and (chunk := pool.take_chunk(MIN_FREE_BYTES, left)):
            pool.discard(chunk[1])
            left -= chunk[1]

    def _forget(self, alive: Array) -> None:
        held = self._thread.locals
        held.rows, self._deaths, self._sizes = held.rows[alive], self._deaths[alive], self._sizes[alive]

    def _catch_up(self, live_bytes: float) -> Program:
        """Add or drop long-lived data, to match the live size that the unshortened run would have."""
        chunk_bytes = _CHUNK * self._replica.object_bytes
        lacking = (
            live_bytes
            - self._sizes[self._deaths > self.position].sum()
            - len(self._long_lived.rows) * chunk_bytes
        )
        if lacking < 0:
            self._long_lived.rows = self._long_lived.rows[int(-lacking // chunk_bytes) :]
        before = len(self._long_lived.rows)
        yield from self._keep(lacking)
        self.added_bytes += (len(self._long_lived.rows) - before) * chunk_bytes

    def _keep(self, amount: float, must_fit: bool = True) -> Program:
        """Put objects straight into tenure. If it is full, `must_fit` grows it or allocates them normally."""
        thread, collector, size = self._thread, self._collector, self._replica.object_bytes
        batch = _plain(np.full(_CHUNK, size, np.int32))
        batch.classes[-1], batch.slot_start[-1] = JavaClass.OBJECT_ARRAY, _CHUNK - 1
        batch.slots = np.arange(1, _CHUNK, dtype=np.int32)
        for _ in range(round(amount / size / _CHUNK)):
            address = collector.tenure.take(size * _CHUNK)
            if (
                address is None
                and must_fit
                and collector.tenure.expand(size * _CHUNK, collector.headroom, "live data")
            ):
                address = collector.tenure.take(size * _CHUNK)
            if address is not None:
                thread.create(batch, address + size * np.arange(_CHUNK), OLD)
            elif must_fit:
                yield batch
            else:
                return
            self._long_lived.rows = np.append(self._long_lived.rows, np.int32(thread.objects.top - 1))


def _plain(sizes: Array) -> Batch:
    classes = np.full(len(sizes), JavaClass.BYTE_ARRAY, np.uint8)
    return Batch(sizes, classes, np.zeros(len(sizes) + 1, np.int32), np.zeros(0, np.int32))
