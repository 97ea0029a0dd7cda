"""The heap checker. It shares no tracing code with the collectors, so it cannot share their mistakes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tgcview.ti.hooks import FlushCachesForGC
from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.metronome import Metronome
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.batch import JavaClass
from tgcview.vm.heap.objects import OLD, WRITTEN, ObjectTable
from tgcview.vm.hooks import CollectionEnded
from tgcview.vm.spaces import arraylets, cells
from tgcview.vm.spaces.card_lists import CardLists
from tgcview.vm.spaces.pool import MIN_FREE_BYTES, Space
from tgcview.vm.spaces.regions import LEAF, OBJECTS, Regions
from tgcview.vm_protocol.options import REGION_BYTES


class Graph(NamedTuple):
    """What is reachable. Objects are numbered from 1 in the order they are met, so moving changes nothing."""

    roots: list[int]
    classes: list[int]
    sizes: list[int]
    slot_counts: list[int]
    slots: list[int]
    weak: list[list[int]]
    """Soft and weak references from one of these objects to another, which must not be cleared."""


class HeapCorrupt(Exception):
    pass


class HeapChecker:
    """Checks the heap after every collection, against what was reachable before it."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._before: Graph | None = None
        self.checks = 0
        collector.runtime.hooks.register(FlushCachesForGC, self._remember)
        collector.runtime.hooks.register(CollectionEnded, self._check)

    def _remember(self, _: FlushCachesForGC) -> None:
        self._before = reachable_graph(self._collector.runtime.objects)

    def _check(self, _: CollectionEnded) -> None:
        objects = self._collector.runtime.objects
        _require(reachable_graph(objects) == self._before, "a reachable object was lost or changed")
        check_references(objects)
        if isinstance(collector := self._collector, Standard):
            check_pools(objects, collector.spaces)
            check_generations(objects, collector.tenure)
        elif isinstance(collector, Balanced):
            check_regions(objects, collector.regions)
            check_card_lists(objects, collector.regions, collector.cards)
        elif isinstance(collector, Metronome):
            check_cells(objects, collector.cells)
        self.checks += 1


def reachable_graph(objects: ObjectTable) -> Graph:
    roots = np.concatenate([np.zeros(0, np.intp), *(each.rows for each in objects.roots)])
    # Row 0 is null. Here it stands for the roots, so it is met first and gets the number 0.
    met, order = bytearray(objects.top), [0]
    starts, slots, met[0] = objects.slot_start.data, objects.slots.data, 1
    try:
        for row in order:
            for target in slots[starts[row] : starts[row + 1]] if row else roots.tolist():
                if not met[target]:
                    met[target] = 1
                    order.append(target)
    except IndexError:
        raise HeapCorrupt("a reference leads outside the heap") from None
    rows, table = np.array(order[1:], np.intp), objects.references
    numbers = np.zeros(objects.top, np.intp)
    numbers[rows] = np.arange(1, len(order))
    firsts, counts = objects.slot_start[rows], objects.slot_start[rows + 1] - objects.slot_start[rows]
    targets = objects.slots[(firsts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())]
    _require(bool((targets >= 0).all() and (roots >= 0).all()), "a reference leads outside the heap")
    weak = np.stack([table.holders, table.referents], axis=1)
    weak = weak[np.isin(weak, order).all(axis=1)]
    columns = (
        numbers[roots],
        objects.java_class[rows],
        objects.size[rows],
        counts,
        numbers[targets],
        numbers[weak],
    )
    return Graph(*(column.tolist() for column in columns))


def check_references(objects: ObjectTable) -> None:
    """Also those of dead objects that are still in the heap, as a collector may follow them."""
    table = objects.references
    slots = objects.slots[: objects.slot_start[objects.top]]
    for rows in (slots, table.holders, table.referents, table.unfinalized, table.finalizer_queue):
        _require(bool((rows < objects.top).all()), "a reference leads outside the heap")
    holders = np.isin(objects.java_class[table.holders], (JavaClass.SOFT_REFERENCE, JavaClass.WEAK_REFERENCE))
    finalizable = objects.java_class[np.append(table.unfinalized, table.finalizer_queue)]
    _require(bool(holders.all() and (finalizable == JavaClass.FINALIZABLE).all()), "a listed object was lost")


