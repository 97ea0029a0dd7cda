"""Joins the counters, the JVM's own logs and the viewer's private one into one stream of events."""

import math

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Gap, Skipped, VmInfo
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot import counted_pauses
from tgcview.sources.jvm.hotspot.allocation import AllocationMeter
from tgcview.sources.jvm.hotspot.pause_merger import PauseMerger
from tgcview.sources.jvm.hotspot.perf_file import PerfFile
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.logs import Logs

_SAMPLE_S = 0.9
_RETRY_S = 1.0
_FIRST_PAUSE_S = 1.5


class EventStream:
    """Not thread-safe."""

    def __init__(self, jvm: Jvm) -> None:
        self.state: State | None = None
        self.counters_error: str | None = None
        """Why there are no counters."""
        self.own = Logs(jvm)
        self.private: Logs | None = None
        self._jvm = jvm
        self._file = PerfFile(jvm)
        self._merger = PauseMerger()
        self._meter = AllocationMeter()
        self._base: State | None = None
        """The reading up to which pauses have been counted."""
        self._sampled_s = self._tried_s = -math.inf
        self._sampled_invocations = 0
        self._first_s = self._began_s = math.inf

    @property
    def behind(self) -> bool:
        return self.own.behind or (self.private is not None and self.private.behind)

    @property
    def logging(self) -> bool:
        return self.own.found or self.private is not None

    def poll(self, *, last: bool = False) -> list[Event]:
        """Events must be in time order, so the counters are not read until the logs' backlog is done."""
        events = self._poll_logs() if self.state is None or self.behind else []
        if self.behind:
            return events
        old, new = self._base, self._read()
        if new is None:
            return events if old is None else events + self._poll_logs()
        if old is None and self._awaits_log(new):
            return events
        self.state = new
        self._meter.add(new)
        if old is None:
            events.append(new.vm_info())
            if not self._merger.logged:
                events.append(new.earlier_pauses())
        counted = (
            counted_pauses.between(old, new, sizes=new.policy != "ZGC" or not self.own.found) if old else ()
        )
        if counted or old is None or not new.in_shenandoah_pause:
            self._base = new
        events += self._merger.counted(counted, new.time_s)
        events += self._poll_logs(last=last)
        active = bool(counted) or new.invocations != self._sampled_invocations
        if not self.behind and (active or new.time_s - self._sampled_s > _SAMPLE_S):
            self._sampled_s, self._sampled_invocations = new.time_s, new.invocations
            if self._sizes_are_current(new, paused=bool(counted)):
                events.append(new.heap_sample())
            events.append(new.sample(self._meter.take()))
        return events

    def expect_log(self) -> list[Event]:
        """Call when the private log starts. The counters cover the pauses up to now."""
        events = self.poll()
        self._merger.logged = True
        return events

    def drop_private(self) -> list[Event]:
        """Call this while the JVM still writes the log, so that no pause is missed in between."""
        own_log_has_pauses = "own" in self._merger.logs_with_pauses
        events = self.poll(last=not own_log_has_pauses)
        # Poll again: the log reader returns its latest pause only after a read that finds nothing new.
        events += self._poll_logs(last=not own_log_has_pauses)
        if self.private:
            self.private.close()
            self.private = None
        self._merger.logs_with_pauses.discard("private")
        return events if own_log_has_pauses else events + self._merger.to_counters()

    def finish(self) -> list[Event]:
        """After the JVM's exit: the rest of the logs, then the counted pauses that they lack."""
        return [*self._poll_logs(), *self._poll_logs(), *self._merger.to_counters()]

    def close(self) -> None:
        self._file.close()
        for logs in (self.own, self.private):
            if logs:
                logs.close()

    def _sizes_are_current(self, state: State, *, paused: bool) -> bool:
        if state.policy == "ZGC":
            # ZGC's sizes are valid only just after a pause, and miss what the cycle frees. A log has that.
            return paused and not self.logging
        return bool(state.spaces) and not (state.sizes_are_stale or state.in_collection)

    def _awaits_log(self, first: State) -> bool:
        """Whether to delay the first reading until the JVM's log has reported the earlier pauses."""
        if self._merger.logged or not self.own.paths():
            return False
        if self.own.found and not any(collector.count for collector in first.collectors):
            self._merger.logged = True
            return False
        self._first_s = min(self._first_s, first.time_s)
        return first.time_s - self._first_s < _FIRST_PAUSE_S

    def _poll_logs(self, *, last: bool = False) -> list[Event]:
        # The private log has more detail. It is read last and merged first, so its copy of a pause wins.
        own = self.own.poll()
        if not self.own.found:
            own = [event for event in own if not self._extends_timeline_back(event)]
        if self.private is None:
            return self._merger.from_log("own", own)
        # The private log starts in mid-run, so the counters describe the VM better than its first lines do.
        left_out: tuple[type[Event], ...] = (Skipped, VmInfo) if self.state else (Skipped,)
        # A gap means that it rotated while the viewer was stalled. That matters only if it is the sole log.
        if self._merger.logs_with_pauses != {"private"}:
            left_out += (Gap,)
        private = [event for event in self.private.poll() if not isinstance(event, left_out)]
        return self._merger.from_log("private", private, last=last) + self._merger.from_log("own", own)

    def _extends_timeline_back(self, event: Event) -> bool:
        """From a log with no pauses in it, such an event would make the time before the watch seem free of them."""
        return isinstance(event, VmInfo | Gap) or (isinstance(event, Work) and event.time_s < self._began_s)

    def _read(self) -> State | None:
        jvm = self._jvm
        if self.counters_error and abs(jvm.now_s() - self._tried_s) < _RETRY_S:
            return None
        self._tried_s = jvm.now_s()
        self._began_s = min(self._began_s, self._tried_s)
        try:
            counters = self._file.read()
        except TgcviewError as error:
            self.counters_error = str(error)
            return None
        if counters is None:
            self.counters_error = self._file.why_none()
            return None
        self.counters_error = None
        begun_ms = counters.numbers.get("sun.rt.createVmBeginTime")
        return State(counters, jvm.now_s(), begun_ms / 1000 + jvm.utc_offset_s if begun_ms else jvm.started_s)
