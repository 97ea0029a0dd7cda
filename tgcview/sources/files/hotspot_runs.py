"""Assigns the sections of HotSpot's logs to runs, by the JVM's start time, GC ids and collections."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Work
from tgcview.events.vm import VmInfo
from tgcview.formats.starts import Section
from tgcview.sources.files.hotspot_run import HotSpotRun
from tgcview.sources.files.log_sets import SetMember
from tgcview.sources.files.runs import RECENT_RUNS, Routing, Runs

_RUNS_FOR_A_FILE = 1000
"""How many of the latest runs the first section of a file may continue."""
_RUNS_FOR_A_STARTUP = 4
"""How many of the latest runs a JVM's startup is compared with, besides those found by `_start_keys`."""
_COLLECTIONS_OF_A_COPY = 3
"""How many collections must match before a section is taken for a copy."""
_QUARTER_HOUR_MS = 900_000
"""Every zone's offset is a multiple of this."""


class HotSpotRuns:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._own: list[HotSpotRun] = []
        self._without_startup: list[HotSpotRun] = []
        self._by_start: dict[object, list[HotSpotRun]] = {}

    def original_of(self, section: Section, works: Sequence[Work], opens_file: bool) -> HotSpotRun | None:
        """The run that this section is a copy of. `works` are the section's first."""
        alike = [
            run for key in _start_keys(section, works) for run in self._by_start.get(key, ())[-RECENT_RUNS:]
        ]
        count = len(self._own) if opens_file or section.pid else RECENT_RUNS
        latest = self._own[-(_RUNS_FOR_A_STARTUP if section.at_startup else count) :]
        return next((run for run in reversed([*latest, *alike]) if run.already_has(section, works)), None)

    def on_other_clocks(self, section: Section) -> list[HotSpotRun]:
        """Before Java 9, a JVM has only one log."""
        runs = () if section.vm.before_java_9 else reversed(self._own[-RECENT_RUNS:])
        return [run for run in runs if run.vm.clock != section.vm.clock and not run.vm.before_java_9]

    def enter(
        self, section: Section, works: Sequence[Work], source: SetMember, opens_file: bool
    ) -> tuple[HotSpotRun, list[Event]]:
        """The run that a section which is no copy begins or continues, and the events that say so."""
        count = _RUNS_FOR_A_FILE if opens_file or section.pid else RECENT_RUNS
        near = {
            run: distance
            for run in (self._without_startup if section.at_startup else self._own)[-count:]
            if (distance := run.distance_to(section, works, source.match(run.sets)))
            and (_complements(run, section, works) or not source.written_during(run.sets))
        }
        if not near:
            run = HotSpotRun(len(self._runs.all), section)
            self._runs.all.append(run)
            self._own.append(run)
            self._without_startup += () if section.at_startup else (run,)
            for key in _start_keys(section, works):
                self._by_start.setdefault(key, []).append(run)
            return run, [section.vm]
        run = min(near, key=near.__getitem__)
        gap = run.gap_before(section)
        run.has_gaps, run.file_number = run.has_gaps or bool(gap), section.file_number
        if (section.serial or 0) < (run.first.serial or 0):
            run.first = section
        return run, [*gap, run.to_own_offset(section.vm, section.vm.utc_offset_s)]


class HotSpotRouter:
    def __init__(self, runs: HotSpotRuns, routing: Routing) -> None:
        self.runs, self._to = runs, routing
        self._run: HotSpotRun | None = None
        self._undecided: Section | None = None
        """A section whose run is not known until its first collections have come."""
        self._collections = 0
        self._unconfirmed: Section | None = None
        """A JVM's startup that was given a run before it had a collection."""
        self._offset_s: int | None = None
        self._in_a_copy = False

    def start(self, section: Section) -> None:
        self._undecided, self._collections, self._unconfirmed = section, 0, None

    def works(self, works: list[Work]) -> None:
        for place, work in enumerate(works):
            if not self._undecided and not self._unconfirmed:
                self._add_works(works[place:])
                return
            self._early_work(work)

    def _early_work(self, work: Work) -> None:
        """One that comes before the section's run is certain."""
        if self._unconfirmed and work.collections:
            # If another file gave the run its first collection, this may be a JVM of the same millisecond.
            if self._run and self._run.collected:
                self._undecided = self._unconfirmed
            self._unconfirmed = None
        if not self._undecided:
            self._add_works([work])
            return
        self._to.held.append(work)
        if work.cycles_ended:
            self._collections += 1
            self.decide(may_wait=self._collections < _COLLECTIONS_OF_A_COPY)

    def other(self, event: Event) -> None:
        if self._undecided or isinstance(event, TraceRecord):
            self._to.held.append(event)
        else:
            self._add(event)

    def decide(self, may_wait: bool = False) -> None:
        """Choose the section's run. With `may_wait`, a startup that looks like a copy waits for more proof."""
        if not (section := self._undecided):
            return
        to = self._to
        works, opens_file = [event for event in to.held if isinstance(event, Work)], to.run is None
        run = self.runs.original_of(section, works, opens_file)
        if run and may_wait and section.at_startup:
            return
        to.end_batch()
        self._undecided, self._in_a_copy, self._offset_s = None, bool(run), section.vm.utc_offset_s
        if not run:
            run, to.out = self.runs.enter(section, works, to.source, opens_file)
            run.writer = to
        to.run = self._run = run
        run.sets.add(to.source.key)
        collected = any(work.collections for work in works)
        self._unconfirmed = section if section.at_startup and not collected else None
        for event in to.take_held():
            if isinstance(event, Work):
                self._add_works([event])
            else:
                self._add(event)

    def _add_works(self, works: list[Work]) -> None:
        run = self._run
        assert run
        if self._offset_s != run.vm.utc_offset_s:
            works = [run.to_own_offset(work, self._offset_s) for work in works]
        new = run.add(works)
        # With no clock, two steps of one cycle can look alike.
        if run.vm.clock == "none" and (new or not self._in_a_copy):
            new = works[works.index(new[0]) :] if self._in_a_copy else works
        self._to.repeats += len(works) - len(new)
        if new:
            self._in_a_copy, run.writer = False, self._to
            self._to.out += new

    def _add(self, event: Event) -> None:
        run = self._run
        assert run
        if self._unconfirmed and isinstance(event, VmInfo):
            vm = replace(event, time_s=self._unconfirmed.vm.time_s)
            self._unconfirmed = replace(self._unconfirmed, vm=vm)
        event = run.to_own_offset(event, self._offset_s)
        if self._in_a_copy:
            return
        if isinstance(event, VmInfo):
            run.vm, run.last_s = event, max(run.last_s, event.time_s or 0)
        self._to.out.append(event)


def _start_keys(section: Section, works: Sequence[Work]) -> Iterator[object]:
    """Keys that a copy of the section has too: its first line's time, and its first collection."""
    if section.at_startup and not section.vm.clock:
        yield section.time_s, section.pid
    if first := next((work for work in works if work.collections), None):
        end_ms = round((first.end_s or first.time_s) * 1000) % _QUARTER_HOUR_MS
        yield first.gc_id, first.collections[0].duration_ms, end_ms


def _complements(run: HotSpotRun, section: Section, works: Sequence[Work]) -> bool:
    """A JVM may log its safepoints to one file while it logs its collections to another."""
    return run.same_start(section) and not (run.collected and any(work.collections for work in works))
