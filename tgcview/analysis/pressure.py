"""Whether collections of the whole heap find room, and whether requests fit in it."""

import math

from tgcview.analysis.totals.sums import Occurrences, OccurrencesByName
from tgcview.events import causes
from tgcview.events.gc import Collection, Heap, Pause

LARGE_BYTES = 64 << 10
_FOR_ROOM = frozenset({"compact to meet allocation", "heap fragmented"})


class HeapPressure:
    def __init__(self) -> None:
        self.last_resorts = OccurrencesByName()
        """HotSpot's last tries before an OutOfMemoryError, which its GC log does not name: heap or metaspace."""
        self.thrashing = Occurrences()
        """The longest row of global collections that freed little of a full heap."""
        self.thrashing_heap: Heap | None = None
        self.fragmented = Occurrences()
        self.worst_fragmented: tuple[int, int] = (0, 0)
        """The largest request that did not fit, and the bytes that were free."""
        self._row = Occurrences()
        self._swept_until = -math.inf
        self._last_full = (-math.inf, 0)

    def add_humongous(self, at: float, pause: Pause) -> None:
        before = next((c.before for c in pause.collections if c.before), None)
        if before and before.free_bytes >= before.total_bytes / 10:
            self.fragmented.add(at, pause.duration_ms)
            self.worst_fragmented = max(self.worst_fragmented, (0, before.free_bytes))

    def check_last_resort(self, at: float, pause: Pause, full: Collection) -> None:
        """A second full collection with nothing allocated since the first, which frees nothing either."""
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
        before, after = next((c.before for c in pause.collections if c.before), None), swept.after
        if not before or not after or pause.cause in causes.NOT_FOR_MEMORY:
            return
        total, request = after.total_bytes, pause.requested_bytes or 0
        compacted = swept.compaction is not None and swept.compaction.reason in _FOR_ROOM
        room = after.old_free_bytes if compacted else before.free_bytes if request >= LARGE_BYTES else 0
        if room >= max(request, total / 10):
            self.fragmented.add(at, pause.duration_ms)
            self.worst_fragmented = max(self.worst_fragmented, (request, room))
        # One huge request after another brings on collections early, with little to free.
        if request >= total / 100 and pause.satisfied is not False:
            return
        freed, ran_s = (before.used_bytes - after.used_bytes) / max(1, total), at - self._swept_until
        self._swept_until = at + pause.duration_ms / 1000
        # Between full collections the application may have the young generation, and so a little more to free.
        relentless = ran_s < pause.duration_ms / 2000 and freed < 0.25 and after.used_bytes > total / 2
        if not relentless and (freed >= 0.1 or not _full(after)):
            self._row = Occurrences()
            return
        # After a spell of ordinary running, it is the first of a new row.
        if ran_s > 9 * pause.duration_ms / 1000:
            self._row = Occurrences()
        self._row.add(at, pause.duration_ms)
        if self._row.count >= self.thrashing.count:
            # Parallel's committed size swings from one collection to the next.
            seen = self.thrashing_heap if self.thrashing is self._row else None
            self.thrashing = self._row
            self.thrashing_heap = seen if seen and seen.total_bytes > after.total_bytes else after


def _full(heap: Heap) -> bool:
    """A collector may keep a third of the heap for the young, however little room the old have."""
    old_is_full = heap.old_free_bytes < 0.05 * (heap.tenure_total_bytes or 0)
    return heap.used_bytes >= (0.6 if old_is_full else 0.75) * heap.total_bytes
