"""Private hooks that let the tooling follow the threads. They cost nothing without a listener."""

from tgcview.ti.hooks import HookEvent
from tgcview.vm.execution.code import Method, Step


class ThreadResumed(HookEvent, frozen=True):
    """The current thread is about to go on with its work."""


class Stepped(HookEvent, frozen=True):
    """The current thread enters or leaves a method."""

    step: Step


class Allocated(HookEvent, frozen=True):
    address: int
    size: int
    java_class: int


class ClassFirstUsed(HookEvent, frozen=True):
    java_class: int


class Compiling(HookEvent, frozen=True):
    method: Method
    done: bool
