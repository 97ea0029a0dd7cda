"""dump and terse, which print a line for each object. Only a summary is kept."""

from collections import Counter
from functools import partial
from heapq import nsmallest

from tgcview.events.trace_heap import GAP_BUCKETS, ClassCount, FreeGapsTrace, HeapWalkTrace
from tgcview.formats.tgc.grammar import ENDS, FLUSHED, INTERRUPTED, TOP_ROWS, Line, Openers, Report

MAX_CLASSES = 100_000
"""Further classes count towards the totals, but cannot enter the ranking."""

_DUMP = Line("<GC(%d) Dumping Middleware Heap free blocks")
_BLOCK = Line("<GC(%d) %x freelen=x%x>")
_BLOCK_THEN_OBJECT = Line("<GC(%d) %x freelen=x%x -- x%x %s>")

_WALK_BEFORE = Line("*** gc(%d) ***")
_WALK_AFTER = Line("** gc(%d) done **")
_OBJECT = Line("*DH(%d)* %x a x%x %s")
_HOLE = Line("*DH(%d)* %x f x%x")


class _Ranking:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()

    def add(self, name: str, size: int) -> None:
        if name in self._counts or len(self._counts) < MAX_CLASSES:
            self._counts[name] += 1
            self._bytes[name] += size

    def top(self) -> tuple[ClassCount, ...]:
        largest = nsmallest(TOP_ROWS, self._bytes.items(), key=lambda item: (-item[1], item[0]))
        return tuple(ClassCount(name, self._counts[name], size) for name, size in largest)


def _dump(gc_count: int) -> Report:
    """The VM lists each dead object; those that touch make one gap."""
    counts, sizes = [0] * GAP_BUCKETS, [0] * GAP_BUCKETS
    neighbours = _Ranking()
    start = end = largest = 0
    while True:
        came, values = yield _BLOCK, _BLOCK_THEN_OBJECT, FLUSHED
        if came in ENDS or values[1] != end:
            if gap := end - start:
                bucket = min(gap.bit_length() - 1, GAP_BUCKETS - 1)
                counts[bucket] += 1
                sizes[bucket] += gap
                largest = max(largest, gap)
            if came in ENDS:
                return FreeGapsTrace(
                    gc_count, tuple(counts), tuple(sizes), largest, neighbours.top(), came is INTERRUPTED
                )
            start = values[1]
        end = values[1] + values[2]
        if came is _BLOCK_THEN_OBJECT:
            neighbours.add(values[4], end - start)


def _walk(at_end: bool, gc_count: int) -> Report:
    classes = _Ranking()
    objects = object_bytes = holes = hole_bytes = 0
    while True:
        came, values = yield _OBJECT, _HOLE, FLUSHED
        if came is _OBJECT:
            objects += 1
            object_bytes += values[2]
            classes.add(values[3], values[2])
        elif came is _HOLE:
            holes += 1
            hole_bytes += values[2]
        else:
            whole = came is INTERRUPTED
            return HeapWalkTrace(
                gc_count, at_end, objects, object_bytes, holes, hole_bytes, classes.top(), whole
            )


OPENERS: Openers = {_DUMP: _dump, _WALK_BEFORE: partial(_walk, False), _WALK_AFTER: partial(_walk, True)}
