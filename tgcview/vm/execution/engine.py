"""Follows the threads through their batches, and tells where each one is."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tgcview.vm import costs
from tgcview.vm.execution.allocation_sampler import AllocationSampler
from tgcview.vm.execution.batch_calls import BatchCalls
from tgcview.vm.execution.code import Action, Step
from tgcview.vm.execution.compiler import Compiler
from tgcview.vm.execution.events import Allocated, ClassFirstUsed, Stepped, ThreadResumed
from tgcview.vm.execution.monitors import HEAP_LOCK
from tgcview.vm.execution.profile import FinishedBatch, Profile
from tgcview.vm.execution.timeline import CodePosition, Timeline
from tgcview.vm.heap.batch import Batch
from tgcview.vm.heap.objects import Array
from tgcview.vm.runtime import Runtime
from tgcview.vm.threads import Thread

_GOLDEN = (math.sqrt(5) - 1) / 2
"""The fractions of its multiples spread evenly from 0 to 1."""


@dataclass
class Activity:
    latest: BatchCalls | None = None
    calls: BatchCalls | None = None
    """The calls of the batch in progress, if it has any."""
    size: int = 0
    refreshes: list[tuple[int, int, int]] = field(default_factory=list)
    replay: Iterator[Step] | None = None
    pinned: Step | None = None
    """Fixes the thread's stack during a listener's callback or System.gc()."""


class Execution:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.activities = {thread: Activity() for thread in runtime.threads}
        self.compiler = Compiler(runtime, [thread.code for thread in runtime.threads])
        self.profile = Profile(runtime)
        self.allocations = AllocationSampler()
        self.used_classes: set[int] = set()
        self._batches = self._interruptions = 0

    def resume(self) -> None:
        if self._runtime.hooks.wanted(ThreadResumed):
            self._runtime.hooks.fire(ThreadResumed(*self._runtime.stamp))

    def begin(self, thread: Thread, batch: Batch) -> None:
        activity = self.activities[thread]
        activity.calls, thread.calls = thread.calls, None
        activity.size, activity.refreshes, activity.replay = 0, [], None
        if not (activity.calls and activity.latest):
            for java_class in sorted(set(batch.classes.tolist()) - self.used_classes):
                self.used_classes.add(java_class)
                self._runtime.hooks.fire(ClassFirstUsed(*self._runtime.stamp, java_class))

    @contextmanager
    def collecting(self, thread: Thread) -> Iterator[None]:
        """The thread is in System.gc()."""
        self.activities[thread].pinned = thread.code.collecting
        try:
            yield
        finally:
            self.activities[thread].pinned = None

    @contextmanager
    def interrupted(self, thread: Thread) -> Iterator[None]:
        """The thread is at a check for asynchronous events, which only running Java code makes."""
        activity = self.activities[thread]
        if activity.latest and not thread.batch:
            self._interruptions += 1
            activity.pinned = Timeline([activity.latest]).java_step(self._interruptions * _GOLDEN % 1)
        try:
            yield
        finally:
            activity.pinned = None

    def refreshed(self, thread: Thread, objects: int, times: int) -> None:
        """Record that allocating the next `objects` took the heap's lock so many `times`."""
        self.activities[thread].refreshes.append((thread.position, objects, times))

    def created(self, thread: Thread, batch: Batch, first: int, addresses: Array, size: int) -> None:
        """The batch's objects from position `first` on have been allocated."""
        activity, hooks = self.activities[thread], self._runtime.hooks
        activity.size += size
        if self.allocations.samplers:
            self.allocations.created(thread, batch, activity.calls, first, size)
        if activity.replay or hooks.wanted(Allocated) or hooks.wanted(Stepped):
            self._report(thread, batch, first, addresses)
        if not thread.batch and activity.calls:
            self._finish(thread, activity, activity.calls, batch)
        elif not thread.batch:
            self.profile.enter_uncontended(HEAP_LOCK, sum(times for _, _, times in activity.refreshes))

    def place(self, thread: Thread) -> CodePosition:
        activity = self.activities[thread]
        if activity.pinned:
            return CodePosition(activity.pinned, math.inf)
        if thread.batch:
            step = activity.calls.site(thread.position) if activity.calls else thread.code.looping
            return CodePosition(step, math.inf)
        if activity.latest:
            return Timeline([activity.latest]).place_at(self._runtime.now_s)
        return CodePosition(thread.code.looping)

    def _report(self, thread: Thread, batch: Batch, first: int, addresses: Array) -> None:
        """Step through the thread's code up to these allocations, firing a hook for each step."""
        runtime, activity, end = self._runtime, self.activities[thread], first + len(addresses)
        activity.replay = steps = activity.replay or (
            activity.calls.replay(first) if activity.calls else iter(())
        )
        objects = zip(
            addresses.tolist(), *(c[first:end].tolist() for c in (batch.sizes, batch.classes)), strict=True
        )
        for address, size, java_class in objects:
            activity.pinned = self._calls_up_to_allocation(activity, steps) or thread.code.looping
            runtime.hooks.fire(Allocated(*runtime.stamp, address, size, java_class))
        if not thread.batch:
            self._calls_up_to_allocation(activity, steps)
        activity.pinned = None

    def _calls_up_to_allocation(self, activity: Activity, steps: Iterator[Step]) -> Step | None:
        runtime = self._runtime
        wanted = runtime.hooks.wanted(Stepped)
        for step in steps:
            if step.action is Action.ALLOCATE:
                return step
            if wanted:
                activity.pinned = step
                runtime.hooks.fire(Stepped(*runtime.stamp, step))
        return None

    def _finish(self, thread: Thread, activity: Activity, calls: BatchCalls, batch: Batch) -> None:
        span_s = max(batch.duration_s, costs.allocation_ms(len(batch.sizes), activity.size, 1) / 1000)
        calls.start_s = activity.latest.end_s if activity.latest else 0.0
        calls.end_s, calls.step_ns = calls.start_s + span_s, self.compiler.step_ns(calls.code)
        self._batches += 1
        # Threads with the same period would otherwise meet at every lock, or at none.
        calls.delay = self._batches * _GOLDEN % 1
        activity.latest, activity.calls = calls, None
        self.profile.add(
            FinishedBatch(thread, calls, self.compiler.compiled, len(batch.sizes), activity.refreshes)
        )
        self.compiler.count(calls)
