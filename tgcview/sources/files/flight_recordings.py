"""Opens flight recordings, and gives each chunk to the run of its JVM."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.counters import AllocationEstimate
from tgcview.events.gc import Work
from tgcview.events.vm import Gap, Notice, VmInfo
from tgcview.formats.jfr.chunk import Chunk
from tgcview.formats.jfr.chunks import Chunks
from tgcview.formats.jfr.pauses import PAUSE
from tgcview.formats.jfr.reader import JvmReader
from tgcview.formats.jfr.vm import Identity, describe, identity_of
from tgcview.sources.base import Batch
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.hotspot_run import HotSpotRun
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.runs import Run, Runs

_SAME_ZERO_S, _NEAR_START_S = 0.02, 2.0
_CLOCK_DRIFT = 1e-4
_SAME_PAUSE_MS = 5
"""A log's line is written a little after the end that the recording has."""
_PAUSES_COMPARED, _AGREEING = 200, 0.6
_PAUSES_WITHOUT_A_DATE = 3
_NOT_COUNTED = (
    "The recording's collections are not counted where a log with no times may have the same ones."
    " Give the recording by itself to count them."
)


class _RecordedJvm:
    """Beside a log of the same JVM, the log's collections count, and the recording adds the rest."""

    def __init__(self, runs: Runs, first: Chunk, identity: Identity, live: bool) -> None:
        self._live = live
        """A log that is followed will bring its later collections itself."""
        self.identity, self._runs, self._reader = identity, runs, JvmReader()
        self._read_until: dict[int, int] = {}
        """The duration that has been read of the chunk with each start."""
        logs = (run for run in reversed(runs.all) if isinstance(run, HotSpotRun) and run.collected)
        self._log = next((run for run in logs if _is_its_log(run, first, identity)), None)
        self._timeless = None if self._log else _timeless_log(runs, first, identity)
        self._own: Run | None = None
        self._offset_s = first.metadata.utc_offset_s
        self._shift_s = _shift_to(self._log, identity) if self._log else self._offset_s
        self.last: tuple[float, int] = (0, 0)
        """The latest time and run."""

    def is_same(self, other: Identity, chunk: Chunk) -> bool:
        own = self.identity
        if own.started_ms and other.started_ms:
            return (own.pid, own.started_ms) == (other.pid, other.started_ms)
        return abs(other.zero_s - own.zero_s) < _SAME_ZERO_S + _CLOCK_DRIFT * abs(
            chunk.start_s - other.zero_s
        )

    def read(self, chunk: Chunk) -> Iterator[Batch]:
        """Two dumps of one recording share chunks, and an unfinished chunk grows."""
        start_ns, duration_ns = chunk.header.start_ns, chunk.header.duration_ns
        if (done_ns := self._read_until.get(start_ns)) is not None:
            if done_ns >= duration_ns:
                return
            chunk.skip(done_ns)
        self._read_until[start_ns] = duration_ns
        chunk.shift(self._shift_s)
        events = list(self._reader.read(chunk, self._offset_s))
        if self._log:
            yield from self._beside(self._log, events)
        else:
            events = _without_those_of(self._timeless, events, chunk.end_s) if self._timeless else events
            yield self._for_own_run(events, chunk.start_s, chunk.end_s)
        self.last = chunk.end_s, (self._log or self._own or Run(0)).key

    def _for_own_run(self, events: Sequence[Event], start_s: float, end_s: float) -> Batch:
        run = self._own = self._own or self._runs.new()
        run.first_s, run.last_s = run.first_s or start_s, max(run.last_s, end_s)
        return Batch(events, run.key)

    def _beside(self, log: HotSpotRun, events: list[Event]) -> Iterator[Batch]:
        """A run's time only goes forward, so collections from before a rotated log are a run of their own."""
        earlier: list[Event] = []
        joined: list[Event] = []
        vm = next(event for event in events if isinstance(event, VmInfo))
        vm = replace(vm, time_s=None, utc_offset_s=log.vm.utc_offset_s, clock=log.vm.clock)
        for event in events:
            if isinstance(event, Work):
                if (event.end_s or event.time_s) < (log.first_s or 0):
                    earlier.append(event)
                elif not self._live and event.time_s > log.last_s and (event.gc_id or 0) > log.highest_serial:
                    joined.append(event)
            elif not isinstance(event, VmInfo | Gap | AllocationEstimate):
                joined.append(event)
        if earlier:
            yield self._for_own_run([vm, *earlier], log.first_s or 0, 0)
        yield Batch([replace(vm, flight_recorded=None), *joined], log.key)


