"""Hook dispatch, and the hooks that are private to the VM."""

from collections.abc import Callable
from typing import Any

from tgcview.events.gc import Collection, Resize, Safepoint
from tgcview.ti import ErrorCode, TIError
from tgcview.ti.hooks import E, HookEvent
from tgcview.vm.heap.objects import Array


class Hooks:
    def __init__(self) -> None:
        # Tuples, so that a listener can come or go while its hook is firing.
        self._listeners: dict[type[HookEvent], tuple[Callable[[Any], None], ...]] = {}
        self.firing: list[type[HookEvent]] = []
        """The hooks whose listeners are being called, the outermost first."""
        self.fired = 0

    def register(self, hook: type[E], listener: Callable[[E], None]) -> None:
        if not (isinstance(hook, type) and issubclass(hook, HookEvent)):
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, f"{hook!r} is not a class of tgcview.ti.hooks")
        self._listeners[hook] = (*self._listeners.get(hook, ()), listener)

    def unregister(self, hook: type[E], listener: Callable[[E], None]) -> None:
        self._listeners[hook] = tuple(other for other in self._listeners.get(hook, ()) if other != listener)

    def wanted(self, hook: type[HookEvent]) -> bool:
        return bool(self._listeners.get(hook))

    def fire(self, event: HookEvent) -> None:
        self.fired += 1
        self.firing.append(type(event))
        try:
            for listener in self._listeners.get(type(event), ()):
                listener(event)
        finally:
            self.firing.pop()


class ExclusiveAcquired(HookEvent, frozen=True):
    safepoint: Safepoint


class ExclusiveReleased(HookEvent, frozen=True):
    cause: str
    requested_bytes: int | None
    satisfied: bool | None


class CollectionEnded(HookEvent, frozen=True):
    collection: Collection


class Percolated(HookEvent, frozen=True):
    reason: str


class Warned(HookEvent, frozen=True):
    details: str


class ConcurrentKickoff(HookEvent, frozen=True):
    reason: str


class ConcurrentEnded(HookEvent, frozen=True):
    duration_ms: float


class HeapResized(HookEvent, frozen=True):
    resize: Resize


class OutOfMemory(HookEvent, frozen=True):
    pass


class PhaseEnded(HookEvent, frozen=True):
    name: str
    duration_ms: float


class CompactStart(HookEvent, frozen=True):
    rows: Array
    """The objects that will be packed."""


class RegionsTraced(HookEvent, frozen=True):
    """The live objects of a collection set are known, and none has moved yet."""

    chosen: Array
    live_bytes: Array
    survival: Array
    """The projected survival rate, by region age."""


class CellsCounted(HookEvent, frozen=True):
    moment: str
    """before sweep, after sweep or out of memory."""


class BackgroundMarked(HookEvent, frozen=True):
    after_gc: int
    traced_bytes: int | None
    """None as the thread wakes up."""


class ConcurrentHalted(HookEvent, frozen=True):
    """A global collection came before the mark had run out of work."""

    state: str
    status: str


class CardsCleaned(HookEvent, frozen=True):
    threshold_bytes: int
    passes: tuple[tuple[int, int], ...]
    """For each concurrent pass, what could still be allocated as it began, and its cards."""
    final_cards: int


class ExcessiveChecked(HookEvent, frozen=True):
    """Times run from the end of the previous global collection."""

    gc_ms: float
    elapsed_ms: float
    average_percent: float
    reclaimed_bytes: int | None = None
    """Set only when the heap is fully grown and the average is over the limit."""
    heap_bytes: int = 0
    raised: bool = False
