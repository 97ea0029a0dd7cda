"""The method sampler and the lock monitor.

Both process finished batches in bulk, which is much cheaper than doing each as it ends.
"""

import math
from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np

from tgcview.vm.execution.batch_calls import BatchCalls
from tgcview.vm.execution.code import Method, Step
from tgcview.vm.execution.monitors import EXCLUSIVE_ACCESS, HEAP_LOCK, Monitor
from tgcview.vm.execution.timeline import Timeline
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import ExclusiveAcquired, ExclusiveReleased
from tgcview.vm.runtime import Runtime
from tgcview.vm.threads import Thread

SAMPLE_S = 0.001999
"""Just off a round figure, so that samples do not keep step with a workload's period."""
_REFRESH_S = 1e-6
"""How long a thread keeps the heap's lock to get a TLH or a large object."""
_BACKLOG = 160
_MAX_LAG_S = 1.0

Samples = Counter[tuple[Thread, Step, bool]]
"""By thread, where it was, and whether that method was compiled."""


class FinishedBatch(NamedTuple):
    thread: Thread
    calls: BatchCalls
    compiled: frozenset[Method]
    objects: int
    refreshes: list[tuple[int, int, int]]
    """For each part of the batch: its first object, its objects, and how often it took the heap's lock."""


class Profile:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        codes = [thread.code for thread in runtime.threads]
        classes = [
            *(s.monitor for code in codes for s in code.sections),
            *(c.waits_on for c in codes if c.waits_on),
        ]
        names = dict.fromkeys((*classes, HEAP_LOCK, EXCLUSIVE_ACCESS))
        self.monitors = {
            name: Monitor(name, number, name not in classes) for number, name in enumerate(names)
        }
        self._counting = self._timing = self.has_counted = False
        self.samplers: dict[object, list[Samples]] = {}
        """For each environment that samples, the counters of its subscribers."""
        self.stopped_at_s: float | None = None
        self._backlog: list[FinishedBatch] = []
        self._clocks: dict[Thread, float] = {}
        runtime.hooks.register(ExclusiveAcquired, self._stopped)
        runtime.hooks.register(ExclusiveReleased, self._resumed)

    def add(self, finished: FinishedBatch) -> None:
        self._clocks[finished.thread] = finished.calls.end_s
        if self.samplers or self._counting:
            self._backlog.append(finished)
            if len(self._backlog) >= _BACKLOG:
                self.catch_up()

    def enter_uncontended(self, name: str, times: int, each_s: float = _REFRESH_S) -> None:
        """Count enters that have no time in a thread's schedule, and so cannot contend."""
        counts = self.monitors[name].counts
        counts.enters += times * self._counting
        counts.held_s += times * each_s * self._timing

    def start_counting(self, timed: bool) -> None:
        self.catch_up()
        self.monitors = {name: Monitor(name, old.number, old.raw) for name, old in self.monitors.items()}
        self._counting, self._timing, self.has_counted = True, timed, True

    def stop_counting(self) -> None:
        self.catch_up()
        for monitor in self.monitors.values():
            monitor.settle(math.inf)
        self._counting = self._timing = False

    def catch_up(self) -> None:
        backlog, self._backlog = self._backlog, []
        alike = defaultdict(list)
        for finished in backlog:
            alike[finished.thread, finished.compiled].append(finished.calls)
        for (thread, compiled), batches in alike.items():
            timeline = Timeline(batches)
            if self.samplers:
                ticks = np.arange(
                    math.ceil(batches[0].start_s / SAMPLE_S), math.ceil(batches[-1].end_s / SAMPLE_S)
                )
                self._sample(thread, compiled, timeline.steps_at(ticks * SAMPLE_S)[0])
            if self._counting:
                self._lock(timeline, batches)
        if self._counting:
            self._lock_heap(backlog)
        clocks = [self._clocks.get(thread, 0.0) for thread in self._runtime.running] or [0.0]
        for monitor in self.monitors.values():
            monitor.settle(max(min(clocks), max(clocks) - _MAX_LAG_S))

    def _sample(self, thread: Thread, compiled: frozenset[Method], indexes: Array) -> None:
        steps = (*thread.code.steps, thread.code.resting)
        for index, count in Counter(indexes.tolist()).items():
            for samples in chain.from_iterable(list(self.samplers.values())):
                samples[thread, steps[index], steps[index].method in compiled] += count

    def _lock(self, timeline: Timeline, batches: list[BatchCalls]) -> None:
        for section in timeline.code.sections:
            self.monitors[section.monitor].enter(*timeline.holds(section), self._timing)
        for step in timeline.code.reentries:
            counts = self.monitors[step.locks[0]].counts
            times = sum(calls.times_run(step) for calls in batches)
            counts.enters += times
            counts.recursive += times

    def _lock_heap(self, backlog: list[FinishedBatch]) -> None:
        """TLHs are about equal in size, so a thread's refreshes are taken as evenly spaced."""
        asked_s = []
        for _, calls, _, total, refreshes in backlog:
            object_s = (calls.end_s - calls.start_s) / total
            for first, objects, times in refreshes:
                start_s, gap_s = calls.start_s + first * object_s, objects * object_s / times
                asked_s += [start_s + (visit + calls.delay) * gap_s for visit in range(times)]
        self.monitors[HEAP_LOCK].enter(np.array(asked_s), np.full(len(asked_s), _REFRESH_S), self._timing)

    def _stopped(self, event: ExclusiveAcquired) -> None:
        self.stopped_at_s = event.timestamp_s

    def _resumed(self, event: ExclusiveReleased) -> None:
        self.enter_uncontended(EXCLUSIVE_ACCESS, 1, event.timestamp_s - (self.stopped_at_s or 0.0))
        self.stopped_at_s = None
