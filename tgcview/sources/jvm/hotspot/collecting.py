"""Joins the counters, the JVM's own logs and the viewer's private one into one stream of events."""

import math

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Gap, Skipped, VmInfo
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot import groups
from tgcview.sources.jvm.hotspot.allocation import AllocationMeter
from tgcview.sources.jvm.hotspot.pause_merger import PauseMerger
from tgcview.sources.jvm.hotspot.perf_file import PerfFile
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.logs import Logs

_SAMPLE_S = 0.9
_LOOK_AGAIN_S = 1.0
_FIRST_PAUSE_S = 1.5


class Collecting:
    """For one thread at a time."""

    def __init__(self, jvm: Jvm) -> None:
        self.state: State | None = None
        self.trouble: str | None = None
        """Why there are no counters."""
        self.own = Logs(jvm)
        self.private: Logs | None = None
        self._jvm = jvm
        self._file = PerfFile(jvm)
        self._merger = PauseMerger()
        self._meter = AllocationMeter()
        self._base: State | None = None
        """The reading up to which pauses have been counted."""
        self._sampled_s = self._looked_s = -math.inf
        self._sampled_activity = 0
        self._first_s = math.inf

    @property
    def behind(self) -> bool:
        return self.own.behind or (self.private is not None and self.private.behind)

    @property
    def logging(self) -> bool:
        return self.own.found or self.private is not None

    def poll(self, *, last: bool = False) -> list[Event]:
        """Time on the timeline never goes back, so the counters wait until the logs have caught up."""
        events = self._logged() if self.state is None or self.behind else []
        if self.behind:
            return events
        old, new = self._base, self._read()
        if new is None:
            return events if old is None else events + self._logged()
        if old is None and self._awaits_log(new):
            return events
        self.state = new
        self._meter.add(new)
        if old is None:
            events.append(new.vm_info())
            if not self._merger.logged:
                events.append(new.earlier())
        counted = groups.between(old, new, sizes=new.policy != "ZGC" or not self.own.found) if old else ()
        if counted or old is None or not new.unsettled:
            self._base = new
        events += self._merger.counted(counted, new.time_s)
        events += self._logged(last=last)
        active = bool(counted) or new.activity != self._sampled_activity
        if not self.behind and (active or new.time_s - self._sampled_s > _SAMPLE_S):
            self._sampled_s, self._sampled_activity = new.time_s, new.activity
            if self._has_present_sizes(new, paused=bool(counted)):
                events.append(new.heap_sample())
            events.append(new.sample(self._meter.take()))
        return events

    def expect_log(self) -> list[Event]:
        """The private log has begun: the counters account for everything up to now."""
        events = self.poll()
        self._merger.logged = True
        return events

    def drop_private(self) -> list[Event]:
        """Call this while the JVM still writes the log, so that no pause is missed in between."""
        own_too = "own" in self._merger.pausing
        events = self.poll(last=not own_too)
        # The reader gives up its latest pause when it finds nothing more.
        events += self._logged(last=not own_too)
        if self.private:
            self.private.close()
            self.private = None
        self._merger.pausing.discard("private")
        return events if own_too else events + self._merger.to_counters()

    def finish(self) -> list[Event]:
        """The JVM has exited, so no log will account for what is still held."""
        return [*self._logged(), *self._logged(), *self._merger.to_counters()]

    def close(self) -> None:
        self._file.close()
        for logs in (self.own, self.private):
            if logs:
                logs.close()

    def _has_present_sizes(self, state: State, *, paused: bool) -> bool:
        if state.policy == "ZGC":
            # They hold only just after a pause, and a log has what the cycle freed after that.
            return paused and not self.logging
        return bool(state.spaces) and not (state.sizes_are_stale or state.in_collection)

    def _awaits_log(self, first: State) -> bool:
        """The JVM's log should tell of the earlier pauses, but its reader holds the latest back for a moment."""
        if self._merger.logged or not self.own.paths():
            return False
        if self.own.found and not any(collector.count for collector in first.collectors):
            self._merger.logged = True
            return False
        self._first_s = min(self._first_s, first.time_s)
        return first.time_s - self._first_s < _FIRST_PAUSE_S

    def _logged(self, *, last: bool = False) -> list[Event]:
        # The private log says more. It is read last and believed first, so that its copy of a pause wins.
        own = self.own.poll()
        if self.private is None:
            return self._merger.from_log("own", own)
        # It begins in the middle of the run, of which the counters know better than its first lines.
        left_out: tuple[type[Event], ...] = (Skipped, VmInfo) if self.state else (Skipped,)
        # Later on, a hole is what rotation took from a stalled viewer, unless the JVM's own log has that.
        if self._merger.pausing != {"private"}:
            left_out += (Gap,)
        private = [event for event in self.private.poll() if not isinstance(event, left_out)]
        return self._merger.from_log("private", private, last=last) + self._merger.from_log("own", own)

    def _read(self) -> State | None:
        jvm = self._jvm
        if self.trouble and abs(jvm.now_s() - self._looked_s) < _LOOK_AGAIN_S:
            return None
        self._looked_s = jvm.now_s()
        try:
            counters = self._file.read()
        except TgcviewError as error:
            self.trouble = str(error)
            return None
        if counters is None:
            self.trouble = self._file.why_none()
            return None
        self.trouble = None
        begun_ms = counters.numbers.get("sun.rt.createVmBeginTime")
        return State(counters, jvm.now_s(), begun_ms / 1000 + jvm.utc_offset_s if begun_ms else jvm.started_s)
