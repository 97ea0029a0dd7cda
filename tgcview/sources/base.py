"""The contract between a source and the session that runs it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tgcview.events.base import Event
from tgcview.events.commands import Activity, Answer, Commands, Kind, ProbeOffer

if TYPE_CHECKING:
    from concurrent.futures import Future


class Batch(NamedTuple):
    events: Sequence[Event]
    run: int = 0
    """Which VM lifetime the events belong to."""


class Source(ABC):
    """`batches` runs in one thread. Commands and `close` come from another, and must not block."""

    kind: Kind
    name: str
    commands: Commands = Commands()
    speed: float | None = None
    """VM seconds for each real second, where that can be set."""
    progress: float | None = None
    """From 0 to 1 while a backlog of known size is being read."""
    size_bytes: int = 0
    """How much stored input there is to read."""
    only_heap_dumps: bool = False
    """The overview would stay empty."""
    closing_message: str | None = None
    """What could not be put back when the source was closed, with the remedy."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Yield events until the source ends or is closed. A failure is a TgcviewError."""

    @abstractmethod
    def close(self) -> None:
        """Make `batches` return soon, and release everything. May be called more than once."""

    def finish(self) -> None:
        """As `close`, but what has happened so far is still read."""
        self.close()

    def extent(self) -> tuple[float, float] | None:
        """The first and the last time in the input, where that can be told before reading it."""
        return None

    def set_trace(self, options: Mapping[str, bool]) -> None:
        """Turn options on or off. The source answers with a TraceState event."""
        raise NotImplementedError

    def collect(self) -> None:
        """Request a global collection."""
        raise NotImplementedError

    def walk_heap(self) -> None:
        """Walk the heap once. The source answers with a Reading."""
        raise NotImplementedError

    def probe(self, name: str) -> "Future[Answer]":
        """Start one of its probes. The future is done once its events, or a Notice, have been taken."""
        raise NotImplementedError

    def probe_for(self, name: str, duration_s: float) -> "Future[Answer]":
        """As `probe`, for one whose Use lasts: switches it on for that time or, with 0, off."""
        raise NotImplementedError

    def diagnostic_probes(self) -> Sequence[ProbeOffer]:
        """As `commands.probes`, and also those that an obstacle keeps from being offered."""
        return self.commands.probes

    def activity(self) -> Activity | None:
        """What a long probe is doing now."""
        return None

    def now_s(self) -> float:
        """The present time of a live source's VM, as its events count it."""
        raise NotImplementedError

    def set_speed(self, speed: float) -> None:
        raise NotImplementedError
