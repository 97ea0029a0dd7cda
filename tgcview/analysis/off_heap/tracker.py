"""Follows the resident size's parts, classes, loaders and direct buffers, in bounded memory."""

from bisect import insort
from typing import NamedTuple

from tgcview.analysis.off_heap.piling import Pile
from tgcview.analysis.off_heap.summary import Level, OffHeapSummary, Part, split
from tgcview.analysis.trend import BoundedSeries
from tgcview.events.base import Event
from tgcview.events.counters import Classes, CounterSample, Space
from tgcview.events.off_heap import ClassLoaders, DirectBuffers, ResidentSample
from tgcview.events.vm import MemorySample, category_named

_POINTS = 128
_KEPT_LISTS = 32
_METASPACE_PER_CLASS_BYTE = 2
"""The least to expect, where the counters have no metaspace yet or an old figure."""


class Collections:
    """When a count of collections last rose."""

    def __init__(self) -> None:
        self._seen: dict[bool, tuple[float, int]] = {}
        self._between: tuple[float, float] | None = None

    def add(self, at: float, count: int, own: bool = True) -> None:
        """The reading's `own` count and the run's are of different things."""
        if (seen := self._seen.get(own)) and count > seen[1]:
            self._between = seen[0], at
        self._seen[own] = at, count

    def during(self, pile: Pile) -> bool:
        """Whether one ran when there was something of this rise to free."""
        return self._between is not None and self._between[1] > pile.first[0] + pile.seconds / 5


class _Anchor(NamedTuple):
    space: Space
    class_bytes: int


class OffHeapTracker:
    def __init__(self) -> None:
        self.allocated, self.heap, self.code, self.stacks, self.swapped, self.outside_heap = (
            BoundedSeries(lowest=False, most=_POINTS) for _ in range(6)
        )
        """`allocated` is the resident size less the heap, code, stacks and files."""
        self.metaspace = BoundedSeries(lowest=False, most=_POINTS)
        self.buffers, self.classes, self.unloaded = (
            BoundedSeries(lowest=True, most=_POINTS) for _ in range(3)
        )
        self.buffer_collections = Collections()
        self.loaders: list[tuple[float, ClassLoaders]] = []
        self._first_resident: ResidentSample | None = None
        self._resident: ResidentSample | None = None
        self._first_buffers: DirectBuffers | None = None
        self.latest_buffers: DirectBuffers | None = None
        self._metaspace: Level | None = None
        self._classes: Level | None = None
        self._counted: Classes | None = None
        self._anchor: _Anchor | None = None

    def add(self, at: float, event: Event, pauses: int) -> None:
        if isinstance(event, ResidentSample):
            self._add_resident(at, event)
        elif isinstance(event, DirectBuffers):
            self._add_buffers(at, event, pauses)
        elif isinstance(event, ClassLoaders):
            self._add_loaders(at, event)
        elif isinstance(event, CounterSample) and event.classes:
            self._add_counters(at, event.classes, event.metaspace)
        elif isinstance(event, MemorySample) and (classes := category_named(event.roots, "Classes")):
            cache = category_named(classes.children, "Shared Class Cache")
            self._add_metaspace(at, classes.bytes_deep - (cache.bytes_deep if cache else 0))

    def summary(self) -> OffHeapSummary | None:
        if not (self._resident or self.latest_buffers or self._classes):
            return None
        return OffHeapSummary(
            self._first_resident,
            self._resident,
            self._parts(),
            tuple(self.outside_heap.points),
            self._classes,
            self._counted.unloaded if self._counted else None,
            self.latest_buffers,
            self.loaders[0][1] if self.loaders else None,
            self.loaders[-1][1] if self.loaders else None,
        )

    def _parts(self) -> tuple[Part, ...]:
        if not self._first_resident or not self._resident:
            return ()
        metaspace = self._metaspace or (None, None)
        buffers = [each.size_bytes if each else None for each in (self._first_buffers, self.latest_buffers)]
        first, latest = map(split, (self._first_resident, self._resident), metaspace, buffers)
        exact = {
            "files",
            *(("direct_buffers",) if self.latest_buffers and not self.latest_buffers.estimated else ()),
        }
        return tuple(
            Part(name, size, size - first.get(name, 0), name not in exact) for name, size in latest.items()
        )

    def _add_resident(self, at: float, sample: ResidentSample) -> None:
        # A change is only of use between samples that have the same parts.
        if not self._first_resident or (self._first_resident.heap_bytes is None) != (
            sample.heap_bytes is None
        ):
            self._first_resident = sample
        self._resident = sample
        if sample.heap_bytes is None:
            return
        outside = max(0, sample.total_bytes - sample.file_bytes - sample.heap_bytes)
        code, stacks = sample.code_bytes or 0, sample.stack_bytes or 0
        self.outside_heap.add(at, outside)
        self.allocated.add(at, outside - code - stacks)
        self.heap.add(at, sample.heap_bytes)
        self.code.add(at, code)
        self.stacks.add(at, stacks)
        self.swapped.add(at, sample.swapped_bytes)

    def _add_buffers(self, at: float, sample: DirectBuffers, pauses: int) -> None:
        self._first_buffers, self.latest_buffers = self._first_buffers or sample, sample
        self.buffers.add(at, sample.size_bytes)
        own = sample.collections
        self.buffer_collections.add(at, pauses if own is None else own, own is not None)

    def _add_loaders(self, at: float, reading: ClassLoaders) -> None:
        kept = self.loaders
        if all(at != known for known, _ in kept):
            insort(kept, (at, reading), key=lambda entry: entry[0])
        if len(kept) > _KEPT_LISTS:
            del kept[min(range(1, len(kept) - 1), key=lambda n: kept[n + 1][0] - kept[n - 1][0])]
        if not self._counted:
            self._classes = Level(kept[0][1].classes, kept[-1][1].classes)
            self.classes.add(at, reading.classes)

    def _add_counters(self, at: float, classes: Classes, space: Space | None) -> None:
        first = self._classes.first if self._classes and self._counted else classes.live
        self._counted, self._classes = classes, Level(first, classes.live)
        self.classes.add(at, classes.live)
        self.unloaded.add(at, classes.unloaded)
        size = _METASPACE_PER_CLASS_BYTE * classes.size_bytes
        if space:
            # The counters give metaspace as the latest collection left it. It has grown with the classes since.
            if not self._anchor or self._anchor.space != space:
                self._anchor = _Anchor(space, max(1, classes.size_bytes))
            size = max(size, space.committed_bytes * max(1, classes.size_bytes) // self._anchor.class_bytes)
        self._add_metaspace(at, size)

    def _add_metaspace(self, at: float, size_bytes: int) -> None:
        self._metaspace = Level(self._metaspace.first if self._metaspace else size_bytes, size_bytes)
        self.metaspace.add(at, size_bytes)
