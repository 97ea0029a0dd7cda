"""Follows the threads through their batches, and tells where each one is."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tgcview.vm import costs
from tgcview.vm.execution.code import Action, Step
from tgcview.vm.execution.compiler import Compiler
from tgcview.vm.execution.events import Allocated, ClassFirstUsed, Stepped, ThreadResumed
from tgcview.vm.execution.monitors import HEAP_LOCK
from tgcview.vm.execution.profile import Finished, Profile
from tgcview.vm.execution.stretch import Place, Stretch
from tgcview.vm.execution.turn import Turn
from tgcview.vm.heap.batch import Batch
from tgcview.vm.heap.objects import Array
from tgcview.vm.runtime import Runtime
from tgcview.vm.threads import Thread

_GOLDEN = (math.sqrt(5) - 1) / 2
"""The fractions of its multiples spread evenly from 0 to 1."""


@dataclass
class Activity:
    os_thread_id: int = field(default_factory=threading.get_native_id)
    latest: Turn | None = None
    turn: Turn | None = None
    """The one in progress. None also in a batch that has no calls."""
    size: int = 0
    refreshes: list[tuple[int, int, int]] = field(default_factory=list)
    replay: Iterator[Step] | None = None
    pinned: Step | None = None
    """Where it is while a listener runs, or System.gc()."""


class Execution:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.activities = {thread: Activity() for thread in runtime.threads}
        self.compiler = Compiler(runtime, [thread.code for thread in runtime.threads])
        self.profile = Profile(runtime)
        self.used_classes: set[int] = set()
        self._turns = self._interruptions = 0

    def resume(self, thread: Thread) -> None:
        self.activities[thread].os_thread_id = threading.get_native_id()
        if self._runtime.hooks.wanted(ThreadResumed):
            self._runtime.hooks.fire(ThreadResumed(*self._runtime.stamp))

    def begin(self, thread: Thread, batch: Batch) -> None:
        activity = self.activities[thread]
        activity.turn, thread.turn = thread.turn, None
        activity.size, activity.refreshes, activity.replay = 0, [], None
        if not (activity.turn and activity.latest):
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
            activity.pinned = Stretch([activity.latest]).java_step(self._interruptions * _GOLDEN % 1)
        try:
            yield
        finally:
            activity.pinned = None

    def refreshed(self, thread: Thread, objects: int, times: int) -> None:
        """The thread went to the heap so many times to place its next objects."""
        self.activities[thread].refreshes.append((thread.position, objects, times))

    def created(self, thread: Thread, batch: Batch, first: int, addresses: Array, size: int) -> None:
        """The batch's objects from position `first` on have come to life."""
        activity, hooks = self.activities[thread], self._runtime.hooks
        activity.size += size
        if activity.replay or hooks.wanted(Allocated) or hooks.wanted(Stepped):
            self._report(thread, batch, first, addresses)
        if not thread.batch and activity.turn:
            self._finish(thread, activity, activity.turn, batch)
        elif not thread.batch:
            self.profile.enter_unopposed(HEAP_LOCK, sum(times for _, _, times in activity.refreshes))

    def place(self, thread: Thread) -> Place:
        activity = self.activities[thread]
        if activity.pinned:
            return Place(activity.pinned, math.inf)
        if thread.batch:
            return Place(
                activity.turn.site(thread.position) if activity.turn else thread.code.looping, math.inf
            )
        return (
            Stretch([activity.latest]).place_at(self._runtime.now_s)
            if activity.latest
            else Place(thread.code.looping)
        )

    def _report(self, thread: Thread, batch: Batch, first: int, addresses: Array) -> None:
        """Take the thread through its code as far as these objects, telling the listeners of each step."""
        runtime, activity, end = self._runtime, self.activities[thread], first + len(addresses)
        activity.replay = steps = activity.replay or (
            activity.turn.replay(first) if activity.turn else iter(())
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

    def _finish(self, thread: Thread, activity: Activity, turn: Turn, batch: Batch) -> None:
        span_s = max(batch.duration_s, costs.allocation_ms(len(batch.sizes), activity.size, 1) / 1000)
        turn.start_s = activity.latest.end_s if activity.latest else 0.0
        turn.end_s, turn.step_ns = turn.start_s + span_s, self.compiler.step_ns(turn.code)
        self._turns += 1
        # Threads with the same period would otherwise meet at every lock, or at none.
        turn.delay = self._turns * _GOLDEN % 1
        activity.latest, activity.turn = turn, None
        self.profile.add(Finished(thread, turn, self.compiler.compiled, len(batch.sizes), activity.refreshes))
        self.compiler.count(turn)
