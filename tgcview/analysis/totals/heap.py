"""The heap as the latest collections left it."""

from tgcview.analysis.totals.sums import SumsByName
from tgcview.events.gc import Heap, Resize


class HeapTotals:
    __slots__ = ("latest", "resized_bytes", "swept", "with_generations")

    def __init__(self) -> None:
        self.latest: Heap | None = None
        self.with_generations: Heap | None = None
        """The latest that a log gave with the size of each generation."""
        self.swept: tuple[float, Heap] | None = None
        """After the latest global collection."""
        self.resized_bytes = SumsByName()

    def add_resize(self, resize: Resize) -> None:
        name = f"{resize.action} {resize.space}: {resize.reason or 'no reason given'}"
        self.resized_bytes.add(name, resize.amount_bytes)
