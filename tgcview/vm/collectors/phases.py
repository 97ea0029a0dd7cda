"""Tracing, sweeping and compacting, for any policy to compose."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tgcview.events.trace import CompactionThread
from tgcview.ti.hooks import ObjectDelete, ObjectRename
from tgcview.vm import costs
from tgcview.vm.heap.objects import Array, ObjectTable
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.pool import Pool

_NARROW = 16
"""Below this width a frontier is cheaper to follow one object at a time."""


def trace(objects: ObjectTable, seeds: Array, floor: int) -> Array:
    """The rows from `floor` on that `seeds` reach without passing through an earlier row, ascending."""
    marked = np.zeros(objects.top - floor, np.bool_)
    claims = np.empty(objects.top - floor, np.int32)
    references = seeds
    while len(references):
        found = (references[references >= floor] - floor).astype(np.intp)
        found = found[~marked[found]]
        # Of several references to one object, the last to write its claim keeps it.
        claims[found] = order = np.arange(len(found), dtype=np.int32)
        found = found[claims[found] == order]
        marked[found] = True
        frontier = found + floor
        if len(frontier) < _NARROW:
            frontier = _follow_chains(objects, frontier.tolist(), marked, floor)
        references = objects.slots[objects.slot_positions(frontier)]
    return np.flatnonzero(marked) + floor


def _follow_chains(objects: ObjectTable, stack: list[int], marked: Array, floor: int) -> Array:
    """Scan marked objects until none is left or the work widens, and return those still to scan."""
    starts, slots, is_marked = objects.slot_start.data, objects.slots.data, marked.view(np.uint8).data
    while 0 < len(stack) < 2 * _NARROW and starts[stack[-1] + 1] - starts[stack[-1]] <= _NARROW:
        row = stack.pop()
        for target in slots[starts[row] : starts[row + 1]]:
            if target >= floor and not is_marked[target - floor]:
                is_marked[target - floor] = 1
                stack.append(target)
    return np.array(stack, np.intp)


def mark(runtime: Runtime, pools: Sequence[Pool]) -> None:
    """Trace the whole heap, and drop the rows of what was not reached."""
    objects = runtime.objects
    live = trace(objects, objects.root_rows(), 1)
    report_deaths(runtime, pools, 1, live)
    # Settled rows before the first dead one keep their numbers.
    intact = min(int(np.count_nonzero(live == np.arange(1, len(live) + 1))), objects.settled - 1)
    start = intact + 1
    inbound = np.flatnonzero(objects.slots[: objects.slot_start[start]] >= start)
    objects.retain(start, live[intact:], inbound)


class Swept(NamedTuple):
    """A pool's live objects in address order."""

    pool: Pool
    rows: Array
    addresses: Array
    sizes: Array


def sweep(objects: ObjectTable, pools: Sequence[Pool]) -> list[Swept]:
    rows = objects.address[1 : objects.top].argsort(kind="stable") + 1
    addresses, sizes = objects.address[rows], objects.size[rows]
    swept = []
    for pool in pools:
        inside = slice(*addresses.searchsorted([pool.base, pool.end]))
        pool.sweep(addresses[inside], sizes[inside])
        swept.append(Swept(pool, rows[inside], addresses[inside], sizes[inside]))
    return swept


def compact(runtime: Runtime, swept: Sequence[Swept]) -> tuple[CompactionThread, ...]:
    """Slide each pool's objects down to its base. The GC threads take equal shares of its bytes."""
    threads = runtime.options.gc_threads
    work = np.zeros((threads, 3), np.int64)
    for pool, rows, addresses, sizes in swept:
        offsets = np.cumsum(sizes) - sizes
        targets = pool.base + offsets
        moved = targets != addresses
        report_moves(runtime, addresses[moved], targets[moved])
        runtime.objects.address[rows] = targets
        pool.sweep(targets, sizes)
        cuts = offsets.searchsorted(np.arange(threads + 1) * int(sizes.sum()) // threads)
        for thread in range(threads):
            share = slice(cuts[thread], cuts[thread + 1])
            work[thread] += moved[share].sum(), sizes[share][moved[share]].sum(), len(rows[share])
    root_fixup_ms = costs.fixup_ms(len(runtime.objects.root_rows())) / threads
    return tuple(
        CompactionThread(
            thread=thread,
            setup_ms=costs.COMPACT_SETUP_MS,
            move_ms=costs.move_ms(moved_objects, moved_bytes),
            fixup_ms=costs.fixup_ms(fixup_objects),
            root_fixup_ms=root_fixup_ms,
            moved_objects=moved_objects,
            moved_bytes=moved_bytes,
            fixup_objects=fixup_objects,
        )
        for thread, (moved_objects, moved_bytes, fixup_objects) in enumerate(work.tolist())
    )


def report_deaths(runtime: Runtime, pools: Sequence[Pool], floor: int, live: Array) -> None:
    if runtime.hooks.wanted(ObjectDelete):
        dead = np.delete(runtime.objects.address[floor : runtime.objects.top], live - floor)
        for pool in pools:
            for address in dead[pool.holds(dead)].tolist():
                runtime.hooks.fire(ObjectDelete(*runtime.stamp, address, pool.name))


def report_moves(runtime: Runtime, old_addresses: Array, new_addresses: Array) -> None:
    if runtime.hooks.wanted(ObjectRename):
        for old, new in zip(old_addresses.tolist(), new_addresses.tolist(), strict=True):
            runtime.hooks.fire(ObjectRename(*runtime.stamp, old, new))
