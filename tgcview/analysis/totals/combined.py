# cython: auto_pickle=True
"""All the parts of the totals, as one object."""

import copy
import heapq
from collections import deque
from typing import Any

from tgcview.analysis.columns import longest_of
from tgcview.analysis.stop_causes import Cause
from tgcview.analysis.totals.allocation import AllocationTotals
from tgcview.analysis.totals.compaction import FULL_TYPES, CompactionTotals
from tgcview.analysis.totals.cpu import CpuTotals
from tgcview.analysis.totals.cycles import CycleTotals
from tgcview.analysis.totals.heap import HeapTotals
from tgcview.analysis.totals.pauses import PauseTotals
from tgcview.analysis.totals.safepoints import SafepointTotals
from tgcview.analysis.totals.stopped import StoppedTotals
from tgcview.analysis.totals.sums import MAX_NAMES, OTHERS, Occurrences, SumsByName
from tgcview.analysis.totals.traces import TraceTotals
from tgcview.analysis.totals.young import YoungTotals
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause, Quanta, Work

_WHOLE_HEAP_CYCLES = frozenset({"global", "concurrent", "full"})


class Totals:
    """Hands each piece of an event to its part. This runs for every pause, so it calls only the parts that change."""

    def __init__(self) -> None:
        self.pauses = PauseTotals()
        self.stopped = StoppedTotals()
        self.heap = HeapTotals()
        self.allocation = AllocationTotals()
        self.young = YoungTotals()
        self.compaction = CompactionTotals()
        self.cycles = CycleTotals()
        self.safepoints = SafepointTotals()
        self.cpu = CpuTotals()
        self.traces = TraceTotals()

    def copy(self) -> "Totals":
        """Events are immutable, so only the containers that hold them are copied."""
        twin = copy.copy(self)
        for name, part in _fields(self):
            setattr(twin, name, own := copy.copy(part))
            for field, value in _fields(part):
                if isinstance(value, dict | list | deque | Occurrences | SumsByName):
                    setattr(own, field, copy.copy(value))
        twin.traces.recent = {option: records.copy() for option, records in self.traces.recent.items()}
        return twin

    def forget_history(self) -> None:
        """Keep the totals and the very latest, so that a thousand finished runs stay small."""
        self.pauses.longest = heapq.nlargest(1, self.pauses.longest)
        compaction = self.compaction
        histories: list[deque[Any]] = [self.pauses.recent, self.young.recent, self.cycles.recent]
        for history in (*histories, compaction.recent, compaction.recent_fulls, *self.traces.recent.values()):
            while len(history) > 1:
                history.popleft()

    def add_pause(self, at: float, pause: Pause) -> None:
        self.stopped.add_pause(at, pause)
        self.add_work(at, pause)
        self.pauses.add(at, pause)
        if pause.safepoint:
            self.safepoints.add(pause.safepoint)

    def add_quanta(self, at: float, group: Quanta) -> None:
        if group.count:
            self.stopped.count(Cause.OLD, at, group.count * group.mean_ms, group.count)
            if stopping_ms := group.mean_time_to_stop_ms:
                self.stopped.count(Cause.STOPPING, at, group.count * stopping_ms, group.count)
        self.pauses.add_group(group.count, group.count * group.mean_ms)
        self.safepoints.add_quanta(group)

    def add_counted(self, at: float, group: CountedPauses) -> None:
        self.stopped.add_group(at, longest_of(group), group.count, group.total_ms)
        self.add_work(at, group, logged=False)
        self.pauses.add_group(group.count, group.total_ms)
        cause = group.cause or "not given"
        self.pauses.ms_by_cause.add_group(cause, group.count, group.total_ms, group.longest_ms)

    def add_work(self, at: float, work: Work, logged: bool = True) -> None:
        """A collection that is not `logged` stands for several, so it is in no list or count of single ones."""
        by_collection = self.cycles.ms_by_collection
        for collection in work.collections:
            type = collection.type
            if logged:
                by_collection.add(type, collection.duration_ms or 0)
            if collection.allocation:
                self.allocation.add(collection.allocation)
            if collection.copying:
                self.young.add(collection.copying, logged)
            if collection.compaction:
                self.compaction.add(at, collection.compaction, type)
            if type in FULL_TYPES and isinstance(work, Pause):
                self.compaction.add_full(at, work, type)
            if collection.user_ms is not None:
                self.cpu.add(collection)
            if after := collection.after:
                self.heap.latest = after
                if logged and after.tenure_total_bytes is not None:
                    self.heap.with_generations = after
                if type == "global":
                    self.heap.swept = (at, after)
        ended = self.cycles.ended
        for type in work.cycles_ended:
            if type not in ended and len(ended) >= MAX_NAMES:
                type = OTHERS
            ended[type] = ended.get(type, 0) + 1
            if type in _WHOLE_HEAP_CYCLES:
                self.stopped.end_cycle()
        if work.kickoff_reason and not work.is_cycle:
            self.stopped.begin_cycle(work.kickoff_reason)
        if work.is_cycle:
            self.cycles.recent.append((at, work))
            self.cycles.causes.add(work.kickoff_reason or "not given")
        if work.resizes or work.warnings or work.percolate_reason or work.other_safepoints or work.stalls:
            self._add_rare(at, work)

    def _add_rare(self, at: float, work: Work) -> None:
        for resize in work.resizes:
            self.heap.add_resize(resize)
        for warning in work.warnings:
            self.pauses.warnings.add(warning)
        if work.percolate_reason:
            self.young.percolations.add(work.percolate_reason)
        for safepoint in work.other_safepoints:
            self.safepoints.add_without_pause(safepoint)
            self.stopped.add_safepoint(at, safepoint)
        for stall in work.stalls:
            if stall.kind == "allocation":
                self.allocation.stalls.add(at, stall.duration_ms)
                self.allocation.stall_ms_by_thread.add(stall.thread, stall.duration_ms)


def _fields(holder: object) -> list[tuple[str, Any]]:
    """vars() would miss the attributes that a .pxd declares."""
    found = [(name, getattr(holder, name)) for name in dir(holder) if not name.startswith("__")]
    return [(name, value) for name, value in found if not callable(value)]
