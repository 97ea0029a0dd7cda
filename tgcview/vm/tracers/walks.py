"""The options that walk the heap in address order: dump, terse, and the fragmentation of heap."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tgcview.events import trace_heap
from tgcview.formats.tgc.writing import heap as text
from tgcview.ti.hooks import GlobalGCEnd, HookEvent, LocalGCEnd
from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.classes import CLASSES, FILLER
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import PhaseEnded
from tgcview.vm.spaces.pool import MIN_FREE_BYTES
from tgcview.vm.spaces.regions import FREE, OBJECTS
from tgcview.vm.tracers.view import Report, Reports, VmView
from tgcview.vm_protocol.options import MIB

_RANGES = 20
_ROWS_AT_ONCE = 1 << 16
_PRIMITIVES = {"byte": "B", "char": "C", "int": "I", "long": "J"}


def _internal_name(name: str) -> str:
    element, dimensions = name.replace("[]", "").replace(".", "/"), name.count("[]")
    return "[" * dimensions + _PRIMITIVES.get(element, f"L{element};") if dimensions else element


NAMES = tuple("" if number == FILLER else _internal_name(each.name) for number, each in enumerate(CLASSES))
"""Class names as the JVM spells them, by class number. A hole has an empty name."""


class Walk(NamedTuple):
    """Objects and the holes between them, by address."""

    addresses: Array
    sizes: Array
    classes: Array

    def where(self, chosen: Array) -> "Walk":
        return Walk(*(column[chosen] for column in self))


def _walk(collector: Standard | Balanced) -> Walk:
    objects = collector.runtime.objects
    rows = np.flatnonzero(objects.java_class[1 : objects.top] != FILLER) + 1
    addresses, sizes = objects.address[rows], objects.size[rows].astype(np.int64)
    if isinstance(collector, Balanced):
        regions = collector.regions
        starts = regions.base + regions.region_bytes * np.flatnonzero(np.isin(regions.state, (FREE, OBJECTS)))
        ends, sizes = starts + regions.region_bytes, regions.footprints(sizes)
    else:
        starts, ends = np.array(
            [(space.base, space.base + space.size) for space in collector.spaces_in_use]
        ).T
    # A hole runs from the end of an object, or the start of a space, to the next object or the space's end.
    lows = np.sort(np.append(addresses + sizes, np.setdiff1d(starts, ends)), kind="stable")
    highs = np.sort(np.append(addresses, np.setdiff1d(ends, starts)), kind="stable")
    holes = highs > lows
    both = Walk(
        np.append(addresses, lows[holes]),
        np.append(sizes, (highs - lows)[holes]),
        np.append(objects.java_class[rows], np.full(holes.sum(), FILLER)),
    )
    return both.where(both.addresses.argsort(kind="stable"))


def _ranking(classes: Array, sizes: Array) -> tuple[trace_heap.ClassCount, ...]:
    counts, totals = (np.bincount(classes, weights, len(NAMES)).tolist() for weights in (None, sizes))
    rows = (
        trace_heap.ClassCount(n, c, int(t)) for n, c, t in zip(NAMES, counts, totals, strict=True) if n and c
    )
    return tuple(sorted(rows, key=lambda row: (-row.size_bytes, row.name)))


def _named(*columns: Array) -> Iterator[Any]:
    """Rows whose last column is a class, a slice at a time so that a large heap does not become one list."""
    for first in range(0, len(columns[0]), _ROWS_AT_ONCE):
        *numbers, classes = (column[first : first + _ROWS_AT_ONCE].tolist() for column in columns)
        yield from zip(*numbers, map(NAMES.__getitem__, classes), strict=True)


def terse(view: VmView[Standard | Balanced], event: HookEvent) -> Reports:
    walk, at_end = _walk(view.collector), isinstance(event, LocalGCEnd | GlobalGCEnd)
    holes = walk.sizes[walk.classes == FILLER]
    record = trace_heap.HeapWalkTrace(
        gc_count=view.gc_count,
        at_end=at_end,
        objects=len(walk.sizes) - len(holes),
        object_bytes=int(walk.sizes.sum() - holes.sum()),
        holes=len(holes),
        hole_bytes=int(holes.sum()),
        classes=_ranking(walk.classes, walk.sizes),
        whole=True,
    )
    yield Report(record, text.terse(record.gc_count, at_end, _named(*walk)))


def dump(view: VmView[Standard | Balanced], event: PhaseEnded) -> Reports:
    if event.name != "sweep":
        return
    walk = _walk(view.collector)
    places = np.flatnonzero(walk.classes == FILLER)
    gaps, after = walk.where(places), walk.where(np.minimum(places + 1, len(walk.sizes) - 1))
    neighbours = np.where(after.addresses == gaps.addresses + gaps.sizes, after.classes, FILLER)
    buckets = np.minimum(np.frexp(gaps.sizes)[1] - 1, trace_heap.GAP_BUCKETS - 1)
    counts, sizes = (
        tuple(map(int, np.bincount(buckets, weights, trace_heap.GAP_BUCKETS)))
        for weights in (None, gaps.sizes)
    )
    largest, ranking = int(gaps.sizes.max(initial=0)), _ranking(neighbours, gaps.sizes)
    record = trace_heap.FreeGapsTrace(view.gc_count, counts, sizes, largest, ranking, whole=True)
    yield Report(
        record, text.dump(record.gc_count, _named(gaps.addresses, gaps.sizes, after.sizes, neighbours))
    )


def fragmentation(view: VmView[Collector], event: PhaseEnded) -> Reports:
    collector = view.collector
    if event.name != "sweep" or not isinstance(collector, Standard | Balanced):
        return
    if isinstance(collector, Balanced):
        regions = collector.regions
        base, span = regions.base, regions.count * regions.region_bytes
    else:
        base, span = collector.tenure.base, collector.tenure.size
    walk = _walk(collector)
    holes = walk.where((walk.classes == FILLER) & (walk.addresses < base + span))
    cuts = np.append(np.arange(base, base + span, max(MIB, span // _RANGES // MIB * MIB)), base + span)
    usable = holes.sizes >= MIN_FREE_BYTES
    free, dark = (_by_range(holes.where(chosen), cuts) for chosen in (usable, ~usable))
    # The text gives the ranges in KiB.
    rows = np.column_stack([cuts[:-1], np.diff(cuts), free >> 10 << 10, dark >> 10 << 10]).tolist()
    heap = collector.occupancy()
    record = trace_heap.FragmentationTrace(
        tenure_bytes=(heap.tenure_total_bytes or heap.total_bytes) // MIB * MIB,
        free_bytes=int(free.sum()),
        dark_matter_bytes=int(dark.sum()),
        sweep_ms=round(event.duration_ms, 3),
        ranges=tuple(trace_heap.HeapRange(*row) for row in rows),
    )
    yield Report(record, text.fragmentation(record, view.time_s))


def _by_range(holes: Walk, cuts: Array) -> Array:
    begun = holes.addresses.searchsorted(cuts)
    overhang = np.maximum(np.append(0, holes.addresses + holes.sizes)[begun] - cuts, 0)
    sizes: Array = np.diff(np.append(0, np.cumsum(holes.sizes))[begun] - overhang)
    return sizes
