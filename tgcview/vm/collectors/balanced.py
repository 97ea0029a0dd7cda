"""The balanced policy: partial collections of chosen regions, with a global mark in steps between them."""

import math
from typing import Any

import numpy as np

from tgcview.events.gc import Heap, Resize
from tgcview.ti.hooks import GCCycleContinue
from tgcview.vm import costs
from tgcview.vm.collectors import phases
from tgcview.vm.collectors.base import Collector, GlobalRequest, Increment, Placement
from tgcview.vm.collectors.clearing import Clearing
from tgcview.vm.collectors.collection_set import CollectionSet
from tgcview.vm.collectors.copy_forward import CopyForward, Survivors
from tgcview.vm.collectors.marker import Marker
from tgcview.vm.collectors.pacing import INCREMENT_MS, Pacing
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import CompactStart, RegionsTraced, Warned
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.card_lists import CardLists
from tgcview.vm.spaces.regions import FREE, MAX_REGION_AGE, OBJECTS, AllocationContext, Eden, Regions
from tgcview.vm.threads import Thread

PARTIAL, MARK_PHASE, GLOBAL = "partial gc", "global mark phase", "global garbage collect"
_MIN_FREE = 0.3


class Balanced(Collector):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.regions = Regions(runtime.options)
        self.cards = CardLists(self.regions)
        self._eden = Eden(self.regions, runtime.options.numa_nodes)
        self._copier = CopyForward(runtime, self.regions, self.cards)
        self._selection = CollectionSet(self.regions)
        self._pacing = Pacing(runtime.options)
        self._marker = Marker(runtime.objects)
        self._marking = self._mark_next = self._sweep_due = False
        self._mark_ms = 0.0
        self._eden_size = self._eden.budget = min(self._pacing.ideal_eden, self.regions.free)

    def occupancy(self, swept: bool = False) -> Heap:
        regions, unit = self.regions, self.regions.region_bytes
        return Heap(
            free_bytes=regions.free * unit,
            total_bytes=regions.committed * unit,
            nursery_free_bytes=min(regions.free, max(0, self._eden_size - self._eden.used)) * unit,
            nursery_total_bytes=self._eden_size * unit,
            remembered_count=len(self.cards.cards),
        )

    def memory(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        return (
            {"Regions": [self.regions.region_bytes] * self.regions.committed},
            {"Remembered Set": [self.cards.cards.nbytes, self.cards.targets.nbytes]},
        )

    def layout(self) -> dict[str, Any]:
        return super().layout() | {"arraylet_leaf_size": self.regions.region_bytes}

    def count_free_entries(self) -> tuple[int, int]:
        """Each eden region that is not yet full is one free entry. None is deferred."""
        return sum(len(context.open_regions) for context in self._eden.contexts), 0

    def place(self, thread: Thread, sizes: Array) -> Array:
        return thread.tlh.place(self._context(thread), sizes)

    def allocation_failed(self, thread: Thread, size: int) -> Placement | None:
        runtime, placement = self.runtime, None
        while not placement and (self._eden.budget <= 0 or self._eden.used):
            start_s = runtime.now_s
            runtime.stop_the_world()
            if self._mark_next and self._eden.budget <= 0:
                self._mark_increment()
            else:
                self._collect_partially()
            self._excessive.count_pause(start_s, is_global=True)
            runtime.resume("allocation taxation")
            placement = self._place_one(thread, size)
        if placement:
            return placement

        start_s, free_before = runtime.now_s, self.occupancy().free_bytes
        runtime.stop_the_world()
        placement = self._expand_for(thread, size)
        collected = not placement
        for aggressive in (self._excessive.level is not None, True):
            if not placement:
                self._collect_globally(GlobalRequest(size, aggressive=aggressive))
                placement = self._expand_for(thread, size)
        if not placement and runtime.ask_to_raise_softmx(self.occupancy().total_bytes, size):
            placement = self._expand_for(thread, size)
        if collected and self._fails_for_excessive_gc(start_s, free_before, size):
            placement = None
        runtime.resume("allocation failure", size, placement is not None)
        return placement

    def _context(self, thread: Thread) -> AllocationContext:
        return self._eden.contexts[self.runtime.threads.index(thread) % len(self._eden.contexts)]

    def _place_one(self, thread: Thread, size: int) -> Placement | None:
        address = thread.tlh.place_outside(self._context(thread), size)
        return None if address is None else Placement(address)

    def _expand_for(self, thread: Thread, size: int) -> Placement | None:
        self._keep_free(size // self.regions.region_bytes + 2, "satisfy allocation request")
        return self._place_one(thread, size)

    def _keep_free(self, wanted: float, reason: str) -> None:
        """Grow until `wanted` regions are free, or shrink to a soft limit that has been lowered."""
        regions, unit = self.regions, self.regions.region_bytes
        before = regions.committed
        headroom = self.runtime.heap_limit // unit - before
        if headroom < 0:
            regions.uncommit(max(0, min(-headroom, regions.free - math.ceil(self._pacing.survivors) - 2)))
        else:
            regions.commit(max(0, min(headroom, math.ceil(wanted) - regions.free)))
        if change := regions.committed - before:
            action, reason = ("expand", reason) if change > 0 else ("contract", "satisfy softmx")
            self.runtime.announce(Resize(action, "total heap", abs(change) * unit, reason=reason))

    def _flush(self) -> None:
        self.runtime.flush_caches(self._eden.contexts[0])
        for context in self._eden.contexts:
            context.open_regions.clear()

    def _collect_partially(self) -> None:
        runtime, regions, pacing, selection = self.runtime, self.regions, self._pacing, self._selection
        increment = self._begin_global(PARTIAL, GlobalRequest())
        self._flush()
        swept, self._sweep_due = self._sweep_due, False
        if swept:
            self._phase(increment, "sweep", self._sweep())
        # Defragmentation is spread over the collections that are left until the next sweep.
        left = pacing.collections_left(regions.free + self._eden.used + selection.recoverable_regions)
        chosen = selection.choose()
        fragmented = selection.choose_fragmented(selection.defragment_bytes / max(1, left))
        chosen |= fragmented
        # Without room to copy everything, the fragmented regions are compacted where they are.
        pinned = fragmented & (regions.projected[chosen].sum() > regions.free * regions.region_bytes)
        survivors = self._trace(increment, chosen, self._soft_age)
        selection.learn(chosen, survivors.live_bytes)
        needed = float(
            np.ceil(np.bincount(regions.groups, survivors.live_bytes) / regions.region_bytes).sum()
        )
        self._keep_free(needed + 1, "continue current collection")
        # With too few free regions OpenJ9 plans to compact. Only running out unexpectedly is an abort.
        expected_to_fit = pacing.survivors <= regions.free
        increment.copying, duration_ms, stranded = self._copier.evacuate(chosen, pinned, survivors)
        increment.copied_sizes = regions.footprints(runtime.objects.size[survivors.rows])
        self._phase(increment, "copy forward", duration_ms)
        if len(stranded):
            if expected_to_fit and not pinned[regions.of(runtime.objects.address[stranded])].all():
                runtime.hooks.fire(Warned(*runtime.stamp, "operation aborted due to insufficient free space"))
            self._slide(increment, stranded)
        self._copier.finish(chosen, survivors)
        np.minimum(regions.age + 1, MAX_REGION_AGE, out=regions.age)

        reclaimable = regions.free + selection.recoverable_regions
        pacing.collected(increment.start_s, runtime.now_s, needed, regions.committed - reclaimable, swept)
        pacing.size_eden(regions.committed * regions.region_bytes / runtime.heap_limit, reclaimable)
        self._plan(swept)
        self._end_global(increment)

    def _trace(self, increment: Increment, chosen: Array, soft_age: int) -> Survivors:
        runtime, survivors = self.runtime, self._copier.trace(chosen, soft_age)
        increment.references = survivors.references
        increment.remembered_slots, increment.card_objects = survivors.scanned_slots, survivors.card_objects
        runtime.hooks.fire(
            RegionsTraced(*runtime.stamp, chosen, survivors.live_bytes, self._selection.survival)
        )
        return survivors

    def _slide(self, increment: Increment, rows: Array) -> None:
        self.runtime.hooks.fire(CompactStart(*self.runtime.stamp, rows))
        self._compacted(increment, self._copier.slide(rows), None)

    def _sweep(self) -> float:
        regions, objects = self.regions, self.runtime.objects
        live_bytes = regions.used_bytes(objects)
        empty = (regions.state == OBJECTS) & (live_bytes == 0)
        regions.state[empty] = FREE
        self.cards.forget(empty)
        self._selection.swept(live_bytes)
        heap_bytes = regions.committed * regions.region_bytes
        return costs.sweep_ms(objects.top - 1, heap_bytes, self.runtime.options.gc_threads)

    def _plan(self, swept: bool) -> None:
        """Size the heap and eden, and set the next taxation point."""
        regions, pacing, eden = self.regions, self._pacing, self._eden
        recoverable = self._selection.recoverable_regions
        wanted = pacing.ideal_eden + pacing.survivors
        if swept:
            held = regions.committed - regions.free - recoverable
            wanted += max(0.0, held * _MIN_FREE / (1 - _MIN_FREE) - recoverable)
        self._keep_free(wanted, "free space too low or gc ratio too high")
        self._eden_size = max(1, min(pacing.ideal_eden, regions.free))
        expected_ms = costs.mark_ms(self.runtime.objects.top, self.runtime.options.gc_threads)
        self._mark_next = self._marking or pacing.should_mark(regions.free + recoverable, expected_ms)
        eden.used = min(max(0, -eden.budget), self._eden_size - 1)
        eden.budget = max(1, (self._eden_size // 2 if self._mark_next else self._eden_size) - eden.used)

    def _mark_increment(self) -> None:
        """One step of the global mark. Once the marker has no work left, the next step finishes the cycle."""
        runtime, marker, threads = self.runtime, self._marker, self.runtime.options.gc_threads
        increment = self._begin_global(MARK_PHASE, GlobalRequest(), new_cycle=not self._marking)
        increment.allocation = None
        increment.scanned_roots = not self._marking or marker.exhausted
        for thread in runtime.threads:
            thread.tlh.set_aside()
        if not self._marking:
            marker.start()
            self._marking, self._mark_ms = True, 0.0
        if marker.exhausted:
            trace, count = marker.complete()
            dirty = marker.dirty()
            increment.card_objects = runtime.objects.address[dirty]
            count += trace.scan(dirty) + trace.follow(runtime.objects.root_rows())
            increment.references = Clearing(trace, self._soft_age).commit()
            phases.drop_dead(runtime, [self.regions], trace.live())
            self.regions.release_leaves(runtime.objects)
            self._marking, self._sweep_due = False, True
        else:
            reclaimable = self.regions.free + self._eden.used + self._selection.recoverable_regions
            pressed = not self._pacing.collections_left(reclaimable)
            count = marker.trace(
                math.inf if pressed else costs.objects_marked_in(INCREMENT_MS, threads)
            ).objects
        self._phase(increment, "mark increment", costs.mark_ms(count, threads))
        self._mark_ms += increment.phases[0].duration_ms
        if not self._marking:
            self._pacing.mark_ms = self._mark_ms
        # Each half of eden is rounded down, so an odd region goes unused.
        self._eden.budget = min(self._eden_size - self._eden.used, max(1, self._eden_size // 2))
        self._mark_next = False
        self._end_global(increment, ends_cycle=not self._marking)

    def _collect_globally(self, request: GlobalRequest) -> None:
        runtime, regions, threads = self.runtime, self.regions, self.runtime.options.gc_threads
        if self._marking:
            runtime.hooks.fire(GCCycleContinue(*runtime.stamp, self.occupancy(), MARK_PHASE, GLOBAL))
        increment = self._begin_global(GLOBAL, request, new_cycle=not self._marking)
        self._flush()
        self._marking = self._sweep_due = False
        chosen = regions.state == OBJECTS
        survivors = self._trace(increment, chosen, self._soft_age_for(request))
        self._phase(increment, "mark", costs.mark_ms(len(survivors.rows), threads))
        heap_bytes = regions.committed * regions.region_bytes
        self._phase(increment, "sweep", costs.sweep_ms(len(survivors.rows), heap_bytes, threads))
        regions.age[:] = MAX_REGION_AGE
        self._slide(increment, survivors.rows)
        self._copier.finish(chosen, survivors)
        self._selection.swept(regions.used_bytes(runtime.objects))
        self._eden.budget = 0
        self._plan(swept=True)
        self._end_global(increment)
