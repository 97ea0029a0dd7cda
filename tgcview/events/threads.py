"""Threads: their CPU as the operating system counts it, and thread dumps. Both are of bounded size."""

from typing import Literal

from tgcview.events.base import Event, Reading, Record

ThreadKind = Literal["application", "gc", "compiler", "vm"]
ThreadState = Literal["running", "blocked", "waiting", "sleeping", "unknown"]
"""A thread is "blocked" on a monitor or a java.util.concurrent lock, and "waiting" for anything else.
As in Java, "running" includes native calls that wait, such as a read from a socket."""


class ThreadLoad(Record, frozen=True):
    """Percentages are of one core."""

    native_id: int
    """As the JVM knows it, so inside its container."""
    name: str
    """Linux keeps 15 bytes of it."""
    kind: ThreadKind
    cpu_percent: float
    queued_percent: float | None = None
    """Ready to run, but waiting for a core."""
    runnable: bool = False
    """On a core, or waiting for one, when it was sampled."""
    sleeps_per_s: float | None = None
    """How often it gave up its core to wait. Counted only while it is short of a core."""


class KindTotal(Record, frozen=True):
    kind: ThreadKind
    count: int
    cpu_percent: float | None = None


class ThreadFamily(Record, frozen=True, omit_defaults=True):
    """Application threads whose names differ only in numbers."""

    name: str
    count: int
    example: str
    idle: int = 0
    """In a dump: how many are workers of an executor that wait for a task."""
    pools: int = 0
    """How many executors those belong to."""


class ThreadCpuSample(Reading, frozen=True):
    count: int
    """All the process's threads, the VM's own included."""
    interval_s: float | None = None
    """The time that the loads cover. The first sample has none."""
    kinds: tuple[KindTotal, ...] = ()
    busiest: tuple[ThreadLoad, ...] = ()
    families: tuple[ThreadFamily, ...] = ()
    """The largest, named by `thread_names.stem_of`."""


class SharedStack(Record, frozen=True):
    """A stack, and how many threads are in it in this state."""

    state: ThreadState
    frames: tuple[int, ...]
    """Places in the dump's `frames`, innermost first."""
    count: int


class DumpedThread(Record, frozen=True, omit_defaults=True):
    name: str
    state: ThreadState
    kind: ThreadKind = "application"
    native_id: int | None = None
    java_id: int | None = None
    cpu_s: float | None = None
    age_s: float | None = None
    stack: int | None = None
    """A place in the dump's `stacks`."""
    waits_for: int | None = None
    """A place in the dump's `locks`."""
    timed: bool = False
    """Its wait has a time limit."""
    holds: tuple[str, ...] = ()
    """Locks, each as class@address."""


class WantedLock(Record, frozen=True):
    """A lock that threads are blocked on."""

    class_name: str
    address: str
    """Valid only within one dump, because objects move. Empty if the dump does not give it."""
    monitor: bool
    waiters: int
    owner: int | None = None
    """A place in the dump's `threads`."""
    ended_owner: str | None = None
    """The name of a thread that ended without releasing it."""


class ThreadDump(Event, frozen=True):
    """Counts cover every thread. Of very many, `threads` has those that hold locks, are blocked or are busy."""

    time_s: float | None
    count: int
    threads: tuple[DumpedThread, ...] = ()
    stacks: tuple[SharedStack, ...] = ()
    frames: tuple[str, ...] = ()
    """Each as `java.lang.Thread.run(Thread.java:840)`, whichever VM wrote it."""
    locks: tuple[WantedLock, ...] = ()
    deadlocks: tuple[tuple[int, ...], ...] = ()
    """Places in `threads`. Each thread waits for the next, and the last for the first."""
    states: tuple[tuple[ThreadState, int], ...] = ()
    families: tuple[ThreadFamily, ...] = ()
    """The largest, named by `thread_names.family_of`."""
    lists_synchronizers: bool = False
    """It gives the owner of every java.util.concurrent lock that has one. A read lock has none."""
    complete: bool = True
    """False if it was cut short, or a thread was lost to damage."""

    def stack_of(self, thread: DumpedThread) -> tuple[str, ...]:
        return () if thread.stack is None else self.frames_of(self.stacks[thread.stack])

    def frames_of(self, stack: SharedStack) -> tuple[str, ...]:
        return tuple(self.frames[place] for place in stack.frames)
