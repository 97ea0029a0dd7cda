"""Catches an agent's exceptions, and undoes its registrations when it is unloaded."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

from tgcview.ti import ErrorCode, TIError
from tgcview.ti.hooks import E, HookEvent
from tgcview.vm.hooks import Hooks

T = TypeVar("T")


class Guard:
    """After the first exception, no more of the agent's functions are called until `error` is cleared."""

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self.closed = False
        self.on_close = ExitStack()

    def call(self, function: Callable[..., T], *arguments: object) -> T | None:
        if self.error is None and not self.closed:
            try:
                return function(*arguments)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                self.error = error
        return None

    def close(self) -> None:
        self.closed = True
        self.on_close.close()


class GuardedHooks:
    def __init__(self, hooks: Hooks, guard: Guard) -> None:
        self._hooks, self._guard = hooks, guard
        self._registered: list[tuple[type[HookEvent], object, Callable[[Any], None]]] = []
        guard.on_close.callback(self._unregister_all)

    def register(self, hook: type[E], listener: Callable[[E], None]) -> None:
        if not callable(listener):
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, f"{listener!r} is not a function")

        def guarded(event: E) -> None:
            self._guard.call(listener, event)

        self._hooks.register(hook, guarded)
        self._registered.append((hook, listener, guarded))

    def unregister(self, hook: type[E], listener: Callable[[E], None]) -> None:
        for entry in [entry for entry in self._registered if entry[:2] == (hook, listener)]:
            self._registered.remove(entry)
            self._hooks.unregister(hook, entry[2])

    def _unregister_all(self) -> None:
        for hook, _, guarded in self._registered:
            self._hooks.unregister(hook, guarded)
