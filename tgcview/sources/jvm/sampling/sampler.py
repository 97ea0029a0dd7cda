"""What each way of sampling provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from tgcview.events.base import Event
from tgcview.events.samples import Samples

STRETCH_S = 3.0


class Sampler(ABC):
    """Making one starts the sampling. Its calls may wait for the JVM, and never overlap."""

    stretch_s = STRETCH_S
    """How long to wait before the next `take`."""
    needs_counts = False
    """It goes by the bytes that thread dumps count for each thread."""
    shortcoming: str | None = None
    """Why it stands in for a better way."""

    @property
    def is_superseded(self) -> bool:
        """A better way has become possible."""
        return False

    def see(self, events: Sequence[Event]) -> None:
        """What else the JVM has reported. This alone is called from the source's thread."""
        return

    @abstractmethod
    def take(self, last: bool) -> Sequence[Samples]:
        """Those since the previous call. With `last`, it also stops the sampling."""

    def remains(self) -> Sequence[Samples]:
        """Stops the sampling if it is still on, and gives what can be had. It waits little, and does not fail."""
        return ()

    @abstractmethod
    def close(self) -> None:
        """Releases everything. It follows `remains`."""
