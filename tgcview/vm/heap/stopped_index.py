"""An index of the stopped heap: its objects by address, and the holes between them."""

from functools import cached_property

import numpy as np

from tgcview.ti import ErrorCode, TIError
from tgcview.ti.heap import Content, ObjectBatch, SlotBatch, SlotKind, Walk
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.tracing import Trace
from tgcview.vm.heap.batch import JavaClass
from tgcview.vm.heap.classes import FILLER
from tgcview.vm.heap.layout import layout_of
from tgcview.vm.heap.objects import MARKED, SCANNED, Array

MAX_OBJECTS = 12_000_000
"""A survey takes about 140 bytes for each. A 2 GiB heap full of requests has fewer."""
_REFERENCE_CLASSES = (JavaClass.SOFT_REFERENCE, JavaClass.WEAK_REFERENCE)


class StoppedHeapIndex:
    """Each index is built when it is first needed. All are invalid once the VM has run."""

    def __init__(self, collector: Collector) -> None:
        self._threads, self._objects = collector.runtime.threads, collector.runtime.objects
        self.layout = layout_of(collector)
        self._reachable: Trace | None = None

    @cached_property
    def _by_address(self) -> tuple[Array, Array]:
        """Addresses, ascending, and their rows."""
        if (count := self._objects.top - 1) > MAX_OBJECTS:
            raise TIError(
                ErrorCode.OUT_OF_NATIVE_MEMORY,
                f"the heap has {count:,} objects, and the limit for a walk is {MAX_OBJECTS:,}",
            )
        rows = self._objects.address[1 : self._objects.top].argsort(kind="stable") + 1
        return self._objects.address[rows], rows

    @cached_property
    def ranges(self) -> ObjectBatch:
        """Every object and hole, in address order. Dark matter is what nothing else accounts for."""
        layout, (addresses, rows) = self.layout, self._by_address
        caches = np.array([chunk for thread in self._threads for chunk in thread.tlh.unused], np.int64)
        caches, leaves = caches.reshape(-1, 2), layout.spines != 0
        free_starts, free_sizes = layout.free()
        starts = np.concatenate([addresses, free_starts, caches[:, 0]])
        sizes = np.concatenate(
            [layout.footprints(self._objects.size[rows]), free_sizes, np.diff(caches)[:, 0]]
        )
        # A gap runs from the end of a range or the start of a region, to the next start or the region's end.
        lows = np.sort(np.append(starts + sizes, layout.starts[~leaves]), kind="stable")
        highs = np.sort(np.append(starts, (layout.starts + layout.sizes)[~leaves]), kind="stable")
        gaps = highs > lows
        kinds = np.array([Content.OBJECT, Content.FREE, Content.THREAD_CACHE, Content.DARK_MATTER], np.uint8)
        contents = kinds.repeat([len(rows), len(free_starts), len(caches), int(gaps.sum())])
        classes = np.zeros(len(contents), np.uint8)
        classes[: len(rows)] = self._objects.java_class[rows]
        contents[: len(rows)][classes[: len(rows)] == FILLER] = Content.DARK_MATTER
        starts, sizes = np.append(starts, lows[gaps]), np.append(sizes, (highs - lows)[gaps])
        order = starts.argsort(kind="stable")
        return ObjectBatch(starts[order], sizes[order], contents[order], classes[order])

    def rows_or_null(self, addresses: Array) -> Array:
        known, rows = self._by_address
        if not len(known):
            return np.zeros(len(addresses), np.intp)
        found = rows[known.searchsorted(addresses).clip(max=len(known) - 1)]
        return np.where((self.addresses_of(found) == addresses) & (addresses != 0), found, 0)

    def rows_at(self, addresses: Array) -> Array:
        rows = self.rows_or_null(addresses)
        if not rows.all():
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "no object starts at this address")
        return rows

    def addresses_of(self, rows: Array) -> Array:
        """0 for null. What a dead object still refers to reads as null once it has been abandoned."""
        return np.where(self._objects.java_class[rows] == FILLER, 0, self._objects.address[rows])

    def slots(self, rows: Array, flags: Walk) -> SlotBatch:
        objects, table = self._objects, self._objects.references
        counts = objects.slot_start[rows + 1] - objects.slot_start[rows]
        holders, positions = np.arange(len(rows)).repeat(counts), objects.slot_positions(rows)
        indexes, values = positions - objects.slot_start[rows][holders], objects.slots[positions]
        kinds = np.full(len(holders), SlotKind.OBJECT, np.uint8)
        weak = np.isin(objects.java_class[rows], _REFERENCE_CLASSES)
        if weak.any():
            firsts = np.flatnonzero(weak[holders] & (indexes == 0) & (values == 0))
            referents = dict(zip(table.holders.tolist(), table.referents.tolist(), strict=True))
            values[firsts] = [referents.get(row, 0) for row in rows[holders[firsts]].tolist()]
            kinds[firsts] = SlotKind.REFERENT
        batch = SlotBatch(holders, indexes, self.addresses_of(values), kinds)
        if Walk.EXCLUDE_NULL_REFS in flags:
            kept = batch.targets != 0
            batch = SlotBatch(*(column[kept] for column in batch))
        return self._with_leaves(batch, rows) if Walk.INCLUDE_ARRAYLET_LEAVES in flags else batch

    def _with_leaves(self, batch: SlotBatch, rows: Array) -> SlotBatch:
        layout, parts, addresses = self.layout, [batch], self._objects.address[rows]
        for holder in np.flatnonzero(np.isin(addresses, layout.spines[layout.spines != 0])).tolist():
            leaves = layout.starts[layout.spines == addresses[holder]]
            kinds = np.full(len(leaves), SlotKind.ARRAYLET_LEAF, np.uint8)
            parts.append(SlotBatch(np.full(len(leaves), holder), np.arange(len(leaves)), leaves, kinds))
        if len(parts) == 1:
            return batch
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = columns[0].argsort(kind="stable")
        return SlotBatch(*(column[order] for column in columns))

    def write(self, holder: int, index: int, value: int, referent: bool) -> None:
        objects, table = self._objects, self._objects.references
        self._reachable = None
        self._keep(np.array([holder, value]))
        if not referent:
            objects.store(holder, np.array([index]), np.array([value]))
            return
        self._keep(table.referents[table.holders == holder])
        table.keep(table.holders != holder)
        if value:
            soft = objects.java_class[[holder]] == JavaClass.SOFT_REFERENCE
            table.add(np.array([holder], np.int32), np.array([value], np.int32), soft)

    def abandon(self, row: int) -> None:
        objects, table = self._objects, self._objects.references
        if self._is_reachable(row):
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "the object is reachable, or waits for its finalizer")
        slots = objects.slots_of(row)
        self._keep(slots)
        slots[:] = 0
        if objects.java_class[row] in _REFERENCE_CLASSES:
            table.keep(table.holders != row)
        ranges = self.ranges
        place = ranges.addresses.searchsorted(objects.address[row])
        objects.java_class[row] = ranges.classes[place] = FILLER
        ranges.contents[place] = Content.DARK_MATTER

    def _is_reachable(self, row: int) -> bool:
        if not self._reachable:
            table, self._reachable = self._objects.references, Trace(self._objects)
            seeds = np.append(self._objects.root_rows(), table.unfinalized)
            while self._reachable.follow(seeds):
                seeds = table.referents[self._reachable.reached(table.holders)]
        return bool(self._reachable.marked[row - 1])

    def _keep(self, rows: Array) -> None:
        """Metronome's snapshot mark assumes that dead objects stay dead, and that the barrier sees every write.

        An agent's write can break both, so mark all that these objects reach for the current cycle.
        """
        objects = self._objects
        while objects.snapshot and len(rows := np.unique(rows[objects.flags[rows] & SCANNED == 0])):
            objects.flags[rows] |= MARKED | SCANNED
            rows = objects.slots[objects.slot_positions(rows)]
