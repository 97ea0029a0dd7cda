"""A thread's code: the calls that it makes for each group of objects in a batch."""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tgcview.vm.heap.objects import Array

_INSTRUCTION_BYTES = 3
_INLINE_NS = 20
"""The compiler inlines a method that takes no longer than this, unless it is native or synchronized."""


class Method(NamedTuple):
    class_name: str
    name: str
    signature: str
    native: bool = False


class Call:
    """A call in a workload's code. The method itself takes `ns` when compiled, and then runs `body`.

    A number in the body allocates that member of the group. With `when`, the call is made only for
    the groups that the workload has chosen under that name. `locks` names the class that it is
    synchronized on.
    """

    def __init__(
        self,
        method: Method,
        ns: float,
        *body: "Call | int",
        when: str | None = None,
        locks: str | None = None,
    ) -> None:
        self.method, self.ns, self.body, self.when, self.locks = method, ns, body, when, locks
        self.inlinable = ns <= _INLINE_NS and not method.native and not locks


class Frame(NamedTuple):
    method: Method
    location: int = 0
    locks: str | None = None


class Action(enum.Enum):
    ENTER = enum.auto()
    ALLOCATE = enum.auto()
    EXIT = enum.auto()
    REST = enum.auto()


@dataclass(frozen=True, eq=False)
class Step:
    action: Action
    stack: tuple[Frame, ...]
    """The innermost frame first."""
    call: Call | None = None
    when: str | None = None
    member: int = 0

    @property
    def method(self) -> Method:
        return self.stack[0].method

    @property
    def locks(self) -> list[str]:
        """One entry for each time that the thread has entered a monitor and not left it."""
        return [frame.locks for frame in self.stack if frame.locks]


class Section(NamedTuple):
    """The steps from taking a monitor to giving it back, by their indexes."""

    monitor: str
    first: int
    last: int
    parts: Array
    """Two flags for each step: it always runs before the section, and it runs inside the section."""


RUN = Method("java/lang/Thread", "run", "()V")
PARKED = (
    Method("jdk/internal/misc/Unsafe", "park", "(ZJ)V", native=True),
    Method("java/util/concurrent/locks/LockSupport", "parkNanos", "(J)V"),
)
_WAITING = (Method("java/lang/Object", "waitImpl", "(JI)V", True), Method("java/lang/Object", "wait", "(J)V"))
_COLLECTING = (Method("java/lang/Runtime", "gc", "()V", True), Method("java/lang/System", "gc", "()V"))


class Code:
    """A call tree flattened into steps. The methods of `loop` are at the bottom of every stack."""

    def __init__(self, calls: Sequence[Call | int], loop: Sequence[Method], waits_on: str | None) -> None:
        base = tuple(map(Frame, loop))
        self.steps = tuple(_steps(calls, base, None))
        self.waits_on = waits_on
        self.looping = Step(Action.ALLOCATE, base)
        self.resting = Step(Action.REST, (*map(Frame, _WAITING if waits_on else PARKED), *base))
        self.collecting = Step(Action.ENTER, (*map(Frame, _COLLECTING), *base))
        self.entries = [step for step in self.steps if step.action is Action.ENTER]
        self.sites = {step.member: step for step in self.steps if step.action is Action.ALLOCATE}
        self.allocates = np.array(
            [[step is self.sites[member] for step in self.steps] for member in sorted(self.sites)], float
        )
        """By member and step. Every member of the group has a step that allocates it."""
        names = dict.fromkeys(step.when for step in self.steps if step.when)
        self.conditions = {name: np.array([step.when == name for step in self.steps]) for name in names}
        locking = [at for at, step in enumerate(self.steps) if step.stack[0].locks and step.call]
        outermost = [at for at in locking if len(self.steps[at].locks) == 1]
        self.sections = list(map(self._section, outermost[::2], outermost[1::2]))
        self.reentries = [step for step in self.entries if step.stack[0].locks and len(step.locks) > 1]

    @property
    def methods(self) -> list[Method]:
        steps = (self.looping, *self.steps, self.resting, self.collecting)
        return [frame.method for step in steps for frame in reversed(step.stack)]

    def _section(self, first: int, last: int) -> Section:
        sure = (step.when in (None, self.steps[first].when) for step in self.steps)
        parts = [(runs and at < first, runs and first <= at < last) for at, runs in enumerate(sure)]
        return Section(self.steps[first].locks[0], first, last, np.array(parts, float))


def _steps(body: Sequence[Call | int], stack: tuple[Frame, ...], when: str | None) -> Iterator[Step]:
    for index, item in enumerate(body):
        here = (stack[0]._replace(location=_INSTRUCTION_BYTES * (index + 1)), *stack[1:])
        if isinstance(item, int):
            yield Step(Action.ALLOCATE, here, None, when, item)
        else:
            inside, condition = (Frame(item.method, 0, item.locks), *here), item.when or when
            yield Step(Action.ENTER, inside, item, condition)
            yield from _steps(item.body, inside, condition)
            yield Step(Action.EXIT, inside, item, condition)