class FlightRecordings:
    def __init__(self, runs: Runs, live: bool) -> None:
        self._runs, self._live = runs, live
        self._jvms: list[_RecordedJvm] = []
        self._told: set[str] = set()

    def read(self, source: Input) -> Iterator[Batch]:
        """Raises if nothing in it can be read."""
        chunks, jvm = Chunks(source.to_the_end(), source.name), None
        for chunk in chunks:
            identity = identity_of(chunk)
            jvm = next((each for each in reversed(self._jvms) if each.is_same(identity, chunk)), None)
            if jvm is None:
                self._jvms.append(jvm := _RecordedJvm(self._runs, chunk, identity, self._live))
            yield from jvm.read(chunk)
            del chunk
        if jvm and chunks.problem and source.name not in self._told:
            self._told.add(source.name)
            text = f"{chunks.problem}. The figures are of what could be read."
            yield Batch([Notice(jvm.last[0], text)], jvm.last[1])


def extent_of(flights: Sequence[FileHead]) -> tuple[float, float] | None:
    times: list[float] = []
    for flight in flights:
        with closing(flight.open_bytes()) as source, suppress(TgcviewError):
            for chunk in Chunks(source.to_the_end(), source.name):
                chunk.shift(chunk.metadata.utc_offset_s)
                times += chunk.start_s, chunk.end_s
    return (min(times), max(times)) if times else None


def _shift_to(log: HotSpotRun, identity: Identity) -> float:
    """From UTC to the log's clock."""
    return -identity.zero_s if log.vm.clock else log.vm.utc_offset_s or 0


def _timeless_log(runs: Runs, chunk: Chunk, identity: Identity) -> HotSpotRun | None:
    """One that may be of the same JVM. Without times, nothing shows whether it is."""
    logs = (run for run in runs.all if isinstance(run, HotSpotRun) and run.vm.clock == "none")
    return next((log for log in logs if log.collected and not _differs(log, chunk, identity)), None)


def _without_those_of(log: HotSpotRun, events: list[Event], time_s: float) -> list[Event]:
    """Leaves out the collections whose ids the log has. Java 8's may have no ids."""
    ids = range(log.first.serial or 0, (log.highest_serial or sys.maxsize) + 1)
    kept = [event for event in events if not (isinstance(event, Work) and (event.gc_id or 0) in ids)]
    return [*kept, Notice(time_s, _NOT_COUNTED)] if len(kept) < len(events) else kept


def _differs(log: HotSpotRun, chunk: Chunk, identity: Identity) -> bool:
    facts = [(describe(chunk).policy, log.vm.policy), (identity.pid, log.first.pid)]
    return any(own and logged and own != logged for own, logged in facts)


def _is_its_log(log: HotSpotRun, chunk: Chunk, identity: Identity) -> bool:
    """By the pauses where both cover the same time, and otherwise by when the JVM started."""
    if log.vm.clock == "none" or _differs(log, chunk, identity):
        return False
    started_s = log.first.jvm_start_s
    if started_s is not None and abs(started_s - identity.zero_s) > _NEAR_START_S:
        return False
    shift_s = _shift_to(log, identity)
    ends = [each.time_s + (each.seconds("duration") or 0) + shift_s for each in chunk.events(PAUSE)]
    shared = [round(at * 1000) for at in ends if (log.first_s or 0) <= at <= log.last_s][:_PAUSES_COMPARED]
    if len(shared) < (_PAUSES_WITHOUT_A_DATE if log.vm.clock else 1):
        return started_s is not None and abs(started_s - identity.zero_s) < _SAME_ZERO_S
    near = range(-_SAME_PAUSE_MS, _SAME_PAUSE_MS + 1)
    agreeing = sum(any(log.seen.has_position(at + by) for by in near) for at in shared)
    return agreeing >= _AGREEING * len(shared)
