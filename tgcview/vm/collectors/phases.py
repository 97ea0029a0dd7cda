"""Phases that the policies share: dropping dead objects, sweeping and compacting."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tgcview.events.gc import Compaction
from tgcview.events.trace import CompactionThread
from tgcview.ti.hooks import ObjectDelete, ObjectRename
from tgcview.vm import costs
from tgcview.vm.heap.objects import Array, ObjectTable
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.pool import Space


class AddressRange(Protocol):
    name: str

    def holds(self, addresses: Array) -> Array: ...


def drop_dead(runtime: Runtime, spaces: Sequence[AddressRange], live: Array) -> None:
    """Drop every object but `live`, which is ascending."""
    objects = runtime.objects
    report_deaths(runtime, spaces, 1, live)
    # Settled rows before the first dead one keep their numbers.
    intact = min(int(np.count_nonzero(live == np.arange(1, len(live) + 1))), objects.settled - 1)
    start = intact + 1
    inbound = np.flatnonzero(objects.slots[: objects.slot_start[start]] >= start)
    objects.retain(start, live[intact:], inbound)


class Swept(NamedTuple):
    """A space's live objects in address order."""

    space: Space
    rows: Array
    addresses: Array
    sizes: Array


def sweep(objects: ObjectTable, spaces: Sequence[Space]) -> list[Swept]:
    rows = objects.address[1 : objects.top].argsort(kind="stable") + 1
    addresses, sizes = objects.address[rows], objects.size[rows]
    swept = []
    for space in spaces:
        inside = slice(*addresses.searchsorted([space.base, space.base + space.size]))
        space.sweep(addresses[inside], sizes[inside])
        swept.append(Swept(space, rows[inside], addresses[inside], sizes[inside]))
    return swept


class Compactor:
    """Moves objects, and shares the work among the GC threads by equal numbers of bytes."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._work = np.zeros((runtime.options.gc_threads, 3), np.int64)

    def slide(self, swept: Swept) -> None:
        targets = swept.space.base + np.cumsum(swept.sizes) - swept.sizes
        self.move(swept.rows, swept.sizes, targets)
        swept.space.sweep(targets, swept.sizes)

    def move(self, rows: Array, sizes: Array, targets: Array) -> None:
        runtime, threads = self._runtime, len(self._work)
        addresses = runtime.objects.address[rows]
        moved = targets != addresses
        report_moves(runtime, addresses[moved], targets[moved])
        runtime.objects.address[rows] = targets
        cuts = (np.cumsum(sizes) - sizes).searchsorted(np.arange(threads + 1) * int(sizes.sum()) // threads)
        for thread in range(threads):
            share = slice(cuts[thread], cuts[thread + 1])
            self._work[thread] += moved[share].sum(), sizes[share][moved[share]].sum(), len(rows[share])

    def result(self, reason: str | None) -> tuple[Compaction, tuple[CompactionThread, ...]]:
        root_fixup_ms = costs.fixup_ms(len(self._runtime.objects.root_rows())) / len(self._work)
        shares = tuple(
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
            for thread, (moved_objects, moved_bytes, fixup_objects) in enumerate(self._work.tolist())
        )
        # The threads wait for each other between the stages.
        duration_ms = max(share.setup_ms + share.move_ms for share in shares)
        duration_ms += max(share.fixup_ms + share.root_fixup_ms for share in shares)
        moved_objects, moved_bytes, _ = self._work.sum(axis=0).tolist()
        return Compaction(moved_objects, moved_bytes, duration_ms, reason), shares


def report_deaths(runtime: Runtime, spaces: Sequence[AddressRange], floor: int, live: Array) -> None:
    if runtime.hooks.wanted(ObjectDelete):
        dead = np.delete(runtime.objects.address[floor : runtime.objects.top], live - floor)
        for space in spaces:
            for address in dead[space.holds(dead)].tolist():
                runtime.hooks.fire(ObjectDelete(*runtime.stamp, address, space.name))


def report_moves(runtime: Runtime, old_addresses: Array, new_addresses: Array) -> None:
    if runtime.hooks.wanted(ObjectRename):
        for old, new in zip(old_addresses.tolist(), new_addresses.tolist(), strict=True):
            runtime.hooks.fire(ObjectRename(*runtime.stamp, old, new))
