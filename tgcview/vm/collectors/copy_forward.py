"""Emptying a set of regions: by copying while there are free ones, and by sliding when there are not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tgcview.events.gc import Copying, References
from tgcview.vm import costs
from tgcview.vm.collectors import phases
from tgcview.vm.collectors.clearing import Clearing
from tgcview.vm.collectors.tracing import Trace
from tgcview.vm.heap.objects import WRITTEN, Array
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.card_lists import CardLists
from tgcview.vm.spaces.pool import MIN_FREE_BYTES
from tgcview.vm.spaces.regions import FREE, MAX_REGION_AGE, OBJECTS, Regions


class Survivors(NamedTuple):
    rows: Array
    """In address order."""
    live_bytes: Array
    """By region."""
    scanned_slots: int
    references: tuple[References, ...]
    card_objects: Array
    """The addresses of the objects outside the chosen regions that were scanned."""


class CopyForward:
    def __init__(self, runtime: Runtime, regions: Regions, cards: CardLists) -> None:
        self._runtime, self._regions, self._cards = runtime, regions, cards

    def trace(self, chosen: Array, soft_age: int) -> Survivors:
        """Find the live objects of the chosen regions, from the roots and their card lists, and drop the rest."""
        objects, regions = self._runtime.objects, self._regions
        outside = ~chosen[regions.of(objects.address[1 : objects.top])]
        sources = np.flatnonzero(outside & self._cards.sources(objects, chosen)) + 1
        objects.flags[sources] |= WRITTEN
        scanned_slots = int((objects.slot_start[sources + 1] - objects.slot_start[sources]).sum())
        card_objects = objects.address[sources]
        trace = Trace(objects, exempt=outside)
        trace.follow(objects.root_rows())
        trace.scan(sources)
        references = Clearing(trace, soft_age).commit()
        phases.drop_dead(self._runtime, [regions], trace.live())
        regions.release_leaves(objects)

        rows = np.flatnonzero(chosen[regions.of(objects.address[1 : objects.top])]) + 1
        rows = rows[objects.address[rows].argsort(kind="stable")]
        sizes = regions.footprints(objects.size[rows])
        live_bytes = np.bincount(regions.of(objects.address[rows]), sizes, regions.count)
        return Survivors(rows, live_bytes, scanned_slots, references, card_objects)

    def evacuate(self, chosen: Array, pinned: Array, survivors: Survivors) -> tuple[Copying, float, Array]:
        """Copy out of the regions that are not pinned. Also gives the time, and the rows left behind."""
        runtime, objects, regions, rows = self._runtime, self._runtime.objects, self._regions, survivors.rows
        sizes, homes = regions.footprints(objects.size[rows]), regions.of(objects.address[rows])
        groups = regions.groups[homes]
        targets = np.zeros(len(rows), np.int64)
        for group in np.flatnonzero(np.bincount(groups)).tolist():
            members = np.flatnonzero((groups == group) & ~pinned[homes])
            context, age = divmod(group, MAX_REGION_AGE + 1)
            placed = regions.fill(sizes[members], self._destinations(chosen, context, age))
            targets[members[: len(placed)]] = placed
        copied = targets != 0
        regions.move_spines(objects, rows[copied], targets[copied])
        phases.report_moves(runtime, objects.address[rows[copied]], targets[copied])
        objects.address[rows[copied]] = targets[copied]
        count, size = int(copied.sum()), int(sizes[copied].sum())
        threads = runtime.options.gc_threads
        duration_ms = costs.copy_forward_ms(len(rows), size, survivors.scanned_slots, threads)
        return Copying(flipped_bytes=size, flipped_objects=count), duration_ms, rows[~copied]

    def slide(self, rows: Array) -> phases.Compactor:
        """Compact in place, within each group. `rows` are all the objects of their regions, in address order."""
        objects, regions, compactor = self._runtime.objects, self._regions, phases.Compactor(self._runtime)
        sizes, homes = regions.footprints(objects.size[rows]), regions.of(objects.address[rows])
        regions.top[homes] = regions.projected[homes] = 0
        groups, targets = regions.groups[homes], np.zeros(len(rows), np.int64)
        for group in np.flatnonzero(np.bincount(groups)).tolist():
            members = groups == group
            own = np.flatnonzero(np.bincount(homes[members]))
            targets[members] = regions.fill(sizes[members], iter(own.tolist()))
        regions.move_spines(objects, rows, targets)
        compactor.move(rows, sizes, targets)
        return compactor

    def finish(self, chosen: Array, survivors: Survivors) -> None:
        """Free the regions that are now empty, and list the cards of all that was moved or scanned."""
        objects, regions = self._runtime.objects, self._regions
        emptied = chosen.copy()
        emptied[regions.of(objects.address[survivors.rows])] = False
        regions.state[emptied] = FREE
        objects.flags[survivors.rows] |= WRITTEN
        self._cards.forget(chosen)
        self._cards.remember(objects, np.flatnonzero(objects.flags[1 : objects.top] & WRITTEN) + 1)

    def _destinations(self, chosen: Array, context: int, age: int) -> Iterator[int]:
        regions = self._regions
        alike = (regions.state == OBJECTS) & ~chosen & (regions.context == context) & (regions.age == age)
        yield from np.flatnonzero(alike & (regions.top <= regions.region_bytes - MIN_FREE_BYTES)).tolist()
        while regions.free:
            yield regions.acquire(context, age)
