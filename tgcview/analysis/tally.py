"""Running totals and the latest records behind the panes."""

import copy
import heapq
from collections import deque
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tgcview.events.base import TraceRecord
from tgcview.events.gc import Collection, Compaction, Copying, Heap, Pause, Quanta, Safepoint, Work
from tgcview.events.options import OPTION_OF_RECORD
from tgcview.events.trace import AllocationTrace, ExclusiveAccessTrace

RECENT = 120
RECENT_RECORDS = 60
RECENT_FEW = 16
LONGEST = 10
MAX_NAMES = 2000
OTHERS = "(others)"
"""Stands for the names that came after the first MAX_NAMES."""

R = TypeVar("R", bound=TraceRecord)


class Shares(dict[str, tuple[int, float, float]]):
    """For each name: how often, how much in all, and the most at once."""

    def add(self, name: str, amount: float = 0) -> None:
        known = self.get(name)
        if known is None:
            if len(self) >= MAX_NAMES:
                name = OTHERS
            known = self.get(name, (0, 0, 0))
        count, total, most = known
        self[name] = (count + 1, total + amount, amount if amount > most else most)

    def by_total(self) -> list[tuple[str, int, float, float]]:
        return sorted(
            ((name, *figures) for name, figures in self.items()), key=lambda row: (-row[2], -row[1])
        )

    @property
    def count(self) -> int:
        return sum(count for count, _, _ in self.values())

    @property
    def total(self) -> float:
        return sum(total for _, total, _ in self.values())


