"""What a Snapshot holds about threads. Percentages are of one core, and stacks start at the innermost frame."""

from tgcview.analysis.culprit import Culprit
from tgcview.events.base import Record
from tgcview.events.threads import KindTotal, ThreadFamily, ThreadKind, ThreadState

_TOP = 10


class BusyThread(Record, frozen=True):
    name: str
    kind: ThreadKind
    native_id: int | None
    cpu_percent: float
    """The mean over the last minute of samples, or between the first and last dump, or since it started."""
    now_percent: float | None = None
    """In the latest sample."""
    queued_percent: float | None = None
    state: ThreadState | None = None
    stack: tuple[str, ...] = ()


class FoldedStack(Record, frozen=True):
    count: int
    state: ThreadState
    names: tuple[str, ...]
    """A few of its threads."""
    stack: tuple[str, ...]
    idle: bool
    """They are workers that wait for a task."""


class Contention(Record, frozen=True):
    """A lock that threads were blocked on in one dump. That alone is not a fault."""

    lock: str
    """Its class."""
    address: str
    monitor: bool
    waiters: int
    waiter_names: tuple[str, ...]
    """A few of them."""
    waiter_stack: tuple[str, ...]
    owner: str | None = None
    owner_inferred: bool = False
    owner_state: ThreadState | None = None
    """None for an owner that has ended."""
    owner_stack: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()
    """With no owner: the threads that the stacks point at equally."""
    deadlocked: bool = False
    """Its owner is in a deadlock, or behind one."""


class DeadlockedThread(Record, frozen=True):
    name: str
    waits_for: str
    """The class of a lock that the next thread of the cycle holds."""
    stack: tuple[str, ...]


class StuckThread(Record, frozen=True):
    """It was blocked, ran, or held a wanted lock in the same stack in each of the latest dumps."""

    name: str
    state: ThreadState
    dumps: int
    seconds: float | None
    cpu_s: float | None
    """Used in that time."""
    stack: tuple[str, ...]


class ThreadSummary(Record, frozen=True):
    count: int
    """By the latest sample, or else the latest dump."""
    counts: tuple[tuple[float, int], ...]
    """Over time, by the events' `time_s`."""
    kinds: tuple[KindTotal, ...]
    """By the latest sample."""
    busiest: tuple[BusyThread, ...]
    families: tuple[ThreadFamily, ...]
    culprits: tuple[Culprit, ...]
    dumps: int = 0
    """How many were seen. The fields below are of the latest."""
    dump_time_s: float | None = None
    dump_complete: bool = True
    blocked: int | None = None
    states: tuple[tuple[ThreadState, int], ...] = ()
    stacks: tuple[FoldedStack, ...] = ()
    locks: tuple[Contention, ...] = ()
    deadlocks: tuple[tuple[DeadlockedThread, ...], ...] = ()
    stuck: tuple[StuckThread, ...] = ()
    needs_synchronizers: bool = False
    """A `lock` culprit's owner is unknown or inferred, and `Thread.print -l` may name it."""

    def as_json(self) -> dict[str, object]:
        """The `threads` field of a report."""
        top = [
            {
                "name": each.name,
                "state": each.state,
                "cpu_percent": each.cpu_percent,
                "stack": list(each.stack),
            }
            for each in self.busiest[:_TOP]
        ]
        return {"count": self.count, "blocked": self.blocked, "top": top}
