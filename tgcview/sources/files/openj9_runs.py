"""Assigns OpenJ9's logs to runs by header, stanza id and time. A log with no rules of its own uses these."""

from collections.abc import Iterator

from tgcview.events.base import Event
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Gap, Incident, VmInfo
from tgcview.formats.starts import LogStart, Resume
from tgcview.sources.base import Batch
from tgcview.sources.files.log_sets import SetMatch, SetMember
from tgcview.sources.files.ordering import MAX_CLOCK_STEP_S, identity
from tgcview.sources.files.runs import RECENT_RUNS, Routing, Run, Runs
from tgcview.sources.files.traces import TraceFeed

_NEXT_STANZAS = 100
"""A stanza id at most this far ahead belongs to the next pause."""


class OpenJ9Runs:
    def __init__(self, runs: Runs) -> None:
        self.unfinished: dict[int, Work] = {}
        """By run: a pause that lacks its end, kept back in case the next input has it whole."""
        self.runs = runs
        self._own: list[Run] = []
        self._by_start: dict[object, Run] = {}

    def release_unfinished(self) -> Iterator[Batch]:
        unfinished, self.unfinished = self.unfinished, {}
        return (Batch([work], key) for key, work in unfinished.items())

    def enter(
        self, start: LogStart, first: Work | None, source: SetMember, previous: Run | None
    ) -> tuple[Run, list[Event]]:
        """The run that a log begins or continues, and the events that say so: none if the log is a copy.

        `first` is the first pause of a log with no header. `previous` is the run before it in its file.
        """
        who, serial, time_s = identity(start.vm), start.serial or 1, start.time_s
        vm, recent = start.vm or VmInfo("openj9"), self._own[-RECENT_RUNS:] if previous else self._own
        original = self._by_start.get((who, serial, time_s))
        if first and not original:
            original = next((run for run in reversed(recent) if _key(first) in run.seen), None)
        if original:
            original.sets.add(source.key)
            return original, []
        candidates = [
            run
            for run in (recent if serial > 1 else ())
            if _continues(run, who, serial, time_s, source) and not source.written_during(run.sets)
        ]
        if candidates:
            run = min(candidates, key=lambda run: _distance(run, serial, time_s, source))
            adjoins = serial - run.last_serial <= (3 if vm.time_s else _NEXT_STANZAS)
            events: list[Event] = (
                [vm] if adjoins and abs((vm.time_s or run.last_s) - run.last_s) < 2 else [Gap(), vm]
            )
        elif previous and _comes_before(previous, who, serial, time_s):
            run, events = previous, [Gap(), vm]
            run.from_startup, run.first_s = serial == 1, min(run.first_s or 0, time_s or 0)
        else:
            run, events = previous if previous and previous.first_s is None else self.runs.new(), [vm]
            run.from_startup, run.first_s = serial == 1, time_s
            self._own.append(run)
        run.identity = who or run.identity
        run.sets.add(source.key)
        if vm.time_s:
            run.last_s, run.last_serial = vm.time_s, serial
        self._by_start[who, serial, time_s] = run
        return run, events

    def enter_as_new(self, start: LogStart, source: SetMember) -> tuple[Run, list[Event]]:
        """For a JVM that started in the same millisecond as another, with the same arguments."""
        self._by_start.pop((identity(start.vm), 1, start.time_s), None)
        return self.enter(start, None, source, None)


