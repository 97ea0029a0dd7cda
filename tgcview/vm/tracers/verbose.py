"""What is traced whatever the options: pauses, concurrent work, occupancy and running out of memory."""

import math
from collections.abc import Callable

from tgcview.events.base import Event
from tgcview.events.gc import Collection, Pause, Phase, Resize, Safepoint, Work
from tgcview.events.vm import HeapSample, Incident, VmInfo
from tgcview.formats.verbosegc.writer import Writer
from tgcview.ti.hooks import ExcessiveGCRaised, GCCycleEnd, VerboseGCOutput
from tgcview.ti.records import heap_sample
from tgcview.vm import hooks
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.excessive import FATAL
from tgcview.vm.tracers.log_file import LogFile
from tgcview.vm.tracers.trace_file import TraceFile


class VerboseGC:
    def __init__(self, collector: Collector, vm: VmInfo, publish: Callable[[Event], None]) -> None:
        self._collector, self.epoch_s, self._subscribers = collector, vm.time_s or 0.0, publish
        self._writer = Writer(vm)
        option = collector.runtime.options.log
        self._log = LogFile(option, self._writer) if option else None
        trace_file = collector.runtime.options.trace_file
        self.trace_file = TraceFile(trace_file) if trace_file else None
        self.log_until_s = math.inf
        """On the VM's clock. Both files are closed before the first pause that ends later."""
        self._start_s = self._previous_start_s = 0.0
        self._safepoint: Safepoint | None = None
        self._collections: list[Collection] = []
        self._cycles: list[str] = []
        self._resizes: list[Resize] = []
        self._warnings: list[str] = []
        self._percolate_reason: str | None = None
        register = collector.runtime.hooks.register
        register(hooks.ExclusiveAcquired, self._begin)
        register(hooks.CollectionEnded, lambda event: self._collections.append(event.collection))
        register(GCCycleEnd, lambda event: self._cycles.append(event.cycle_type))
        register(hooks.HeapResized, lambda event: self._resizes.append(event.resize))
        register(hooks.Warned, lambda event: self._warnings.append(event.details))
        register(hooks.Percolated, self._percolated)
        register(hooks.ConcurrentKickoff, self._kickoff)
        register(hooks.ConcurrentEnded, self._concurrent_end)
        register(ExcessiveGCRaised, self._excessive)
        register(hooks.ExclusiveReleased, self._end)
        register(hooks.OutOfMemory, self._out_of_memory)

    def heap_sample(self) -> HeapSample:
        return heap_sample(self.epoch_s + self._collector.runtime.now_s, self._collector.occupancy())

    def close_log(self) -> None:
        if self._log:
            self._log.close()
        if self.trace_file:
            self.trace_file.drop_uncommitted()
        self._log = self.trace_file = None

    def _publish(self, event: Event) -> None:
        runtime = self._collector.runtime
        if isinstance(event, Work):
            duration_s = event.duration_ms / 1000 if isinstance(event, Pause) else 0.0
            if event.time_s + duration_s > self.epoch_s + self.log_until_s:
                self.close_log()
            if self.trace_file:
                self.trace_file.commit()
        if (self._log or runtime.hooks.wanted(VerboseGCOutput)) and (text := self._writer.write(event)):
            if self._log:
                self._log.write(text)
            runtime.hooks.fire(VerboseGCOutput(*runtime.stamp, text))
        self._subscribers(event)

    def _begin(self, event: hooks.ExclusiveAcquired) -> None:
        self._previous_start_s, self._start_s = self._start_s, event.timestamp_s
        self._safepoint = event.safepoint
        self._collections, self._cycles, self._resizes, self._warnings = [], [], [], []
        self._percolate_reason = None

    def _percolated(self, event: hooks.Percolated) -> None:
        self._percolate_reason = event.reason

    def _kickoff(self, event: hooks.ConcurrentKickoff) -> None:
        self._publish(Work(self.epoch_s + event.timestamp_s, kickoff_reason=event.reason))

    def _concurrent_end(self, event: hooks.ConcurrentEnded) -> None:
        mark = Collection("concurrent global mark", phases=(Phase("trace", round(event.duration_ms, 3)),))
        self._publish(Work(self.epoch_s + event.timestamp_s, collections=(mark,)))

    def _excessive(self, event: ExcessiveGCRaised) -> None:
        action = "fail on allocate" if event.excessive_level == FATAL else "attempt aggressive gc"
        self._warnings.append(f"excessive gc activity detected, will {action}")

    def _end(self, event: hooks.ExclusiveReleased) -> None:
        self._publish(
            Pause(
                time_s=self.epoch_s + self._start_s,
                duration_ms=round((event.timestamp_s - self._start_s) * 1000, 3),
                interval_ms=round((self._start_s - self._previous_start_s) * 1000, 3),
                cause=event.cause,
                safepoint=self._safepoint,
                requested_bytes=event.requested_bytes,
                satisfied=event.satisfied,
                collections=tuple(self._collections),
                cycles_ended=tuple(self._cycles),
                resizes=tuple(self._resizes),
                warnings=tuple(self._warnings),
                percolate_reason=self._percolate_reason,
            )
        )

    def _out_of_memory(self, event: hooks.OutOfMemory) -> None:
        title = "java.lang.OutOfMemoryError: Java heap space"
        self._publish(Incident(self.epoch_s + event.timestamp_s, "out-of-memory", title))
