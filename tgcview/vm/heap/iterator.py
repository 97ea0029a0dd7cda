"""The heap iterator of one simulated VM. Only writing a slot and abandoning an object change the run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import TypeVar

import numpy as np

from tgcview.ti import ErrorCode, TIError
from tgcview.ti.heap import (
    Content,
    Heap,
    HeapIterator,
    HeapObject,
    ObjectBatch,
    Region,
    Root,
    Scan,
    Slot,
    SlotBatch,
    SlotKind,
    Space,
    Walk,
)
from tgcview.vm.collectors.base import Collector
from tgcview.vm.heap.access import Access
from tgcview.vm.heap.batch import JavaClass
from tgcview.vm.heap.classes import CLASSES
from tgcview.vm.heap.layout import ALIGNMENT
from tgcview.vm.heap.objects import Array, Roots
from tgcview.vm.heap.stopped_index import StoppedHeapIndex

T = TypeVar("T")
_HEAP = Heap("Heap", 1)
_BATCH = 1 << 16
_CONTENTS = tuple(Content)
_REFERENCE_BYTES, _LEAF_POINTER_BYTES, _HEADER_BYTES, _ARRAY_HEADER_BYTES = 4, 8, 4, 8
_CLASS_ROOTS = Scan.CLASSES | Scan.VM_CLASS_SLOTS | Scan.DEBUGGER_CLASS_REF


class HeapWalker(HeapIterator):
    classes = CLASSES

    def __init__(self, collector: Collector) -> None:
        self._collector, self._objects = collector, collector.runtime.objects
        self._cached: tuple[tuple[int, int], StoppedHeapIndex] | None = None
        self.access = Access(collector.runtime.hooks, self._forget)
        self.tables: dict[Scan, Callable[[], Iterable[int]]] = {}
        """The weak roots that other parts of the VM keep, as addresses."""

    def exclusive(self) -> AbstractContextManager[None]:
        return self.access.exclusive()

    def heaps(self) -> Iterator[Heap]:
        return iter([_HEAP])

    def spaces(self, heap: Heap) -> Iterator[Space]:
        _require(heap == _HEAP, "this is not the VM's heap")
        with self.exclusive():
            name = self._index().layout.name
        return iter([Space(name, 1, 0, _HEADER_BYTES, ALIGNMENT, 0, _REFERENCE_BYTES)])

    def regions(self, space: Space, flags: Walk = Walk.NONE) -> Iterator[Region]:
        _require(space in self.spaces(_HEAP), "this is not a space of the VM's heap")
        with self.exclusive():
            layout = self._index().layout
            found = [layout.region(number) for number in range(len(layout.starts))]
        if Walk.REGIONS_READ_ONLY in flags:
            return (region._replace(read_only=True) for region in found)
        return iter(found)

    def region_for(self, address: int) -> Region | None:
        _require_address(address)
        with self.exclusive():
            layout = self._index().layout
            number = layout.number_of(address)
            return None if number is None else layout.region(number)

    def roots(self, scan: Scan = Scan.ALL) -> Iterator[Root]:
        stopped, objects, table = self._index(), self._objects, self._objects.references
        threads = {
            id(rows): thread.name for thread in self._collector.runtime.threads for rows in thread.roots
        }
        strong = [*objects.roots, Roots(table.finalizer_queue, Scan.FINALIZABLE_OBJECTS)]
        weak = [*objects.weak_roots, Roots(table.unfinalized, Scan.UNFINALIZED)]
        if Scan.REMEMBERED_SET in scan and self._collector.runtime.options.policy == "gencon":
            weak.append(Roots(np.array(sorted(objects.remembered), np.intp), Scan.REMEMBERED_SET))
        if Scan.OWNABLE_SYNCHRONIZERS in scan:
            weak.append(Roots(self._locks(), Scan.OWNABLE_SYNCHRONIZERS))

        for kind, addresses in self.tables.items():
            if kind in scan:
                weak.append(Roots(stopped.rows_or_null(np.fromiter(sorted(addresses()), np.int64)), kind))

        def of(roots: Roots) -> Iterator[Root]:
            traits = roots.kind, roots in strong, roots.kind in _CLASS_ROOTS
            for index, address in enumerate(stopped.addresses_of(roots.rows).tolist()):
                if address:
                    name = roots.names[index] if index < len(roots.names) else ""
                    yield Root(address, *traits, name, threads.get(id(roots.rows)))

        chosen = sorted((roots for roots in strong + weak if roots.kind in scan), key=lambda r: r.kind.value)
        return self._guarded(root for roots in chosen for root in of(roots))

    def region_objects(self, region: Region, flags: Walk = Walk.NONE) -> Iterator[HeapObject]:
        _require(isinstance(region, Region), "give one of the heap's regions")
        return self._one_by_one(self.object_batches(region, flags))

    def all_objects(self, flags: Walk = Walk.NONE) -> Iterator[HeapObject]:
        return self._one_by_one(self.object_batches(None, flags))

    def ownable_synchronizers(self) -> Iterator[HeapObject]:
        addresses = self._index().addresses_of(self._locks())
        return self._guarded(map(self.object_at, np.sort(addresses).tolist()))

    def object_at(self, address: int) -> HeapObject:
        _require_address(address)
        rows = self._index().rows_at(np.array([address]))
        size = self._index().layout.footprints(self._objects.size[rows]).item()
        return HeapObject(address, size, Content.OBJECT, CLASSES[self._objects.java_class[rows].item()])

    def object_slots(self, holder: HeapObject, flags: Walk = Walk.NONE) -> Iterator[Slot]:
        _require(isinstance(holder, HeapObject), "give a HeapObject, as object_at makes from an address")
        batch, layout = self.slot_batch(np.array([holder.address]), flags), self._index().layout
        java_class = self.object_at(holder.address).java_class
        header = _HEADER_BYTES if java_class and java_class.fields else _ARRAY_HEADER_BYTES
        offsets = _REFERENCE_BYTES * batch.indexes.astype(np.int64)
        fields = holder.address + header + offsets
        if len(leaves := layout.starts[layout.spines == holder.address]):
            # The remainder that does not fill a leaf lies in the spine, after the leaf pointers.
            parts, within = np.divmod(offsets, layout.sizes.item(0))
            bases = np.append(leaves, holder.address + header + _LEAF_POINTER_BYTES * len(leaves))
            pointers = holder.address + header + _LEAF_POINTER_BYTES * batch.indexes
            fields = np.where(batch.kinds == SlotKind.ARRAYLET_LEAF, pointers, bases[parts] + within)
        write = partial(self._write, self.access.grant(), holder.address)
        columns = (column.tolist() for column in (batch.indexes, fields, batch.kinds, batch.targets))
        return self._guarded(
            Slot(index, field, SlotKind(kind), target or None, write)
            for index, field, kind, target in zip(*columns, strict=True)
        )

    def abandon_object(self, region: Region, dead: HeapObject) -> None:
        self._check(region)
        _require(0 <= dead.address - region.start < region.size, "the object is not in this region")
        self._index().abandon(self._index().rows_at(np.array([dead.address])).item())

    def object_batches(self, region: Region | None = None, flags: Walk = Walk.NONE) -> Iterator[ObjectBatch]:
        ranges = self._index().ranges
        first, end = 0, len(ranges.addresses)
        if region is not None:
            self._check(region)
            first, end = ranges.addresses.searchsorted([region.start, region.start + region.size]).tolist()

        def batch(start: int) -> ObjectBatch:
            part = slice(start, min(end, start + _BATCH))
            kept = (ranges.contents[part] == Content.OBJECT) | (Walk.INCLUDE_HOLES in flags)
            return ObjectBatch(*(column[part][kept] for column in ranges))

        return self._guarded(found for found in map(batch, range(first, end, _BATCH)) if len(found.addresses))

    def slot_batch(self, addresses: Array, flags: Walk = Walk.NONE) -> SlotBatch:
        stopped = self._index()
        return stopped.slots(stopped.rows_at(np.asarray(addresses)), flags)

    def _index(self) -> StoppedHeapIndex:
        grant = self.access.grant()
        if not self._cached or self._cached[0] != grant:
            self._cached = grant, StoppedHeapIndex(self._collector)
        return self._cached[1]

    def _forget(self) -> None:
        self._cached = None

    def _guarded(self, items: Iterable[T]) -> Iterator[T]:
        """Checks exclusive access at the call, and again at each step of the iterator."""
        grant = self.access.grant()

        def steps() -> Iterator[T]:
            self.access.confirm(grant)
            for item in items:
                yield item
                self.access.confirm(grant)

        return steps()

    def _one_by_one(self, batches: Iterator[ObjectBatch]) -> Iterator[HeapObject]:
        return self._guarded(
            HeapObject(address, size, _CONTENTS[content], CLASSES[number] if number else None)
            for batch in batches
            for address, size, content, number in zip(*(column.tolist() for column in batch), strict=True)
        )

    def _locks(self) -> Array:
        return np.flatnonzero(self._objects.java_class[: self._objects.top] == JavaClass.LOCK)

    def _check(self, region: Region) -> None:
        self.access.grant()
        _require(not region.read_only, "the region was listed with REGIONS_READ_ONLY")
        _require(self.region_for(region.start) == region, "the heap has no such region now: list them again")

    def _write(self, grant: tuple[int, int], holder: int, slot: Slot, target: int | None) -> None:
        self.access.confirm(grant)
        _require(
            slot.kind is not SlotKind.ARRAYLET_LEAF, "a leaf never moves, so its pointer cannot be written"
        )
        stopped = self._index()
        value = 0 if target is None else stopped.rows_at(np.array([target])).item()
        stopped.write(
            stopped.rows_at(np.array([holder])).item(), slot.index, value, slot.kind is SlotKind.REFERENT
        )


def _require_address(address: object) -> None:
    """The usual mistake is to pass the None of a null slot."""
    if not isinstance(address, int | np.integer):
        raise TIError(ErrorCode.ILLEGAL_ARGUMENT, f"{address!r} is not an address")


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise TIError(ErrorCode.ILLEGAL_ARGUMENT, fault)
