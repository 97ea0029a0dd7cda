"""Surveys the heap, through the heap iterator and nothing else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from tgcview.agent.graph import graph_of
from tgcview.agent.reachability import Reachability
from tgcview.events.heap_contents import HeapContents
from tgcview.events.survey import FULL_CELL, HeapMap, HeapSurvey, RegionUse
from tgcview.events.vm import ClassCount
from tgcview.heap.summary import COMPILED, summarise
from tgcview.ti.heap import Column, Content, HeapIterator, Region, Walk

_CELLS = 6000
"""The total for all maps: about as many characters as a large terminal has."""
_LIVE, _DEAD, _DARK, _FREE = range(4)
_ORDER = ("allocate", "survivor", "eden", "tenure", "old", "size class", "arraylet leaf", "free")
_SLOW = "This install has no compiled loops, so a walk is slow. Install it again where there is a C compiler."


class Walked(NamedTuple):
    contents: HeapContents
    survey: HeapSurvey


def walk(heap: HeapIterator, time_s: float) -> Walked:
    with heap.exclusive():
        regions = [each for one in heap.heaps() for space in heap.spaces(one) for each in heap.regions(space)]
        batches = zip(*heap.object_batches(None, Walk.INCLUDE_HOLES), strict=True)
        starts, sizes, contents, classes = map(np.concatenate, batches)
        is_object = contents == Content.OBJECT
        addresses, classes, whole_sizes = starts[is_object], classes[is_object], sizes[is_object]
        leaves = [(region.start, region.size, region.spine) for region in regions if region.spine]
        leaf_starts, leaf_sizes, spines = np.array(leaves, np.int64).reshape(-1, 3).T
        # The leaves of an abandoned array have no spine among the objects.
        owned = addresses.searchsorted(spines, "right") > addresses.searchsorted(spines)
        owners = addresses.searchsorted(spines[owned])
        np.add.at(whole_sizes, owners, leaf_sizes[owned])
        reached = Reachability(heap, addresses, classes, whole_sizes)
        graph = graph_of(heap, *(each[reached.live] for each in (addresses, classes, whole_sizes)))

    uses = np.where(contents == Content.DARK_MATTER, _DARK, _FREE)
    uses[is_object] = np.where(reached.live, _LIVE, _DEAD)
    leaf_uses = np.full(len(leaves), _DARK)
    leaf_uses[owned] = np.where(reached.live[owners], _LIVE, _DEAD)
    places = starts.searchsorted(leaf_starts)
    starts, sizes = np.insert(starts, places, leaf_starts), np.insert(sizes, places, leaf_sizes)
    uses, holes = np.insert(uses, places, leaf_uses), np.insert(contents == Content.FREE, places, False)
    survey = HeapSurvey(
        time_s=time_s,
        maps=_maps(regions, sizes, uses),
        regions=_region_uses(regions, starts, sizes, uses, holes),
        live=_histogram(heap, classes[reached.live], whole_sizes[reached.live]),
        dead=_histogram(heap, classes[~reached.live], whole_sizes[~reached.live]),
        roots=reached.root_uses(),
        holdings=reached.holdings(),
        paths=reached.paths(),
    )
    return Walked(replace(summarise(graph, time_s), remarks=() if COMPILED else (_SLOW,)), survey)


def _histogram(heap: HeapIterator, classes: Column, sizes: Column) -> tuple[ClassCount, ...]:
    counts, totals = np.bincount(classes), np.bincount(classes, sizes)
    found = (
        ClassCount(heap.classes[n].name, counts.item(n), int(totals[n]))
        for n in np.flatnonzero(counts).tolist()
    )
    return tuple(sorted(found, key=lambda entry: -entry.size_bytes))


def _maps(regions: Sequence[Region], sizes: Column, uses: Column) -> tuple[HeapMap, ...]:
    """Objects and holes cover the regions exactly, so a running sum of sizes skips the gaps between regions."""
    ends = np.append(0, sizes.cumsum())
    totals = [np.append(0, (sizes * (uses == use)).cumsum()) for use in (_LIVE, _DEAD, _DARK)]
    ranges = [(region.name, region.size) for region in regions]
    if len(dict(ranges)) < len(ranges):
        ranges = [("regions", ends.item(-1))]
    maps, start = [], 0
    for name, size in ranges:
        edges = np.linspace(start, start + size, max(1, _CELLS * size // ends.item(-1)) + 1)
        shares = (FULL_CELL * np.diff(np.interp(edges, ends, total)) / np.diff(edges) for total in totals)
        maps.append(HeapMap(name, size, *(share.round().astype(np.uint8).tobytes() for share in shares)))
        start += size
    maps.sort(key=lambda each: _rank(each.name))
    # The semispaces change size at every scavenge. Drawing them as one map keeps the picture steady.
    if maps[0].name == "allocate":
        halves = zip(astuple(maps[0])[1:], astuple(maps[1])[1:], strict=True)
        maps[:2] = [HeapMap("nursery", *(allocate + survivor for allocate, survivor in halves))]
    return tuple(maps)


def _region_uses(
    regions: Sequence[Region], starts: Column, sizes: Column, uses: Column, holes: Column
) -> tuple[RegionUse, ...]:
    names = sorted({region.name for region in regions}, key=_rank)
    numbers = np.array([names.index(region.name) for region in regions])
    firsts = starts.searchsorted([region.start for region in regions])
    homes = numbers.repeat(np.diff(firsts, append=len(starts)))
    totals = np.bincount(4 * homes + uses, sizes, 4 * len(names)).astype(np.int64).reshape(-1, 4).tolist()
    found = []
    for number, (name, (live, dead, dark, free)) in enumerate(zip(names, totals, strict=True)):
        own, count = sizes[holes & (homes == number)], int(np.count_nonzero(numbers == number))
        size = live + dead + dark + free
        found.append(RegionUse(name, count, size, live, dead, dark, free, len(own), int(own.max(initial=0))))
    return tuple(found)


def _rank(name: str) -> int:
    """Orders regions from young to old, whichever semispace has the lower address."""
    return _ORDER.index(name) if name in _ORDER else len(_ORDER)
