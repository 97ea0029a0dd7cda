"""Signs in collections of the whole heap that it is full or fragmented."""

import math

from tgcview.analysis.totals.sums import Occurrences, OccurrencesByName
from tgcview.events import causes
from tgcview.events.gc import Collection, Heap, Pause

LARGE_BYTES = 64 << 10
_NOT_FOR_THE_HEAP = causes.NOT_FOR_MEMORY | causes.METASPACE
_FRAGMENTATION_REASONS = frozenset({"compact to meet allocation", "heap fragmented"})


class HeapPressure:
    def __init__(self) -> None:
        self.last_resorts = OccurrencesByName()
        """HotSpot's last tries before an OutOfMemoryError, which its GC log does not name: heap or metaspace."""
        self.thrashing = Occurrences()
        """The longest series of global collections that freed little of a full heap."""
        self.thrashing_heap: Heap | None = None
        self.fragmented = Occurrences()
        """Collections for a request that did not fit, though enough was free in total."""
        self.worst_fragmented: tuple[int, int] = (0, 0)
        """The largest request that did not fit, and the bytes that were free."""
        self._series = Occurrences()
        self._swept_until = -math.inf
        self._last_full = (-math.inf, 0)

    def add_humongous(self, at: float, pause: Pause) -> None:
        before = _heap_before(pause)
        if before and before.free_bytes >= before.total_bytes / 10:
            self.fragmented.add(at, pause.duration_ms)
            self.worst_fragmented = max(self.worst_fragmented, (0, before.free_bytes))

    def check_last_resort(self, at: float, pause: Pause, full: Collection) -> None:
        """Looks for a second full collection straight after the first, which frees nothing more."""
        before, after = full.before, full.after
        if not before or not after or pause.cause in causes.NOT_FOR_MEMORY:
            return
        (ended, left), self._last_full = self._last_full, (at + pause.duration_ms / 1000, after.used_bytes)
        if pause.cause == causes.METASPACE_LAST_RESORT:
            self.last_resorts.add("metaspace", at, pause.duration_ms)
        elif (
            pause.cause in causes.HEAP_REQUEST
            and at - ended < max(0.1, pause.duration_ms / 1000)
            and before.used_bytes <= left <= after.used_bytes + after.total_bytes / 100
            and not _full(after)
        ):
            self.last_resorts.add("heap", at, pause.duration_ms)

    def add_sweep(self, at: float, pause: Pause, swept: Collection) -> None:
        before, after = _heap_before(pause), swept.after
        if not before or not after or pause.cause in _NOT_FOR_THE_HEAP:
            return
        total, request = after.total_bytes, pause.requested_bytes or 0
        compacted = swept.compaction is not None and swept.compaction.reason in _FRAGMENTATION_REASONS
        room = after.old_free_bytes if compacted else before.free_bytes if request >= LARGE_BYTES else 0
        if room >= max(request, total / 10):
            self.fragmented.add(at, pause.duration_ms)
            self.worst_fragmented = max(self.worst_fragmented, (request, room))
        # One huge request after another brings on collections early, with little to free.
        if request >= total / 100 and pause.satisfied is not False:
            return
        freed, ran_s = (before.used_bytes - after.used_bytes) / max(1, total), at - self._swept_until
        self._swept_until = at + pause.duration_ms / 1000
        # The application may refill the young generation in between, so each one may free up to a quarter.
        back_to_back = ran_s < pause.duration_ms / 2000 and freed < 0.25 and after.used_bytes > total / 2
        if not back_to_back and (freed >= 0.1 or not _full(after)):
            self._series = Occurrences()
            return
        # If the application ran for 90% of the time since the last one, a new series begins.
        if ran_s > 9 * pause.duration_ms / 1000:
            self._series = Occurrences()
        self._series.add(at, pause.duration_ms)
        if self._series.count >= self.thrashing.count:
            # Parallel's committed size swings from one collection to the next.
            seen = self.thrashing_heap if self.thrashing is self._series else None
            self.thrashing = self._series
            self.thrashing_heap = seen if seen and seen.total_bytes > after.total_bytes else after


def _heap_before(pause: Pause) -> Heap | None:
    for collection in pause.collections:
        if collection.before:
            return collection.before
    return None


def _full(heap: Heap) -> bool:
    """The young generation may keep a third of the heap, even when the old generation is full."""
    old_is_full = heap.old_free_bytes < 0.05 * (heap.tenure_total_bytes or 0)
    return heap.used_bytes >= (0.6 if old_is_full else 0.75) * heap.total_bytes
