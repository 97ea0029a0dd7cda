"""The base class of the parts of a JVMTI environment, and checks of their arguments."""

import enum
from typing import TypeVar

from tgcview.ti.jvmti import Code, Environment, JavaThread, JvmtiError
from tgcview.vm.execution.code import Method
from tgcview.vm.threads import Thread
from tgcview.vm.tooling.guard import Guard
from tgcview.vm.tooling.services import Services

M = TypeVar("M", bound=enum.Enum)


class EnvironmentPart(Environment):
    def __init__(self, services: Services, guard: Guard) -> None:
        self._services, self._guard = services, guard
        self._runtime, self._execution = services.runtime, services.execution

    @property
    def _current(self) -> JavaThread:
        return self._services.handles[self._runtime.thread]

    def _thread(self, handle: JavaThread | None, alive: bool = True) -> Thread:
        if handle is None:
            return self._runtime.thread
        thread = next((thread for thread, known in self._services.handles.items() if known is handle), None)
        if thread is None:
            raise JvmtiError(Code.INVALID_THREAD, f"{handle!r} is not a thread of this VM")
        if alive and thread not in self._runtime.running:
            raise JvmtiError(Code.THREAD_NOT_ALIVE, f"{thread.name} has ended")
        return thread

    def _method(self, number: int) -> Method:
        if not isinstance(number, int) or number not in self._services.methods:
            raise JvmtiError(Code.INVALID_METHODID, f"{number!r} is not a method's id")
        return self._services.methods[number]


def member(kind: type[M], value: object, code: Code = Code.ILLEGAL_ARGUMENT) -> M:
    try:
        return kind(value)
    except ValueError:
        raise JvmtiError(code, f"{value!r} is not a {kind.__name__}") from None


def text(value: object) -> str:
    if not isinstance(value, str):
        raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"{value!r} is not a string")
    return value


def count(value: int | None, name: str) -> int | None:
    if value is not None and not (isinstance(value, int) and value >= 0):
        raise JvmtiError(Code.ILLEGAL_ARGUMENT, f"{name} must be a whole number from 0")
    return value
