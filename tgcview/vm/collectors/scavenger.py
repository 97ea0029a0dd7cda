"""The copying collector of the nursery."""

from dataclasses import dataclass

import numpy as np

from tgcview.events.gc import Copying, References
from tgcview.events.trace import AgeSurvival
from tgcview.vm import costs
from tgcview.vm.collectors import phases
from tgcview.vm.collectors.clearing import Clearing
from tgcview.vm.collectors.tenuring import Tenuring
from tgcview.vm.collectors.tracing import Trace
from tgcview.vm.heap.objects import OLD, Array, ObjectTable
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.copying import NO_ROOM, CopyCaches
from tgcview.vm.spaces.nursery import Nursery
from tgcview.vm.spaces.tenure import LARGE_OBJECT_BYTES, Tenure
from tgcview.vm_protocol.options import MAX_AGE

_TABLE_SLOTS = 16
"""An object with more slots than this counts as a table when copies are ordered."""
_DEPTH = 3
"""Objects more than this many references away from a table are copied in allocation order."""


@dataclass(frozen=True)
class Scavenge:
    """What one scavenge did."""

    copying: Copying
    ages: tuple[AgeSurvival, ...]
    tenure_age: int
    survivor_caches: CopyCaches
    tenure_caches: CopyCaches
    failed_flip_count: int
    failed_tenure_count: int
    largest_failed_tenure_bytes: int
    references: tuple[References, ...]
    duration_ms: float
    remembered_slots: int
    copied_sizes: Array


