"""A JVM's heap in use and its recent share of time in GC, for `ps`. The JVM is not touched."""

import os
import stat
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tgcview.events.gc import Pause, Quanta
from tgcview.formats.stream import read_events
from tgcview.sources.files.paths import stamp_listing
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.perf_file import read_once
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.log_files import LogFinder, writes_verbose_gc
from tgcview.sources.jvm.system import opened

RECENT_S = 10.0
_SHORT_S = 1.0
_TAIL_BYTES = 1 << 17
"""About 40 collections of verbose GC."""


class Triage(NamedTuple):
    """Its fields are RunningJvm's."""

    heap_used_bytes: int | None = None
    heap_used_is_estimate: bool = False
    gc_percent: float | None = None
    gc_window_s: float | None = None


class PauseReading(NamedTuple):
    """HotSpot's pause counters at one moment."""

    at_s: float
    pauses: int
    paused_s: float
    """Since the JVM started, with the part so far of a pause in progress."""
    known_s: float
    """How far back the counters account for: to the start of the latest pause."""
    latest_s: float
    """The length of that pause, so far."""


def read_pauses(state: State, at_s: float) -> PauseReading:
    numbers, collectors = state.counters.numbers, state.collectors
    count, paused_s = sum(each.count for each in collectors), sum(each.total_ms for each in collectors) / 1000
    if state.policy == "Shenandoah":
        # Its pauses are counted as safepoints, which have no times.
        return PauseReading(at_s, count, paused_s, 0, 0)
    frequency = numbers.get("sun.os.hrt.frequency") or 10**9
    entered_s, left_s = (
        max(numbers.get(f"sun.gc.collector.{n}.last{when}Time", 0) for n in range(3)) / frequency
        for when in ("Entry", "Exit")
    )
    # The JVM's own clock is sampled every 50 ms, and not at all from Java 25.
    uptime_s = numbers.get("sun.os.hrt.ticks", 0) / frequency or state.time_s - state.started_s
    known_s = max(uptime_s, entered_s, left_s) - entered_s
    if entered_s > left_s:
        return PauseReading(at_s, count, paused_s + known_s, known_s, known_s)
    return PauseReading(at_s, count, paused_s, known_s, left_s - entered_s)


def share_between(first: PauseReading, last: PauseReading) -> tuple[float, float]:
    """The seconds paused, and the seconds that they are out of."""
    paused_s, seconds = max(0, last.paused_s - first.paused_s), last.at_s - first.at_s
    if last.pauses - first.pauses >= 2:
        return paused_s, seconds
    # Too few pauses fell between the readings to judge by, so go back as far as the counters tell.
    back_s = min(first.known_s, max(0, RECENT_S - seconds))
    return paused_s + max(0, first.latest_s - (first.known_s - back_s)), seconds + back_s


class CounterTriage:
    """Reads a HotSpot's counters when it is made, and at each `read`."""

    def __init__(self, jvm: Jvm) -> None:
        self._jvm = jvm
        self._readings: deque[PauseReading] = deque()
        self._heap: tuple[int | None, bool] = (None, False)
        self._sample()

    @property
    def is_short(self) -> bool:
        """What is known so far covers under a second."""
        return any(
            time.monotonic() - each.at_s + each.known_s < _SHORT_S for each in list(self._readings)[:1]
        )

    def read(self) -> Triage:
        if not self._sample():
            return Triage()
        while len(self._readings) > 2 and self._readings[-1].at_s - self._readings[0].at_s > RECENT_S:
            self._readings.popleft()
        if len(self._readings) < 2:
            return Triage(*self._heap)
        return _triage(*self._heap, *share_between(self._readings[0], self._readings[-1]))

    def _sample(self) -> bool:
        if not (counters := read_once(self._jvm)):
            return False
        state = State(counters, self._jvm.now_s(), self._jvm.started_s)
        if state.collectors:
            self._readings.append(read_pauses(state, time.monotonic()))
        # Sizes that are updated only at collections are zero until the first.
        if state.used_bytes:
            self._heap = state.used_bytes, state.sizes_are_stale or state.in_collection
        return True


def from_verbose_gc(jvm: Jvm) -> Triage:
    """From the end of an OpenJ9's newest log. The heap is as the latest collection left it."""
    if jvm.family != "openj9" or jvm.library is None or not writes_verbose_gc(jvm.arguments):
        return Triage()
    stamps = stamp_listing(lambda: [path for files in LogFinder(jvm).sets() for path in files.paths()])
    started_ns = (jvm.started_s - jvm.utc_offset_s) * 1e9
    # The newest file may be a trace, or a rotated log with no collection yet.
    for path in sorted(stamps, key=lambda path: -stamps[path].modified_ns)[:3]:
        if stamps[path].modified_ns > started_ns:
            found = from_log_end(_tail(path), jvm.started_s, jvm.now_s())
            if found != Triage():
                return found
    return Triage()


def from_log_end(tail: bytes, started_s: float, now_s: float) -> Triage:
    stops = [
        event
        for event in read_events(tail)
        if isinstance(event, Pause | Quanta) and event.time_s >= started_s - _SHORT_S
    ]
    if not stops:
        return Triage()
    # Earlier pauses may be in another file, or before the part that was read.
    since_s, paused_s = max(now_s - RECENT_S, stops[0].time_s), 0.0
    for stop in stops:
        if isinstance(stop, Pause):
            paused_s += max(0, stop.time_s + stop.duration_ms / 1000 - max(since_s, stop.time_s))
        elif stop.time_s > since_s:
            paused_s += stop.count * stop.mean_ms / 1000
    heaps = [each.after for stop in stops for each in stop.collections if each.after]
    return _triage(heaps[-1].used_bytes if heaps else None, bool(heaps), paused_s, now_s - since_s)


def _triage(used_bytes: int | None, estimate: bool, paused_s: float, seconds: float) -> Triage:
    if seconds <= 0:
        return Triage(used_bytes, estimate)
    return Triage(used_bytes, estimate, round(min(100, 100 * paused_s / seconds), 2), round(seconds, 2))


def _tail(path: Path) -> bytes:
    with suppress(OSError), opened(path, os.O_RDONLY | os.O_NONBLOCK) as descriptor:
        if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            return os.pread(descriptor, _TAIL_BYTES, max(0, status.st_size - _TAIL_BYTES))
    return b""
