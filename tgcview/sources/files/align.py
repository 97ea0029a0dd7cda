"""Gives each record of a -Xtgc file to its pause in the verbose GC log of the same run.

The trace carries no ids and few times, but an option prints a known number of times in each kind
of collection. Figures that both files hold confirm the count, and find the place again when it fails.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import compress, islice
from typing import NamedTuple

from tgcview.events import trace, trace_collector, trace_heap, trace_regions
from tgcview.events.base import TraceRecord
from tgcview.events.gc import Pause, Work

LOOKAHEAD = 10_000
"""How many records to search ahead, when the next ones do not match the pause."""
_NEARBY = 64
"""More records than any pause prints."""
_GAP_IDS = 100
"""A jump of this many stanza ids means that the log lacks pauses, as when rotation has overwritten them."""
_TRIES = 3
"""In a live trace, the records of the latest pause may not be whole yet."""

_Kind = type[TraceRecord]
_Figure = tuple[_Kind, int]


class _Counts(NamedTuple):
    """How many collections of each kind a pause held."""

    collections: int
    scavenges: int
    globals: int
    reclaims: int
    """Balanced collections other than mark increments."""
    copy_forwards: int
    compactions: int
    checks: int
    """Collections that were neither explicit nor the continuation of a scavenge."""


_EXACT: dict[_Kind, Callable[[_Counts], int]] = {
    trace.ExclusiveAccessTrace: lambda _: 1,
    trace.AllocationTrace: lambda work: work.collections,
    trace.FreeListTrace: lambda work: work.collections,
    trace.NumaTrace: lambda work: work.collections + work.scavenges,
    trace.SurvivalTrace: lambda work: work.scavenges,
    trace.ScavengerMemoryTrace: lambda work: work.scavenges,
    trace.CompactionTrace: lambda work: work.compactions,
    trace.FreeListSummaryTrace: lambda work: 2 * work.globals,
    trace_collector.BacktraceTrace: lambda work: work.collections,
    trace_collector.RootScanTrace: lambda work: work.collections,
    trace_heap.ObjectHistogramTrace: lambda work: work.scavenges,
    trace_heap.HeapStatsTrace: lambda work: work.collections,
    trace_heap.HeapWalkTrace: lambda work: 2 * work.collections,
    trace_regions.AllocationContextTrace: lambda work: 2 * work.collections,
    trace_regions.DemographicsTrace: lambda work: work.collections,
    trace_regions.CollectionSetTrace: lambda work: work.reclaims,
    trace_regions.ProjectedStatsTrace: lambda work: work.reclaims,
    trace_regions.CopyForwardTrace: lambda work: work.copy_forwards,
    trace_regions.RegionReferencesTrace: lambda work: work.copy_forwards,
    trace_regions.CompactScoresTrace: lambda work: work.compactions,
    trace_regions.CompactTimingTrace: lambda work: work.compactions,
}
_USUAL: dict[_Kind, Callable[[_Counts], int]] = {
    trace_collector.ExcessiveGcTrace: lambda work: work.checks,
    trace_collector.ParallelTrace: lambda work: work.collections + 2 * work.globals + 2 * work.reclaims,
    trace_heap.FragmentationTrace: lambda work: work.globals + work.reclaims,
    trace_heap.FreeGapsTrace: lambda work: work.globals + work.reclaims,
    trace_heap.LargeAllocationTrace: lambda work: work.collections + work.compactions,
    trace_heap.FreeSizesTrace: lambda work: work.collections + work.compactions,
    trace_heap.LargeSizesTrace: lambda work: 3 * work.collections,
    trace_regions.CardListTrace: lambda work: work.reclaims + work.compactions,
}
"""For options that print irregularly: the most records that a pause takes after its last regular one."""
_QUOTAS = _EXACT | _USUAL


def can_align(record: TraceRecord) -> bool:
    """Whether the record's option prints a known number of times. Aligning needs one such option."""
    return type(record) in _EXACT


