"""Exclusive access: the heap may be walked only while the VM is stopped."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tgcview.ti import ErrorCode, TIError
from tgcview.ti.hooks import CompactEnd, ObjectDelete, ObjectRename
from tgcview.vm.hooks import ExclusiveAcquired, ExclusiveReleased, HeapResized, Hooks, Warned

_MID_COLLECTION = frozenset((ObjectDelete, ObjectRename, CompactEnd, HeapResized, Warned))


class Access:
    def __init__(self, hooks: Hooks, released: Callable[[], None]) -> None:
        self._hooks, self._released = hooks, released
        self._lock, self._turnstile = threading.Lock(), threading.Lock()
        self._owner: int | None = None
        self._depth = 0
        self._grants = 0
        hooks.register(ExclusiveAcquired, lambda _: self._change_depth(1))
        hooks.register(ExclusiveReleased, lambda _: self._change_depth(-1))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around each step of the VM, so that another thread's walk falls between two steps."""
        if self._owner == threading.get_ident():
            raise TIError(
                ErrorCode.NOT_AVAILABLE, "the VM cannot run inside a hook or under exclusive access"
            )
        with self.owned():
            try:
                yield
            finally:
                # An interrupt can leave a pause open.
                self._depth = 0

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self.owned():
            self._refuse_mid_collection()
            self._change_depth(1)
            try:
                yield
            finally:
                self._change_depth(-1)

    def grant(self) -> tuple[int, int]:
        """A value that stays the same for as long as no object can have moved."""
        if self._owner != threading.get_ident() or self._depth <= 0:
            raise TIError(
                ErrorCode.NOT_AVAILABLE, "this needs exclusive access: use `with heap.exclusive():`"
            )
        self._refuse_mid_collection()
        # In a pause, the collector goes on between one hook and the next.
        return self._grants, self._hooks.fired

    def confirm(self, grant: tuple[int, int]) -> None:
        if self.grant() != grant:
            raise TIError(
                ErrorCode.NOT_AVAILABLE, "the exclusive access under which this walk began has ended"
            )

    @property
    def mid_collection(self) -> bool:
        return not _MID_COLLECTION.isdisjoint(self._hooks.firing)

    def _refuse_mid_collection(self) -> None:
        if self.mid_collection:
            raise TIError(ErrorCode.NOT_AVAILABLE, "the heap cannot be walked in the middle of a collection")

    def _change_depth(self, change: int) -> None:
        self._grants += not self._depth
        self._depth += change
        if not self._depth:
            self._released()

    @contextmanager
    def owned(self) -> Iterator[None]:
        if self._owner == threading.get_ident():
            yield
            return
        # Locks are not fair. A waiter holds the turnstile, so the running VM cannot overtake it.
        with self._turnstile:
            self._lock.acquire()
        self._owner = threading.get_ident()
        try:
            yield
        finally:
            self._owner = None
            self._lock.release()