def check_pools(objects: ObjectTable, pools: Sequence[Space]) -> None:
    addresses, sizes = objects.address[1 : objects.top], objects.size[1 : objects.top]
    placed = 0
    for pool in pools:
        inside = pool.holds(addresses)
        placed += int(inside.sum())
        free_starts, free_sizes = pool.free_entries()
        starts = np.concatenate([addresses[inside], free_starts])
        order = starts.argsort()
        ends = (starts + np.concatenate([sizes[inside], free_sizes]))[order]
        limits = np.append(starts[order][1:], pool.base + pool.size)[: len(ends)]
        _require(bool((ends <= limits).all()), f"objects or free entries overlap in {pool.name}")
        _require(bool((starts % 8 == 0).all()), f"an address in {pool.name} is not aligned")
        _require(bool((free_sizes >= MIN_FREE_BYTES).all()), f"a free entry of {pool.name} is too small")
        _require(free_sizes.sum() == pool.free_bytes, f"the free list of {pool.name} is miscounted")
        _require(
            sizes[inside].sum() + pool.free_bytes + pool.dark_bytes == pool.size,
            f"used + free + dark matter is not the size of {pool.name}",
        )
    _require(placed == len(addresses), "an object lies in no pool")


def check_generations(objects: ObjectTable, tenure: Space) -> None:
    addresses = objects.address[1 : objects.top]
    in_tenure = tenure.holds(addresses)
    _require(np.array_equal(in_tenure, objects.age[1 : objects.top] == OLD), "an age belies its space")
    _require(bool(in_tenure[: objects.settled - 1].all()), "a young object is out of the scavenger's sight")
    holders = np.repeat(np.arange(objects.settled), np.diff(objects.slot_start[: objects.settled + 1]))
    to_young = holders[objects.slots[: len(holders)] >= objects.settled]
    _require(set(to_young.tolist()) <= objects.remembered, "the remembered set misses an object")


def check_regions(objects: ObjectTable, regions: Regions) -> None:
    order = objects.address[1 : objects.top].argsort() + 1
    addresses = objects.address[order]
    sizes, leaves = arraylets.split(objects.size[order], regions.region_bytes)
    _require(bool(regions.holds(addresses).all()), "an object lies in no region")
    homes, offsets = np.divmod(addresses - regions.base, regions.region_bytes)
    _require(bool(((addresses + sizes)[:-1] <= addresses[1:]).all()), "objects overlap")
    _require(bool((regions.state[homes] == OBJECTS).all()), "an object lies in a free region or in a leaf")
    ends_inside = (offsets + sizes <= regions.top[homes]).all() and regions.top.max() <= regions.region_bytes
    _require(bool(ends_inside), "an object runs past the top of its region")
    owners = np.sort(regions.spine[regions.state == LEAF])
    _require(np.array_equal(owners, addresses.repeat(leaves)), "an array and its leaves do not match")


def check_card_lists(objects: ObjectTable, regions: Regions, cards: CardLists) -> None:
    """Eden is always collected, so its references need no card."""
    holders = np.repeat(np.arange(objects.top), np.diff(objects.slot_start[: objects.top + 1]))
    values = objects.slots[: len(holders)]
    holders, values = holders[values != 0], values[values != 0]
    sources, targets = regions.of(objects.address[holders]), regions.of(objects.address[values])
    due = (sources != targets) & (regions.age[sources] > 0) & (objects.flags[holders] & WRITTEN == 0)
    needed = zip(cards.card_of(objects.address[holders[due]]).tolist(), targets[due].tolist(), strict=True)
    listed = zip(cards.cards.tolist(), cards.targets.tolist(), strict=True)
    _require(set(needed) <= set(listed), "the card lists miss a reference between regions")


def check_cells(objects: ObjectTable, heap: cells.Cells) -> None:
    order = objects.address[1 : objects.top].argsort() + 1
    addresses = objects.address[order]
    sizes, leaves = arraylets.split(objects.size[order], REGION_BYTES)
    every = np.concatenate([addresses, *heap.free_cells])
    counts = [len(free) for free in heap.free_cells]
    classes = np.append(cells.CELL_BYTES.searchsorted(sizes), np.arange(len(counts)).repeat(counts))
    _require(bool(heap.holds(every).all()), "a cell lies outside the heap")
    homes, offsets = np.divmod(every - heap.base, REGION_BYTES)
    _require(np.array_equal(heap.kind[homes], classes), "a cell is in a region of another size class")
    _require(not (offsets % cells.CELL_BYTES[classes]).any(), "a cell is not aligned")
    _require(bool(np.diff(np.sort(every)).all()), "a cell is used twice")
    expected = (REGION_BYTES // cells.CELL_BYTES[heap.kind[heap.kind >= 0]]).sum()
    _require(len(every) == expected, "a cell is neither used nor free")
    owners = np.sort(heap.spine[heap.kind == cells.LEAF])
    _require(np.array_equal(owners, addresses.repeat(leaves)), "an array and its leaves do not match")


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise HeapCorrupt(fault)