def _quota(pause: Pause) -> Counter[_Kind]:
    types = Counter(collection.type for collection in pause.collections)
    collections = len(pause.collections)
    percolated = bool(pause.percolate_reason and types["scavenge"] and types["global"])
    work = _Counts(
        collections,
        types["scavenge"],
        types["global"],
        types["partial gc"] + types["global garbage collect"],
        sum(each.type == "partial gc" and each.copying is not None for each in pause.collections),
        sum(each.compaction is not None for each in pause.collections),
        0 if pause.cause == "explicit" else collections - percolated,
    )
    return Counter({kind: count(work) for kind, count in _QUOTAS.items()})


_WITH_FIGURES = (trace.AllocationTrace, trace.ScavengerMemoryTrace)
"""The options that give a figure in most pauses."""


def _figure(record: TraceRecord) -> _Figure | None:
    if isinstance(record, trace.AllocationTrace):
        # Not the total: only verbose GC counts the balanced policy's off-heap arrays.
        return type(record), record.tlh_bytes - record.discarded_bytes + record.repeated_tlh_bytes
    if isinstance(record, trace.ScavengerMemoryTrace):
        return type(record), record.flipped_bytes
    if isinstance(record, trace.CompactionTrace):
        return type(record), sum(thread.moved_bytes for thread in record.threads)
    return None


def _agree(pause: Pause, records: list[TraceRecord]) -> bool:
    """Under steady load one figure soon recurs by chance, so a long search compares several."""
    stops = [each.total_ms for each in records if isinstance(each, trace.ExclusiveAccessTrace)]
    if stops and pause.safepoint and stops != [pause.safepoint.time_to_stop_ms]:
        return False
    traced = (each for each in records if isinstance(each, trace.AllocationTrace))
    # The balanced policy counts these two differently in each file.
    logged = (each.allocation for each in pause.collections if each.type in ("scavenge", "global"))
    return all(
        (record.discarded_bytes, record.non_tlh_bytes)
        == (allocation.discarded_bytes, allocation.total_bytes - (allocation.tlh_bytes or 0))
        for record, allocation in zip(traced, logged, strict=False)
        if allocation and allocation.discarded_bytes is not None
    )