@dataclass(slots=True)
class Tally:
    pause_count: int = 0
    pause_total_ms: float = 0
    causes: Shares = field(default_factory=Shares)
    cycles: dict[str, int] = field(default_factory=dict)
    longest: list[tuple[float, int, float, Pause]] = field(default_factory=list)
    """A heap of duration, order, place on the timeline and pause."""
    recent: deque[tuple[float, Pause]] = field(default_factory=lambda: deque(maxlen=RECENT))
    warnings: Shares = field(default_factory=Shares)
    last_warning: tuple[float, str] | None = None
    resizes: Shares = field(default_factory=Shares)
    failed_allocations: int = 0

    stop_count: int = 0
    stop_total_ms: float = 0
    stop_max_ms: float = 0
    last_responders: Shares = field(default_factory=Shares)

    allocations: int = 0
    allocated_bytes: int = 0
    tlh_bytes: int | None = None
    discarded_bytes: int | None = None
    top_threads: Shares = field(default_factory=Shares)
    """Verbose GC names only the largest consumer of each collection."""

    copyings: int = 0
    flipped_bytes: int = 0
    tenured_bytes: int | None = None
    failed_flip_bytes: int = 0
    aborted: int = 0
    tenure_age: int | None = None
    tilt_percent: int | None = None
    percolations: Shares = field(default_factory=Shares)

    compactions: Shares = field(default_factory=Shares)
    """Bytes moved, by reason."""
    compaction_ms: float = 0
    recent_compactions: deque[tuple[float, Compaction]] = field(default_factory=lambda: deque(maxlen=RECENT))

    timed_ms: float = 0
    """The length of the collections that gave their CPU time."""
    user_ms: float = 0
    system_ms: float = 0
    stall_ms: float | None = None

    heap: Heap | None = None
    swept_heap: tuple[float, Heap] | None = None
    """After the latest global collection."""

    # Under HotSpot only.
    steps: Shares = field(default_factory=Shares)
    """Milliseconds, by type of collection."""
    fulls: Shares = field(default_factory=Shares)
    """Milliseconds of full and degenerated collections, by cause."""
    recent_fulls: deque[tuple[float, Pause]] = field(default_factory=lambda: deque(maxlen=RECENT_FEW))
    recent_cycles: deque[tuple[float, Work]] = field(default_factory=lambda: deque(maxlen=RECENT_RECORDS))
    recent_copyings: deque[Copying] = field(default_factory=lambda: deque(maxlen=RECENT_FEW))
    cycle_causes: Shares = field(default_factory=Shares)
    generations: Heap | None = None
    """The latest heap that gave them."""
    allocated_with_tlabs_bytes: int = 0
    stalls: Shares = field(default_factory=Shares)
    """Milliseconds waited for memory, by thread."""
    operations: Shares = field(default_factory=Shares)
    """Milliseconds in safepoints, by what they were for."""
    operation_stops: Shares = field(default_factory=Shares)
    other_stopped_ms: float = 0

    trace_counts: dict[str, int] = field(default_factory=dict)
    traces: dict[str, deque[TraceRecord]] = field(default_factory=dict)
    traced_threads: Shares = field(default_factory=Shares)
    traced_allocation: tuple[int, int, int] = (0, 0, 0)
    """All bytes, those outside TLHs, and those discarded."""
    traced_stops: Shares = field(default_factory=Shares)

    def copy(self) -> "Tally":
        twin = copy.copy(self)
        for name in self.__slots__:
            if isinstance(value := getattr(self, name), dict | list | deque):
                setattr(twin, name, copy.copy(value))
        twin.traces = {name: records.copy() for name, records in self.traces.items()}
        return twin

    def records(self, option: str, record: type[R]) -> list[R]:
        return [found for found in self.traces.get(option, ()) if isinstance(found, record)]

    def forget_history(self) -> None:
        """Keep the totals and the very latest, so that a thousand finished runs stay small."""
        self.longest = heapq.nlargest(1, self.longest)
        histories: list[deque[Any]] = [self.recent, self.recent_compactions, *self.traces.values()]
        histories += [self.recent_fulls, self.recent_cycles, self.recent_copyings]
        for history in histories:
            while len(history) > 1:
                history.popleft()

    def add_pause(self, at: float, pause: Pause) -> None:
        self.add_work(at, pause)
        duration = pause.duration_ms
        self.pause_count += 1
        self.pause_total_ms += duration
        self.causes.add(pause.cause or "not given", duration)
        self.recent.append((at, pause))
        if len(self.longest) < LONGEST:
            heapq.heappush(self.longest, (duration, -self.pause_count, at, pause))
        elif duration > self.longest[0][0]:
            heapq.heapreplace(self.longest, (duration, -self.pause_count, at, pause))
        if pause.satisfied is False:
            self.failed_allocations += 1
        if safepoint := pause.safepoint:
            stop_ms = safepoint.time_to_stop_ms
            self.stop_count += 1
            self.stop_total_ms += stop_ms
            if stop_ms > self.stop_max_ms:
                self.stop_max_ms = stop_ms
            # With no thread to wait for, the VM names the one that asked.
            if safepoint.last_thread and safepoint.threads != 0:
                self.last_responders.add(safepoint.last_thread, stop_ms)

    def add_quanta(self, group: Quanta) -> None:
        self.pause_count += group.count
        self.pause_total_ms += group.count * group.mean_ms
        if group.mean_time_to_stop_ms is not None:
            self.stop_count += group.count
            self.stop_total_ms += group.count * group.mean_time_to_stop_ms
            self.stop_max_ms = max(self.stop_max_ms, group.max_time_to_stop_ms or 0)

    def add_work(self, at: float, work: Work) -> None:
        for collection in work.collections:
            self._add_collection(at, collection)
        for cycle in work.cycles_ended:
            if cycle not in self.cycles and len(self.cycles) >= MAX_NAMES:
                cycle = OTHERS
            self.cycles[cycle] = self.cycles.get(cycle, 0) + 1
        for resize in work.resizes:
            self.resizes.add(
                f"{resize.action} {resize.space}: {resize.reason or 'no reason given'}", resize.amount_bytes
            )
        for warning in work.warnings:
            self.warnings.add(warning)
            self.last_warning = (at, warning)
        if work.percolate_reason:
            self.percolations.add(work.percolate_reason)
        if work.from_hotspot_log:
            self._add_hotspot(at, work)

    def add_record(self, record: TraceRecord) -> None:
        option = OPTION_OF_RECORD[type(record)]
        if option not in self.traces:
            self.traces[option] = deque(maxlen=RECENT_RECORDS)
        self.traces[option].append(record)
        self.trace_counts[option] = self.trace_counts.get(option, 0) + 1
        if isinstance(record, AllocationTrace):
            total, non_tlh, discarded = self.traced_allocation
            self.traced_allocation = (
                total + record.total_bytes,
                non_tlh + record.non_tlh_bytes,
                discarded + record.discarded_bytes,
            )
            for thread in record.threads:
                self.traced_threads.add(thread.name, thread.total_bytes)
        elif isinstance(record, ExclusiveAccessTrace):
            self.traced_stops.add("all", record.total_ms)

    def _add_hotspot(self, at: float, work: Work) -> None:
        for collection in work.collections:
            self.steps.add(collection.type, collection.duration_ms or 0)
            if collection.copying:
                self.recent_copyings.append(collection.copying)
            if collection.after and collection.after.tenure_total_bytes is not None:
                self.generations = collection.after
            if collection.allocation and collection.allocation.discarded_bytes is not None:
                self.allocated_with_tlabs_bytes += collection.allocation.total_bytes
            if not isinstance(work, Pause):
                self.recent_cycles.append((at, work))
                self.cycle_causes.add(work.kickoff_reason or "not given")
            elif collection.type.startswith(("full", "degenerated")):
                why = work.cause or "not given"
                self.fulls.add(why if collection.type == "full" else "degenerated cycle", work.duration_ms)
                self.recent_fulls.append((at, work))
        if isinstance(work, Pause) and work.safepoint:
            self._add_operation(work.safepoint)
        for safepoint in work.other_safepoints:
            self._add_operation(safepoint)
            if not safepoint.for_collector:
                self.other_stopped_ms += safepoint.stopped_ms or 0
        for stall in work.stalls:
            if stall.kind == "allocation":
                self.stalls.add(stall.thread, stall.duration_ms)

    def _add_operation(self, safepoint: Safepoint) -> None:
        self.operations.add(safepoint.operation or "not given", safepoint.stopped_ms or 0)
        self.operation_stops.add(safepoint.operation or "not given", safepoint.time_to_stop_ms)

    def _add_collection(self, at: float, collection: Collection) -> None:
        if allocation := collection.allocation:
            self.allocations += 1
            self.allocated_bytes += allocation.total_bytes
            if allocation.tlh_bytes is not None:
                self.tlh_bytes = (self.tlh_bytes or 0) + allocation.tlh_bytes
            if allocation.discarded_bytes is not None:
                self.discarded_bytes = (self.discarded_bytes or 0) + allocation.discarded_bytes
            if allocation.top_thread_bytes:
                self.top_threads.add(allocation.top_thread or "(unnamed)", allocation.top_thread_bytes)
        if copying := collection.copying:
            self.copyings += 1
            if copying.tenure_age is not None:
                self.tenure_age, self.tilt_percent = copying.tenure_age, copying.tilt_percent
            if copying.aborted:
                self.aborted += 1
            else:
                self.flipped_bytes += copying.flipped_bytes
                self.failed_flip_bytes += copying.failed_flip_bytes
            if copying.tenured_bytes is not None:
                self.tenured_bytes = (self.tenured_bytes or 0) + (
                    0 if copying.aborted else copying.tenured_bytes
                )
        if compaction := collection.compaction:
            self.compactions.add(compaction.reason or f"part of a {collection.type}", compaction.moved_bytes)
            self.compaction_ms += compaction.duration_ms or 0
            self.recent_compactions.append((at, compaction))
        if collection.user_ms is not None:
            self.timed_ms += collection.duration_ms or 0
            self.user_ms += collection.user_ms
            self.system_ms += collection.system_ms or 0
            if collection.stall_ms is not None:
                self.stall_ms = (self.stall_ms or 0) + collection.stall_ms
        if after := collection.after:
            self.heap = after
            if collection.type == "global":
                self.swept_heap = (at, after)
