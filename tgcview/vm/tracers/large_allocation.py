"""largeAllocation and largeAllocationVerbose: what is allocated outside TLHs, and the room that is left for it."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from tgcview.events import trace_heap
from tgcview.formats.tgc.grammar import TOP_ROWS
from tgcview.formats.tgc.writing import allocation as text
from tgcview.ti.hooks import HookEvent, LocalGCEnd
from tgcview.vm import costs
from tgcview.vm.collectors.gencon import Gencon
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import CompactStart, ConcurrentHalted
from tgcview.vm.spaces.pool import Pool
from tgcview.vm.tracers.view import Report, Reports, VmView

_CLASS_BYTES = (2 ** (np.arange(4 * 33) / 4)).astype(np.int64)
"""Four size classes to each doubling."""
_NEW_SAMPLE_WEIGHT = 0.3


def _counted(pools: Iterable[Pool]) -> Counter[int]:
    return sum((pool.large_sizes for pool in pools), Counter())


def _profile(view: VmView[Standard], learn: bool) -> dict[int, float]:
    """The sizes that take most of what goes into tenure, each with its running share of those bytes."""
    collector = view.collector
    shares: dict[int, float] = view.state.get("shares", {})
    taken = {size: size * count for size, count in _counted(collector.tenure.pools).items()}
    increment = collector.increment
    if isinstance(collector, Gencon):
        whole = (increment.copying.tenured_bytes or 0) if increment.copying else 0
    else:
        whole = increment.allocation.total_bytes if increment.allocation else 0
    if learn and (whole := max(whole, sum(taken.values()))):
        weight = _NEW_SAMPLE_WEIGHT if "shares" in view.state else 1.0
        merged = {
            s: (1 - weight) * shares.get(s, 0) + weight * taken.get(s, 0) / whole for s in {*shares, *taken}
        }
        shares = view.state["shares"] = {size: merged[size] for size in _top(merged)}
    return shares


def _top(weights: Mapping[int, float]) -> list[int]:
    return sorted(weights, key=lambda size: (-weights[size], size))[:TOP_ROWS]


def _unusable_bytes(entries: Array, shares: Mapping[int, float]) -> int:
    """Free bytes left when an allocation first fails, if sizes keep their usual shares."""
    free = allocatable = float(entries.sum())
    for size in shares:
        share = sum(part for other, part in shares.items() if other >= size)
        # The request that finds no entry comes, on average, half an interval after the last that did.
        allocatable = min(allocatable, size * (int((entries // size).sum()) + 0.5) / share)
    return int(free - allocatable)


def estimate(view: VmView[Standard], event: HookEvent) -> Reports:
    if isinstance(event, LocalGCEnd) and event.backout:
        note = trace_heap.LargeAllocationNote("scavenge: aborted collection due to insufficient free space")
        yield Report(note, text.large_allocation_note(note))
    tenure, at_end = view.collector.tenure, not isinstance(event, CompactStart)
    shares, entries = _profile(view, learn=at_end), tenure.free_entries()[1]
    free = int(entries.sum())
    record = trace_heap.LargeAllocationTrace(
        merge_ms=round(costs.statistics_ms(len(_counted(tenure.pools))), 3),
        estimate_ms=round(costs.statistics_ms(len(entries)), 3),
        free_bytes=free or None,
        unusable_bytes=_unusable_bytes(entries, shares) if free else None,
    )
    yield Report(record, text.large_allocation(record, view.time_s))


def halted(_: VmView[Standard], event: ConcurrentHalted) -> Reports:
    note = trace_heap.LargeAllocationNote(f"concurrent mark halted: {event.state}, {event.status}")
    yield Report(note, text.large_allocation_note(note))


def sizes(view: VmView[Standard], event: HookEvent) -> Reports:
    collector, at_end = view.collector, not isinstance(event, CompactStart)
    tenure, shares = collector.tenure, _profile(view, learn=at_end)
    if at_end:
        if isinstance(collector, Gencon):
            yield _table("nursery", collector.nursery.allocate.base, _counted(collector.nursery.pools))
        yield _table("tenure", tenure.base, _counted(tenure.pools))
        yield _table("tenure", tenure.base, shares, averaged=True)
    entries = np.sort(tenure.free_entries()[1])
    unusable = entries[np.cumsum(entries) <= _unusable_bytes(entries, shares)]
    record = trace_heap.FreeSizesTrace(_by_class(entries), _by_class(unusable))
    indexes = {each.size_bytes: int(_CLASS_BYTES.searchsorted(each.size_bytes)) for each in record.free}
    yield Report(record, text.free_sizes(record, tenure.base, int(entries.sum()), indexes))


def _classes_of(exact: Array) -> Array:
    classes: Array = _CLASS_BYTES[_CLASS_BYTES.searchsorted(exact, "right") - 1]
    return classes


def _table(space: str, address: int, amounts: Mapping[int, float], averaged: bool = False) -> Report:
    """A table of counts by size, or with `averaged` of shares of the bytes."""

    def ranked(among: Mapping[int, float]) -> tuple[trace_heap.LargeSize, ...]:
        if averaged:
            return tuple(
                trace_heap.LargeSize(size, percent=round(100 * among[size], 4)) for size in _top(among)
            )
        largest = _top({size: size * count for size, count in among.items()})
        return tuple(trace_heap.LargeSize(size, count=int(among[size])) for size in largest)

    by_class: dict[int, float] = {}
    for size, amount in zip(_classes_of(np.array([*amounts])).tolist(), amounts.values(), strict=True):
        by_class[size] = by_class.get(size, 0) + amount
    record = trace_heap.LargeSizesTrace(space, averaged, ranked(amounts))
    return Report(record, text.large_sizes(record, address, ranked(by_class)))


def _by_class(entries: Array) -> tuple[trace_heap.FreeSize, ...]:
    counts = sorted(Counter(_classes_of(entries).tolist()).items(), reverse=True)
    return tuple(trace_heap.FreeSize(size, count, size * count) for size, count in counts)
