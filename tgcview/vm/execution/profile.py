"""The method sampler and the lock monitor.

They work through finished turns many at a time, which costs a fraction of doing each as it ends.
"""

import math
from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np

from tgcview.vm.execution.code import Method, Step
from tgcview.vm.execution.monitors import EXCLUSIVE_ACCESS, HEAP_LOCK, Monitor
from tgcview.vm.execution.turn import Turn
from tgcview.vm.hooks import ExclusiveAcquired, ExclusiveReleased
from tgcview.vm.runtime import Runtime
from tgcview.vm.threads import Thread

SAMPLE_S = 0.001999
"""Just off a round figure, so that samples do not keep step with a workload's period."""
GOLDEN = (math.sqrt(5) - 1) / 2
"""The fractions of its multiples spread evenly from 0 to 1."""
_REFRESH_S = 1e-6
"""How long a thread keeps the heap's lock to get a TLH or a large object."""
_BACKLOG = 96
_MAX_LAG_S = 1.0

Samples = Counter[tuple[Thread, Step, bool]]
"""By thread, where it was, and whether that method was compiled."""


class Finished(NamedTuple):
    thread: Thread
    turn: Turn
    start_s: float
    end_s: float
    compiled: frozenset[Method]
    objects: int
    refreshes: list[tuple[int, int, int]]
    """Stretches of the batch: first object, objects, and visits to the heap."""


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
        """Where each of those who sample wants its counts."""
        self.stopped_at_s: float | None = None
        self._backlog: list[Finished] = []
        self._clocks: dict[Thread, float] = {}
        runtime.hooks.register(ExclusiveAcquired, self._stopped)
        runtime.hooks.register(ExclusiveReleased, self._resumed)

    def add(self, finished: Finished) -> None:
        self._clocks[finished.thread] = finished.end_s
        if self.samplers or self._counting:
            self._backlog.append(finished)
            if len(self._backlog) >= _BACKLOG:
                self.catch_up()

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
        for finished in backlog if self.samplers else ():
            self._sample(finished)
        for finished in backlog if self._counting else ():
            self._lock(finished)
        clocks = [self._clocks.get(thread, 0.0) for thread in self._runtime.running] or [0.0]
        for monitor in self.monitors.values():
            monitor.settle(max(min(clocks), max(clocks) - _MAX_LAG_S))

    def _sample(self, finished: Finished) -> None:
        turn = finished.turn
        ticks = np.arange(math.ceil(finished.start_s / SAMPLE_S), math.ceil(finished.end_s / SAMPLE_S))
        steps = (*turn.code.steps, turn.code.resting)
        for index, count in Counter(turn.steps_at(ticks * SAMPLE_S)[0].tolist()).items():
            for samples in chain.from_iterable(list(self.samplers.values())):
                samples[finished.thread, steps[index], steps[index].method in finished.compiled] += count

    def _lock(self, finished: Finished) -> None:
        turn = finished.turn
        for section in turn.code.sections:
            self.monitors[section.monitor].enter(*turn.holds(section), self._timing)
        for step in turn.code.reentries:
            counts = self.monitors[step.locks[0]].counts
            counts.enters += turn.times_run(step)
            counts.recursive += turn.times_run(step)
        object_s = (finished.end_s - finished.start_s) / finished.objects
        for first, objects, times in finished.refreshes:
            # TLHs are much of a size, so the visits are evenly spaced. How full the first was follows no rule.
            heap_lock = self.monitors[HEAP_LOCK]
            visits = np.arange(times) + heap_lock.counts.enters * GOLDEN % 1
            asked_s = turn.start_s + first * object_s + visits * (objects * object_s / times)
            heap_lock.enter(asked_s, np.full(times, _REFRESH_S), self._timing)

    def _stopped(self, event: ExclusiveAcquired) -> None:
        self.stopped_at_s = event.timestamp_s

    def _resumed(self, event: ExclusiveReleased) -> None:
        counts = self.monitors[EXCLUSIVE_ACCESS].counts
        counts.enters += self._counting
        if self._timing and self.stopped_at_s is not None:
            counts.held_s += event.timestamp_s - self.stopped_at_s
        self.stopped_at_s = None
