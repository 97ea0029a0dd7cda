"""Takes batches of events, and answers with Snapshots and with single pauses."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from tgcview.analysis.clock import Bounds, Span
from tgcview.analysis.finding import Finding
from tgcview.analysis.present import present
from tgcview.analysis.rules import examine, worst_first
from tgcview.analysis.rules.base import RuleInput
from tgcview.analysis.run import Run
from tgcview.analysis.snapshot import RunSummary, Snapshot, Status, Window
from tgcview.analysis.spool import Entry, EntryStore
from tgcview.analysis.summarise import logged_pauses, summarise
from tgcview.analysis.summary import Summary, combine
from tgcview.analysis.totals import Totals
from tgcview.errors import TgcviewError
from tgcview.events.base import Event, Reading, TraceRecord
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause, Quanta, Work
from tgcview.events.heap_contents import HeapContents
from tgcview.events.vm import Skipped, VmInfo

if TYPE_CHECKING:
    from tgcview.analysis.profile.summary import Profile
    from tgcview.events.samples import SampleKind

MAX_RUNS = 20_000
REPLAYED = 1000
"""The most pauses that are read again to fill the panes for a window."""
_EXAMPLES = 20
_EXAMPLES_OF_A_REASON = 4
_RUNS_WITH_HISTORY = 32


def _profiles(run: Run, window: tuple[float, float] | None) -> "dict[SampleKind, Profile]":
    found = {kind: tracker.profile(window) for kind, tracker in run.profiles.items()}
    if run.simulated and not found:
        from tgcview.analysis.profile.hot_methods import latest_profile

        found["cpu"] = latest_profile(run.readings)
    return {kind: profile for kind, profile in found.items() if profile and profile.all.weight}


class Analyser:
    def __init__(
        self,
        span: Span,
        extent: tuple[float, float] | None = None,
        spool: EntryStore | None = None,
        with_phases: Callable[[Pause], Pause] = lambda pause: pause,
    ) -> None:
        """`extent` is the first and last time in the input, if the source knows them in advance."""
        self._span, self._extent, self._spool = span, extent, spool
        self._with_phases = with_phases
        self._findings: dict[int, list[Finding]] = {}
        self._runs: dict[int, Run] = {}
        self._summaries: dict[int, RunSummary] = {}
        self._overall: Summary | None = None
        self._bounds: Bounds | None = None
        self._skipped_lines = 0
        self._skipped: list[Skipped] = []
        self._lost: Skipped | None = None
        self._skipped_reasons: Counter[str] = Counter()
        self._replayed: tuple[tuple[int, range], Totals, int] | None = None

    def add(self, key: int, events: Sequence[Event]) -> None:
        understood = events
        if Skipped in map(type, events):
            understood = [event for event in events if type(event) is not Skipped]
            for event in events:
                if isinstance(event, Skipped):
                    self._add_skipped(event)
        if not understood:
            return
        run = self._runs.get(key) or self._begin(key)
        if self._span.limited:
            run.bounds = self._resolve(run, understood)
        self._summaries.pop(key, None)
        self._overall = None
        run.add(understood)

    def run(self, key: int) -> Run:
        return self._runs[key]

    def entry(self, key: int, row: int) -> Entry | None:
        return self._spool.get(key, row) if self._spool else None

    def snapshot(self, status: Status, key: int | None = None, window: Window | None = None) -> Snapshot:
        for known, run in self._runs.items():
            if known not in self._summaries:
                self._summaries[known] = RunSummary(
                    known, run.vm, summarise(run), tuple(run.readings.incidents), run.clock
                )
                self._findings[known] = examine(
                    RuleInput(run, self._summaries[known].summary, self._with_phases)
                )
        runs = sorted(
            (
                found
                for found in self._summaries.values()
                if not self._span.limited or self._runs[found.key].extent()
            ),
            key=lambda found: (found.summary.end or "", found.key),
        )
        findings = (
            msgspec.structs.replace(finding, run=place)
            for place, found in enumerate(runs)
            for finding in self._findings[found.key]
        )
        whole = Snapshot(
            status,
            tuple(runs),
            findings=tuple(sorted(findings, key=worst_first)),
            skipped_lines=self._skipped_lines,
            skipped=tuple(self._skipped),
            lost=self._lost,
            limited=self._span.limited,
        )
        if not runs:
            return whole
        everything = [self._runs[found.key] for found in runs]
        if self._overall is None:
            grouped = any(run.columns.grouped(range(len(run.columns))) for run in everything)
            durations = None if grouped else [run.columns.sorted_ms() for run in everything]
            self._overall = combine([found.summary for found in runs], durations)
        counts: Counter[str] = Counter()
        for run in everything:
            counts.update(run.totals.traces.counts)
        if key not in self._runs:
            # A file of dump messages beside a log should not hide that log.
            key = next((r.key for r in reversed(runs) if r.summary.pause_count is not None), runs[-1].key)
        return self._view(replace(whole, overall=self._overall, trace_counts=counts), key, window or Window())

    def _view(self, whole: Snapshot, key: int, window: Window) -> Snapshot:
        run = self._runs[key]
        extent = shown = run.extent()
        if extent:
            end = min(extent[1], max(extent[0], math.inf if window.end is None else window.end))
            shown = (max(extent[0], end - (window.length_s or math.inf)), end)
        start, end = shown or (0, 0)
        rows = run.columns.between(start, end)
        stretches = run.stretches()
        is_partial, totals_start = False, start
        if shown == extent:
            # A JVM's counters go back to its start, but the panes show the time that it was watched.
            summary = summarise(run, shown) if run.earlier else self._summaries[key].summary
            totals = run.totals.copy()
        else:
            summary = summarise(run, shown)
            totals, first = self._replay(key, rows)
            if is_partial := first > rows.start:
                totals_start = run.columns.at[first - 1]
        return replace(
            whole,
            run=key,
            vm=run.vm,
            clock=run.clock,
            extent=extent,
            covered_until=stretches[-1][1] if stretches else None,
            watched_s=run.covered_s(),
            watched_pauses=run.totals.pauses.count,
            present=present(run) if whole.status.is_live else None,
            enabled=run.enabled,
            process=tuple(run.readings.process),
            first_memory=run.readings.first_memory,
            memory=run.readings.memory,
            incidents=tuple(run.readings.incidents),
            threads=run.thread_summary(),
            sampled=frozenset(_profiles(run, None)),
            profiles=_profiles(run, None if shown == extent else shown),
            off_heap=run.off_heap.summary(),
            readings={**self._dumps_beside(whole), **run.readings.others},
            window=shown,
            summary=summary,
            logged_pauses=logged_pauses(run, rows),
            # One row on either side takes the lines to the edges of the chart.
            points=run.reducer.points(
                range(max(0, rows.start - 1), min(len(run.columns), rows.stop + 1)), stretches, (start, end)
            ),
            estimated_allocation=tuple(run.estimated.within((start, end))),
            heap_samples=tuple(
                sorted((s for s in run.readings.heap if start <= s[0] <= end), key=lambda s: s[0])
            ),
            totals=totals,
            totals_s=run.covered_s((totals_start, end)),
            totals_are_partial=is_partial,
        )

    def _dumps_beside(self, whole: Snapshot) -> dict[type[Reading], tuple[Reading, ...]]:
        """Heap dumps given with a log are a run of their own, which would otherwise be out of sight."""
        alone = (self._runs[each.key] for each in whole.runs if each.summary.pause_count is None)
        heaps = next(filter(None, (run.readings.others.get(HeapContents) for run in alone)), None)
        return {HeapContents: heaps} if heaps else {}

    def _replay(self, key: int, rows: range) -> tuple[Totals, int]:
        """The totals of the last REPLAYED of these rows, and the first row that they include."""
        if self._replayed is None or self._replayed[0] != (key, rows):
            totals, first, run = Totals(), rows.stop, self._runs[key]
            for row in rows[-REPLAYED:]:
                for event in self.entry(key, row) or ():
                    first = min(first, row)
                    if isinstance(event, Pause):
                        totals.add_pause(run.columns.at[row], event)
                    elif isinstance(event, CountedPauses):
                        totals.add_counted(run.columns.at[row], event)
                    elif isinstance(event, Quanta):
                        totals.add_quanta(run.columns.at[row], event)
                    elif isinstance(event, Work):
                        totals.add_work(run.columns.at[row], event)
                    elif isinstance(event, TraceRecord):
                        totals.traces.add(event)
            self._replayed = ((key, rows), totals, first)
        return self._replayed[1:]

    def _begin(self, key: int) -> Run:
        if len(self._runs) == MAX_RUNS:
            raise TgcviewError(f"The input holds more than {MAX_RUNS:,} runs of a VM. Give fewer files.")
        if (older := self._runs.get(key - _RUNS_WITH_HISTORY)) is not None:
            older.totals.forget_history()
        run = self._runs[key] = Run(self._span.zone, partial(self._spool.add, key) if self._spool else None)
        return run

    def _resolve(self, run: Run, events: Sequence[Event]) -> Bounds:
        if self._bounds is None:
            times = (getattr(event, "time_s", None) for event in events)
            first = next((time_s for time_s in times if time_s is not None), None)
            if first is None:
                return Bounds(math.inf)
            vm = next((event for event in events if isinstance(event, VmInfo)), run.vm or VmInfo("openj9"))
            first, last = self._extent or (first, None)
            self._bounds = self._span.resolve(vm.utc_offset_s, first, last, vm.clock)
        return self._bounds

    def _add_skipped(self, skipped: Skipped) -> None:
        self._skipped_lines += skipped.lines
        self._lost = self._lost or (skipped if skipped.lost else None)
        # Limit each reason, so that an application's own output leaves room for an example of real damage.
        if len(self._skipped) < _EXAMPLES and self._skipped_reasons[skipped.reason] < _EXAMPLES_OF_A_REASON:
            self._skipped_reasons[skipped.reason] += 1
            self._skipped.append(skipped)