class Scavenger:
    def __init__(self, runtime: Runtime, nursery: Nursery, tenure: Tenure) -> None:
        self._runtime, self._nursery, self._tenure = runtime, nursery, tenure
        self._tenuring = Tenuring(runtime.options)
        self._touched_tenure_bytes = 0

    def scavenge(self, allocated_bytes: int, soft_age: int) -> Scavenge:
        """Copy the live young objects. If one fits in neither space, back out and change no object."""
        runtime, objects, nursery = self._runtime, self._runtime.objects, self._nursery
        floor = objects.settled
        inbound, scanned_slots = objects.scan_remembered()
        born_old = floor + np.flatnonzero(objects.age[floor : objects.top] == OLD)
        trace = Trace(objects, floor)
        trace.follow(np.concatenate([objects.root_rows(), objects.slots[inbound], born_old]))
        clearing = Clearing(trace, soft_age)
        live = trace.live()
        # Rows are in allocation order, so an object's copy lies beside those allocated with it.
        young = live[objects.age[live] != OLD]
        sizes, ages = objects.size[young], objects.age[young]
        ages_to_tenure = self._tenuring.ages_to_tenure()
        old_enough = np.array(ages_to_tenure)[ages]

        survivor_caches, tenure_caches = CopyCaches(), CopyCaches()
        targets = np.full(len(young), NO_ROOM, np.int64)
        targets[~old_enough] = survivor_caches.place(nursery.survivor, sizes[~old_enough])
        promoted = targets == NO_ROOM
        failed_flip = promoted & ~old_enough
        order = np.flatnonzero(promoted)[_by_holder(objects, young[promoted], live, inbound)]
        targets[order] = self._promote(tenure_caches, sizes[order])
        failed_tenure = targets == NO_ROOM
        targets[failed_tenure] = survivor_caches.place(nursery.survivor, sizes[failed_tenure])
        tenured = promoted & ~failed_tenure
        flipped = (targets != NO_ROOM) & ~tenured

        def by_age(chosen: Array) -> list[int]:
            return [int(size) for size in np.bincount(ages[chosen], sizes[chosen], MAX_AGE + 1)]

        flipped_by_age, tenured_by_age = by_age(flipped), by_age(tenured)
        survival = self._tenuring.survival(allocated_bytes, flipped_by_age, tenured_by_age)
        copying = Copying(
            flipped_bytes=sum(flipped_by_age),
            flipped_objects=int(flipped.sum()),
            tenured_bytes=sum(tenured_by_age),
            tenured_objects=int(tenured.sum()),
            failed_flip_bytes=int(sizes[failed_flip].sum()),
            failed_tenure_bytes=int(sizes[failed_tenure].sum()),
            tenure_age=ages_to_tenure.index(True),
            tilt_percent=nursery.tilt_percent,
            aborted=bool((targets == NO_ROOM).any()),
        )
        duration_ms = costs.scavenge_ms(
            int((flipped | tenured).sum()),
            sum(flipped_by_age) + sum(tenured_by_age),
            scanned_slots,
            runtime.options.gc_threads,
        )
        duration_ms *= costs.cache_factor(float(allocated_bytes))
        duration_ms += costs.touch_ms(self._touched_bytes(copying.flipped_bytes))
        runtime.spend(duration_ms)

        if copying.aborted:
            nursery.survivor.clear(nursery.survivor.size)
            # The abandoned copies stay in tenure until the sweep that follows.
            self._tenure.discard(int(sizes[self._tenure.holds(targets)].sum()))
        else:
            clearing.commit()
            phases.report_deaths(runtime, nursery.pools, floor, live)
            phases.report_moves(runtime, objects.address[young], targets)
            objects.address[young] = targets
            objects.age[young] = np.where(tenured, OLD, np.minimum(ages + 1, MAX_AGE))
            objects.retain(floor, live, inbound)
            nursery.flip(copying.flipped_bytes, copying.failed_flip_bytes)
            self._tenuring.learn(survival, nursery.allocate.size)
        return Scavenge(
            copying=copying,
            ages=survival,
            tenure_age=ages_to_tenure.index(True),
            survivor_caches=survivor_caches,
            tenure_caches=tenure_caches,
            failed_flip_count=int(failed_flip.sum()),
            failed_tenure_count=int(failed_tenure.sum()),
            largest_failed_tenure_bytes=int(sizes[failed_tenure].max(initial=0)),
            references=() if copying.aborted else clearing.counts,
            duration_ms=duration_ms,
            remembered_slots=scanned_slots,
            copied_sizes=sizes[flipped | tenured],
        )

    def _touched_bytes(self, flipped_bytes: int) -> int:
        """What was copied into the first survivor space, or above the most that tenure has held."""
        used, most = self._tenure.size - self._tenure.free_bytes, self._touched_tenure_bytes
        self._touched_tenure_bytes = max(used, most)
        return max(0, used - most) + flipped_bytes * (self._runtime.local_gc_count == 1)

    def _promote(self, caches: CopyCaches, sizes: Array) -> Array:
        tenure = self._tenure
        targets = self._place_in_tenure(caches, sizes)
        while (left := targets == NO_ROOM).any():
            headroom = self._runtime.heap_limit - tenure.size - self._nursery.size
            resize = tenure.expand(int(sizes[left].sum()), headroom, "continue current collection")
            if not resize:
                break
            self._runtime.announce(resize)
            targets[left] = self._place_in_tenure(caches, sizes[left])
        return targets

    def _place_in_tenure(self, caches: CopyCaches, sizes: Array) -> Array:
        targets = caches.place(self._tenure.soa, sizes)
        large = (targets == NO_ROOM) & (sizes >= LARGE_OBJECT_BYTES)
        targets[large] = caches.place(self._tenure.loa, sizes[large])
        return targets


def _by_holder(objects: ObjectTable, rows: Array, live: Array, inbound: Array) -> Array:
    """The order in which to promote `rows`: by the slot of the table or old object that leads to each.

    The contents of one table then lie together in tenure, and leave large holes when they die.
    """
    if not len(rows):
        return rows
    starts, floor = objects.slot_start, objects.settled
    tables = live[starts[live + 1] - starts[live] > _TABLE_SLOTS]
    positions = np.append(inbound, objects.slot_positions(tables))
    # Index 0 stands for null and for every old object.
    holders = np.zeros(objects.top - floor + 1, np.int32)
    holders[(objects.slots[positions] - (floor - 1)).clip(0)] = positions
    counts = starts[rows + 1] - starts[rows]
    narrow = counts <= _TABLE_SLOTS
    parents = (rows[narrow] - (floor - 1)).repeat(counts[narrow])
    children = (objects.slots[objects.slot_positions(rows[narrow])] - (floor - 1)).clip(0)
    for _ in range(_DEPTH):
        holders[children] = holders[parents]
    order: Array = holders[rows - (floor - 1)].argsort(kind="stable")
    return order
