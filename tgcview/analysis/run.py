"""Everything that is kept about one VM's lifetime."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from datetime import tzinfo
from typing import TYPE_CHECKING

import msgspec

from tgcview.analysis.clock import Bounds, Clock
from tgcview.analysis.columns import Columns
from tgcview.analysis.evidence import Evidence
from tgcview.analysis.live_allocation import LiveAllocation
from tgcview.analysis.off_heap.tracker import OffHeapTracker
from tgcview.analysis.own_pauses import OwnPauses
from tgcview.analysis.readings import Readings
from tgcview.analysis.series import Reducer
from tgcview.analysis.spool import Entry
from tgcview.analysis.threads.summary import ThreadSummary
from tgcview.analysis.threads.tracker import ThreadTracker
from tgcview.analysis.timeline import Timeline
from tgcview.analysis.totals.combined import Totals
from tgcview.errors import TgcviewError
from tgcview.events import vm
from tgcview.events.base import Event, Reading, TraceRecord
from tgcview.events.counters import AllocationEstimate, CountedPauses, CounterSample, EarlierPauses
from tgcview.events.crash import CrashReport
from tgcview.events.gc import Pause, Quanta, Work
from tgcview.events.samples import SampleKind, Samples
from tgcview.events.threads import ThreadCpuSample, ThreadDump

if TYPE_CHECKING:
    from tgcview.analysis.profile.tracker import ProfileTracker

_NAN = math.nan
_MAX_WAITING = 200
"""How many records may wait for the pause that they belong to."""


class Run:
    def __init__(self, zone: tzinfo | None, store: Callable[[int, Entry], None] | None) -> None:
        self.vm: vm.VmInfo | None = None
        self.bounds: Bounds | None = None
        self.timeline = Timeline()
        self._begin()
        self.enabled: frozenset[str] | None = None
        self.counts_pauses = False
        """Whether the input would show a pause if there was one: a javacore does not."""
        self._earlier: EarlierPauses | None = None
        self._own = OwnPauses()
        self._zone, self._store = zone, store
        self._since_pause: deque[Event] = deque(maxlen=_MAX_WAITING)
        self._cycles: tuple[str, ...] = ()
        self._within = True
        self._steps = 0

    def _begin(self) -> None:
        self.columns = Columns()
        self.live_allocation = LiveAllocation()
        self.estimated = self.live_allocation.estimated
        self.reducer = Reducer(self.columns)
        self.totals = Totals()
        self.evidence = Evidence(self.totals)
        self.readings = Readings()
        self.threads = ThreadTracker()
        self.off_heap = OffHeapTracker()
        self.profiles: dict[SampleKind, ProfileTracker] = {}
        self._allocated_at_last_row = self._tenured_at_last_row = 0.0

    @property
    def clock(self) -> Clock:
        offset_s, kind = (self.vm.utc_offset_s, self.vm.clock) if self.vm else (None, None)
        return Clock(self._zone, offset_s, tuple(self.timeline.steps), kind)

    def stretches(self) -> list[tuple[float, float]]:
        return self.timeline.covered(self.bounds or Bounds())

    def covered_s(self, window: tuple[float, float] | None = None) -> float:
        if self.vm and self.vm.clock == "none":
            return 0
        start, end = window or (-math.inf, math.inf)
        return sum(max(0, min(b, end) - max(a, start)) for a, b in self.stretches())

    def extent(self) -> tuple[float, float] | None:
        """From the first to the last thing that is known to have happened."""
        times = [at for stretch in self.stretches() for at in stretch]
        times += [at for at, _ in self.readings.incidents if at is not None]
        times += [at for at, _ in self.readings.heap] if not self.simulated else []
        return (min(times), max(times)) if times else None

    @property
    def earlier(self) -> EarlierPauses | None:
        """The pauses from before the watching. They have no times, so they count only for the whole run."""
        return (
            self._earlier
            if self._earlier and self._counts(self._earlier.started_s) and self.stretches()
            else None
        )

    @property
    def began_with_counters(self) -> bool:
        return self._earlier is not None

    @property
    def simulated(self) -> bool:
        return self.vm is not None and self.vm.family == "simulated"

    def thread_summary(self) -> ThreadSummary | None:
        """With the sampled stacks of the busy threads."""
        summary = self.threads.summary()
        if not (summary and self.profiles):
            return summary
        from tgcview.analysis.profile.cpu import with_samples

        return with_samples(summary, self.profiles)

    def add(self, events: Iterable[Event]) -> None:
        try:
            for event in events:
                self._add_event(event)
        finally:
            self.columns.flush()

    def _add_event(self, event: Event) -> None:
        if self._own.any and isinstance(event, Work):
            event = self._own.marked(event)
        if type(event) is Pause:
            self._add_pause(event)
        elif type(event) is Work:
            self._add_work(event)
        elif isinstance(event, TraceRecord):
            self._add_record(event)
        elif isinstance(event, CountedPauses):
            self._add_group(event)
        elif isinstance(event, Quanta):
            self._add_quanta(event)
        else:
            self.columns.flush()
            self._add_other(event)

    def _add_pause(self, pause: Pause) -> None:
        time_s, duration_ms = pause.time_s, pause.duration_ms
        end_s = _NAN if pause.end_s is None else pause.end_s
        interval_ms = _NAN if pause.interval_ms is None else pause.interval_ms
        # The end as logged, unless the clock stepped during the pause.
        duration_s = end_s - time_s if abs(end_s - time_s - duration_ms / 1000) < 0.01 else duration_ms / 1000
        at = self.timeline.pause(time_s, interval_ms / 1000, duration_s)
        if self._admit(time_s):
            self.totals.add_pause(at, pause)
            self.evidence.add_pause(at, pause)
            if self._earlier:
                self._estimate_from_log(at, pause)
            allocated, tenured = self._since_last_row()
            self.columns.add_pause(at, pause, allocated, tenured, self._cycles + pause.cycles_ended)
            self._close_entry(pause)

    def _add_group(self, group: CountedPauses) -> None:
        at = self.timeline.pause(group.time_s, _NAN, 0)
        if self._admit(group.time_s):
            self.live_allocation.end_logging()
            self.totals.add_counted(at, group)
            self.evidence.add_counted(at, group)
            allocated, tenured = self._since_last_row()
            self.columns.add_counted(at, group, allocated, tenured)
            self._close_entry(group)

    def _since_last_row(self) -> tuple[float, float]:
        """The bytes allocated and tenured since the previous call."""
        allocated, tenured = self._allocated_at_last_row, self._tenured_at_last_row
        self._allocated_at_last_row = float(self.totals.allocation.total_bytes)
        self._tenured_at_last_row = float(self.totals.young.tenured_bytes or 0)
        return self._allocated_at_last_row - allocated, self._tenured_at_last_row - tenured

    def _add_quanta(self, group: Quanta) -> None:
        at = self.timeline.reach(group.time_s)
        if self._admit(group.time_s):
            self.totals.add_quanta(at, group)
            heap_bytes = self.vm.max_heap_bytes if self.vm else None
            self.evidence.add_quanta(at, group, heap_bytes)
            self.columns.add_quanta(at, group, heap_bytes, self._cycles)
            self._close_entry(group)

    def _add_work(self, work: Work) -> None:
        self.counts_pauses |= not work.other_safepoints
        # These are logged as they end, so the VM was running then.
        if work.is_cycle or work.stalls or work.other_safepoints:
            self.timeline.extend(work.time_s, at_most_s=math.inf)
        if work.cycles_ended or any(collection.allocation for collection in work.collections):
            self.timeline.extend(work.end_s or work.time_s, at_most_s=600)
        if self._counts(work.time_s):
            at = work.time_s + self.timeline.ahead_s
            self.totals.add_work(at, work)
            self.evidence.add_work(at, work)
            self.columns.add_cycle(at, work)
            if self._earlier:
                self._estimate_from_log(at, work)
            if work.cycles_ended:
                self._cycles = (*self._cycles, *work.cycles_ended)[:_MAX_WAITING]
            if self._store:
                self._since_pause.append(work)

    def _estimate_from_log(self, at: float, work: Work) -> None:
        if self.vm and self.vm.policy in vm.CONCURRENT_POLICIES:
            self.live_allocation.add_logged(at, work)

    def _add_samples(self, samples: Samples) -> None:
        from tgcview.analysis.profile.tracker import ProfileTracker

        if self._counts(samples.time_s - samples.duration_s / 2):
            tracker = self.profiles.setdefault(samples.kind, ProfileTracker(zoomable=bool(self._store)))
            tracker.add(samples.time_s + self.timeline.ahead_s, samples)

    def _add_record(self, record: TraceRecord) -> None:
        if not self.bounds:
            self.totals.traces.add(record)
        if self._store or self.bounds:
            self._since_pause.append(record)

    def _counts(self, time_s: float) -> bool:
        if self.bounds is None:
            return True
        since, until = self.bounds.on_the_clock(self.timeline.ahead_s)
        # A time that a log gives to the millisecond is within a span that ends on it, however floats round.
        return since - 1e-4 <= time_s <= until + 1e-4

    def _check_step(self, time_s: float, bounds: Bounds) -> None:
        """A span that counts back from the end uses the wall clock, so it fails if that was set back within it."""
        self._steps = len(self.timeline.steps)
        if bounds.until_s < math.inf or time_s > bounds.since_s:
            raise TgcviewError(
                "The VM's clock was set back, so tgcview cannot count back from the end."
                " Give a time, or +10m from the start."
            )
        # All that was kept so far came before the clock was set back, so it is outside the span.
        self._begin()
        self.timeline.forget()

    def _admit(self, time_s: float) -> bool:
        """Whether a pause counts. Trace records have no time, so they count if their pause does."""
        self.counts_pauses = True
        if self.bounds is None:
            return True
        if self.bounds.from_end and self._steps < len(self.timeline.steps):
            self._check_step(time_s, self.bounds)
        self._within = self._counts(time_s)
        if not self._within:
            self._since_pause.clear()
            self._cycles = ()
        else:
            for event in self._since_pause:
                if isinstance(event, TraceRecord):
                    self.totals.traces.add(event)
        return self._within

    def _close_entry(self, pause: Work) -> None:
        if self._store:
            self._store(len(self.columns) - 1, [*self._since_pause, pause])
        if self._since_pause:
            self._since_pause.clear()
        self._cycles = ()

    def _add_other(self, event: Event) -> None:
        if isinstance(event, vm.VmInfo):
            known = {
                name: value
                for name, value in msgspec.structs.asdict(event).items()
                if value not in (None, ())
            }
            self.vm = msgspec.structs.replace(self.vm, **known) if self.vm else event
            if event.time_s is not None:
                self.counts_pauses |= not event.may_lack_pauses
                self.timeline.reach(event.time_s)
        elif isinstance(event, vm.Gap):
            self.timeline.gap()
        elif isinstance(event, vm.StrayRecords) and not self.bounds:
            self.totals.traces.counts[event.option] = (
                self.totals.traces.counts.get(event.option, 0) + event.count
            )
        elif isinstance(event, vm.Probing):
            self._own.add(event)
        elif isinstance(event, EarlierPauses):
            self._earlier = event
        elif isinstance(event, ThreadCpuSample | ThreadDump):
            if self._within if event.time_s is None else self._counts(event.time_s):
                self.threads.add(event)
        elif isinstance(event, Reading):
            self._add_reading(event)
        elif isinstance(event, Samples):
            self._add_samples(event)
        elif isinstance(event, AllocationEstimate):
            if self._counts(event.time_s):
                self.estimated.watch(at := event.time_s + self.timeline.ahead_s)
                self.estimated.add(at, event.seconds, event.total_bytes)
        elif isinstance(event, CrashReport):
            if event.time_s is None or self._counts(event.time_s):
                self.readings.crash = event
        elif isinstance(event, vm.TraceState):
            self.enabled = frozenset(event.enabled)
        elif isinstance(event, vm.HeapSample | vm.ProcessSample | vm.MemorySample | vm.Incident):
            self._add_observation(event)

    def _add_reading(self, reading: Reading) -> None:
        if isinstance(reading, CounterSample):
            self.counts_pauses = True
            self.timeline.extend(reading.time_s, at_most_s=math.inf)
        if self._counts(reading.time_s):
            ahead_s = self.timeline.ahead_s
            self.readings.add_reading(reading)
            self.off_heap.add(reading.time_s + ahead_s, reading, self.totals.pauses.count)
            if isinstance(reading, CounterSample):
                self.live_allocation.add_counters(reading, ahead_s, self.totals.allocation.total_bytes)
                self.evidence.trends.add_counters(reading.time_s + ahead_s, reading)

    def _add_observation(
        self, event: vm.HeapSample | vm.ProcessSample | vm.MemorySample | vm.Incident
    ) -> None:
        if isinstance(event, vm.HeapSample) and self.simulated:
            self.timeline.extend(event.time_s, at_most_s=math.inf)
        if event.time_s is None and self._within:
            # An error with no time of its own came after the latest thing that has one.
            times = [*self.columns.at[-1:], *(at for at, _ in self.readings.incidents[-1:] if at)]
            self.readings.add(max(times, default=None), event)
        elif event.time_s is not None and self._counts(event.time_s):
            at = event.time_s + self.timeline.ahead_s
            if isinstance(event, vm.ProcessSample | vm.MemorySample):
                self.evidence.add_sample(at, event)
                self.off_heap.add(at, event, self.totals.pauses.count)
            self.readings.add(at, event)