class OpenJ9Router:
    def __init__(self, runs: OpenJ9Runs, routing: Routing, traces: list[TraceFeed]) -> None:
        """The first run that it enters takes the traces out of the list."""
        self.runs, self._to, self._traces = runs, routing, traces
        self._run: Run | None = None
        self._unconfirmed: LogStart | None = None
        """A JVM's first header, until its first pause shows that it was given the right run."""
        self._headerless: LogStart | None = None
        """The start of a log with no header, until its first pause decides its run."""

    def start(self, start: LogStart) -> None:
        if isinstance(start, Resume) and self._run:
            self._to.end_batch()
            self._to.run = self._run
        elif start.vm:
            self._enter(start)
        else:
            self._headerless = start

    def works(self, works: list[Work]) -> None:
        for work in works:
            self._work(work)

    def _work(self, work: Work) -> None:
        if self._headerless:
            if type(work) is Work:
                self._to.held.append(work)
                return
            self._enter(LogStart(None, work.serial, work.time_s), work)
        elif self._unconfirmed and isinstance(work, Pause):
            self._confirm(self._unconfirmed, work)
        self._add(work)

    def other(self, event: Event) -> None:
        placed = isinstance(event, Incident) and self._to.run and not self._headerless
        (self._to.out if placed else self._to.held).append(event)

    def decide(self) -> None:
        """Choose the run now, without waiting for a pause."""
        if self._headerless:
            self._enter(self._headerless)

    def _add(self, work: Work) -> None:
        to, run, unfinished = self._to, self._run, self.runs.unfinished
        assert run
        if not work.serial:
            repeat = run.writer is not to and work.time_s <= run.last_s
        elif type(work) is Work and run.writer is not to and work.serial <= run.highest_serial:
            # A copy that was cut in mid-pause ends in work that the whole log has as a pause.
            repeat = True
        else:
            repeat = not run.seen.add(_key(work))
        if repeat:
            to.repeats += 1
            to.out += [event for event in to.take_held() if isinstance(event, Incident)]
            return
        if unfinished and (cut := unfinished.pop(run.key, None)) and not _completes(work, cut):
            to.out.append(cut)
        if to.held:
            to.out += to.take_held()
        run.writer, run.last_s = to, work.end_s or work.time_s
        if work.serial:
            run.last_serial, run.highest_serial = work.serial, max(run.highest_serial, work.serial)
        for trace in run.traces:
            to.out += trace.for_work(work)
        # Allocation is logged only within a pause, so this is one that lacks its end.
        if type(work) is Work and any(collection.allocation for collection in work.collections):
            unfinished[run.key] = work
        else:
            to.out.append(work)

    def _confirm(self, start: LogStart, first: Pause) -> None:
        """If the run has this pause's id with another time, this is a different JVM."""
        self._unconfirmed, to = None, self._to
        if self._run and self._run.seen.has_position(first.serial or 0) and _key(first) not in self._run.seen:
            to.end_batch()
            self._run, to.out = self.runs.enter_as_new(start, to.source)
            to.run = self._run

    def _enter(self, start: LogStart, first: Work | None = None) -> None:
        to = self._to
        if start.vm and to.run and to.run.writer is to:
            to.out += to.take_held()
        to.end_batch()
        run, to.out = self.runs.enter(start, first, to.source, to.run)
        if to.out:
            run.writer = to
            if start.vm and (cut := self.runs.unfinished.pop(run.key, None)):
                to.out.insert(0, cut)
        elif run.writer is to:
            # The file holds the run a second time. It counts as a copy until it has something new.
            run.writer = None
        self._unconfirmed = start if start.vm and start.serial == 1 else None
        run.traces += self._traces
        self._traces.clear()
        to.run, self._run, self._headerless = run, run, None


def _key(work: Work) -> tuple[int, int]:
    """The id and the time of its last stanza, which an excerpt has even if it lacks the first."""
    return work.serial or 0, round((work.end_s or work.time_s) * 1000)


def _continues(run: Run, who: object, serial: int, time_s: float | None, source: SetMember) -> bool:
    if run.first_s is None or serial <= run.last_serial or (who and run.identity and who != run.identity):
        return False
    later_s = (time_s or run.last_s) - run.last_s
    if serial - run.last_serial <= (1 if who else _NEXT_STANZAS) and abs(later_s) < MAX_CLOCK_STEP_S:
        return True
    return later_s > -2 and (bool(who and run.identity) or source.match(run.sets) is not SetMatch.NONE)


def _comes_before(run: Run, who: object, serial: int, time_s: float | None) -> bool:
    """Rotated files that were joined in the order of their names go back in both ids and time."""
    if not who or who != run.identity or (serial == 1 and run.from_startup):
        return False
    return serial < run.last_serial and time_s is not None and time_s < run.last_s


def _distance(run: Run, serial: int, time_s: float | None, source: SetMember) -> tuple[float, ...]:
    """JVMs that do the same work have the same ids, so among the runs that fit, the files' names decide."""
    ids = serial - run.last_serial
    return ids > _NEXT_STANZAS, source.match(run.sets), ids, abs((time_s or 0) - run.last_s)


def _completes(work: Work, cut: Work) -> bool:
    """Whether this is the whole of the pause that was cut."""
    allocations = [collection.allocation for collection in cut.collections if collection.allocation]
    return work.time_s <= cut.time_s and any(each.allocation == allocations[0] for each in work.collections)