class Aligner:
    def __init__(self, records: Callable[[], TraceRecord | None]) -> None:
        """`records` gives the next record of the file, or None when there is none yet."""
        self.mismatches = 0
        """Pauses whose figures were not found in the trace, and that got their records by count alone."""
        self.strays = 0
        """How many of the records just returned, from the first, belong to no pause in the log."""
        self.dropped: Counter[_Kind] = Counter()
        """Records that a search passed over, because the log lacks their pauses."""
        self.unmatchable = False
        """The log lacks pauses, and the trace has no figure by which to find the place after them."""
        self._serial = 0
        self._after_gap = False
        self._tries = 0
        self._records = records
        self._ahead: deque[TraceRecord] = deque()
        self._figures: deque[_Figure | None] = deque()
        self._first_kind: _Kind | None = None
        self._kinds: set[_Kind] = set()
        self._outstanding: Counter[_Kind] = Counter()
        self._mid_scavenge = False

    def follow(self, work: Work) -> None:
        """Call it for all of the log's work in order, and for a pause before `for_pause`."""
        if work.serial:
            self._after_gap |= work.serial - self._serial > _GAP_IDS
            self._serial = work.serial

    def for_pause(self, pause: Pause) -> list[TraceRecord]:
        """The pause's records, after any of earlier pauses that came late or that the log lacks."""
        late = self._late()
        self.strays = 0
        quota = _quota(pause)
        self._peek(_NEARBY if self._after_gap else 0)
        count, unused = self._span(0, quota)
        figures = self._figures_of(pause)
        if self._after_gap:
            if not self._seek(pause, figures, quota):
                return late
            count, unused = self._span(0, quota)
        # With nothing ahead, the pause's records are not written yet.
        if figures and self._ahead and not any(figure in figures for figure in islice(self._figures, count)):
            start = next(self._places(figures, quota), None)
            if start is not None:
                count, unused = self._span(start, quota)
                self.strays = len(late) + start
            elif count < len(self._ahead):
                self.mismatches += 1
                self.strays = len(late) + count
        if self._peek(count) is None:
            self._outstanding += unused
        return late + [self._pop() for _ in range(count)]

    def rest(self) -> Iterator[TraceRecord]:
        """The records that no pause has taken."""
        self._outstanding.clear()
        while self._peek(0) is not None:
            yield self._pop()

    def _peek(self, index: int) -> TraceRecord | None:
        while len(self._ahead) <= index:
            record = self._records()
            if record is None:
                return None
            self._ahead.append(record)
            self._figures.append(_figure(record))
            self._kinds.add(type(record))
            if self._first_kind is None and can_align(record):
                self._first_kind = type(record)
        return self._ahead[index]

    def _pop(self) -> TraceRecord:
        self._figures.popleft()
        return self._ahead.popleft()

    def _late(self) -> list[TraceRecord]:
        """Records of earlier pauses that had not been fully written when those pauses were read."""
        if not self._outstanding:
            return []
        due = Counter({kind: count for kind, count in self._outstanding.items() if kind in _EXACT})
        count, unused = self._span(0, due)
        self._outstanding = unused if self._peek(count) is None else Counter()
        return [self._pop() for _ in range(count)]

    def _span(self, start: int, quota: Counter[_Kind]) -> tuple[int, Counter[_Kind]]:
        """Where a pause that begins at `start` ends, and what is left of its quota."""
        left = quota.copy()
        end = index = start
        while index - end < LOOKAHEAD and (record := self._peek(index)) is not None:
            if index - end == _NEARBY and not any(left[kind] for kind in self._kinds & _EXACT.keys()):
                break
            kind = type(record)
            index += 1
            if left[kind] > 0:
                left[kind] -= 1
                if kind in _EXACT or end == index - 1:
                    end = index
            elif kind in _EXACT:
                break
        return end, left

    def _figures_of(self, pause: Pause) -> list[_Figure]:
        figures: list[_Figure] = []
        for collection in pause.collections:
            if collection.allocation:
                figures.append((trace.AllocationTrace, collection.allocation.tlh_bytes or 0))
            if collection.compaction:
                figures.append((trace.CompactionTrace, collection.compaction.moved_bytes))
            if collection.type == "scavenge" and collection.copying:
                # Later pauses of a concurrent scavenge also report what was copied between pauses.
                if not self._mid_scavenge:
                    figures.append((trace.ScavengerMemoryTrace, collection.copying.flipped_bytes))
                self._mid_scavenge = collection.copying.tenure_age is None
        return [figure for figure in figures if figure[1] and figure[0] in self._kinds]

    def _seek(self, pause: Pause, figures: list[_Figure], quota: Counter[_Kind]) -> bool:
        """Drop all that comes before the pause's records, however far ahead they are."""
        self.unmatchable = bool(self._kinds - {trace.CompactionTrace}) and self._kinds.isdisjoint(
            _WITH_FIGURES
        )
        while figures:
            for start in self._places(figures, quota):
                if _agree(pause, list(islice(self._ahead, start, self._span(start, quota)[0]))):
                    self._drop(start)
                    self._after_gap, self._tries = False, 0
                    return True
            if len(self._ahead) <= LOOKAHEAD:
                self._tries += 1
                self.mismatches += self._tries >= _TRIES
                break
            self._drop(LOOKAHEAD - _NEARBY)
        return False

    def _drop(self, count: int) -> None:
        self.dropped.update(type(self._pop()) for _ in range(count))

    def _places(self, figures: list[_Figure], quota: Counter[_Kind]) -> Iterator[int]:
        """Where the pause's records would begin, for each of its figures that lies ahead."""
        self._peek(LOOKAHEAD)
        for at in list(compress(range(LOOKAHEAD), map(set(figures).__contains__, self._figures))):
            starts = (
                start
                for start in range(at, max(-1, at - _NEARBY), -1)
                if type(self._ahead[start]) is self._first_kind and self._span(start, quota)[0] > at
            )
            yield next(starts, at)
