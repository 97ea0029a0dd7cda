"""allocation: a table of threads when their caches are flushed, then totals when the collection starts."""

from heapq import nlargest
from operator import add, ge, gt, sub

from tgcview.events.trace import AllocationTrace, ThreadAllocation
from tgcview.formats.tgc.grammar import INTERRUPTED, MAX_NAME, Line, Openers, Report, expect

MAX_THREADS = 256
"""The threads that allocated most are kept. The totals cover them all."""

_THREADS = Line("----- Per Thread Allocation Statistics %s ----")
_HEADER = Line("JVM thread ID | name | refresh/remaining cache size | %s")
_COUNTS = "%d %d | %d %d | %d"
_TAILS = {True: f"%s | %d %d | %d %d | {_COUNTS}", False: f"%s | %d %d | {_COUNTS}"}
# A name may hold a line feed: the row then has a first part and a last.
_ROWS = {non_zero: (Line(f"%x | {tail}"), Line(tail)) for non_zero, tail in _TAILS.items()}
_FIRST_PART = Line("%r", r"[0-9A-F]{8,16}+ \|[^|]*+")

_TOTALS = Line("----- Cumulative Allocation Statistics ----")
_TOTAL = Line("%r: %d", r"(?:TLH|Normal) [A-Za-z ]{1,40}+")
_LABELS = (
    "TLH Refresh Bytes Fresh",
    "Normal Allocated Bytes",
    "TLH Discarded Bytes",
    "TLH Refresh Count Fresh",
    "Normal Allocated Count",
)
_Counts = tuple[int, ...]
"""In the order of the labels, which is that of the records' fields."""
_ZERO: _Counts = (0,) * len(_LABELS)


class AllocationReports:
    def __init__(self) -> None:
        self._threads: dict[tuple[int, str], tuple[_Counts, int]] = {}
        self._sum = _ZERO
        self._previous = _ZERO
        self._previous_reused = 0
        self._balanced = False

    def openers(self) -> Openers:
        return {_THREADS: self._thread_table, _TOTALS: self._totals}

    def _thread_table(self, _time: str) -> Report:
        (columns,) = yield from expect(_HEADER)
        row, last_part = _ROWS["non-0" in columns]
        while True:
            came, values = yield row, _FIRST_PART
            if came is _FIRST_PART:
                address, _, name = values[0].partition("|")
                came, values = yield row, last_part
                if came is last_part:
                    values = [int(address, 16), f"{name.lstrip()}\n{values[0]}"[:MAX_NAME], *values[1:]]
            if came is INTERRUPTED:
                return None
            objects, object_bytes, tlhs, tlh_bytes, discarded = values[-5:]
            self._add((values[0], values[1]), (tlh_bytes, object_bytes, discarded, tlhs, objects), values[2])

    def _add(self, thread: tuple[int, str], counts: _Counts, refresh_size: int) -> None:
        self._sum = tuple(map(add, self._sum, counts))
        # Caches are also flushed for a heap walk, so one collection can follow several tables.
        if thread in self._threads:
            counts = tuple(map(add, self._threads[thread][0], counts))
        self._threads[thread] = counts, refresh_size
        if len(self._threads) > 8 * MAX_THREADS:
            self._trim()

    def _trim(self) -> None:
        def allocated(item: tuple[object, tuple[_Counts, int]]) -> int:
            tlh, non_tlh, discarded, *_ = item[1][0]
            return tlh - discarded + non_tlh

        if len(self._threads) > MAX_THREADS:
            self._threads = dict(nlargest(MAX_THREADS, self._threads.items(), key=allocated))

    def _totals(self) -> Report:
        self._trim()
        threads, by_threads = self._threads, self._sum
        self._threads, self._sum = {}, _ZERO
        found: dict[str, int] = {}
        while "Normal Allocated Bytes" not in found and len(found) < 64:
            label, value = yield from expect(_TOTAL)
            found[label] = value
        if not found.keys() >= {*_LABELS}:
            return None
        printed = counts = tuple(found[label] for label in _LABELS)
        if any(map(gt, by_threads, printed)):
            # Some of the rows are from a VM that died before it printed their totals.
            threads = {}
        reused = found.get("TLH Refresh Count Reused")
        earlier, earlier_reused = self._previous, self._previous_reused
        self._previous, self._previous_reused = printed, reused or 0
        repeated = 0
        # A mark increment of the balanced policy prints the totals without resetting them.
        unlisted = tuple(map(sub, printed, by_threads))
        self._balanced |= earlier != _ZERO and bool(threads) and unlisted == earlier
        # Threads that have ended are not listed either, so only an exact match proves the policy.
        if self._balanced and threads and all(map(ge, unlisted, earlier)):
            counts, repeated = tuple(map(sub, printed, earlier)), earlier[0] - earlier[2]
            reused = reused and max(0, reused - earlier_reused)
        rows = tuple(
            ThreadAllocation(name, own[0], own[1], own[2], own[3], own[4], refresh_size)
            for (_, name), (own, refresh_size) in threads.items()
        )
        tlh, non_tlh, discarded, tlhs, objects = counts
        return AllocationTrace(tlh, non_tlh, discarded, tlhs, objects, reused, rows, repeated)
