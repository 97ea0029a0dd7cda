"""Collection cycles by type, and the latest concurrent ones."""

from collections import deque

from tgcview.analysis.totals.sums import SumsByName
from tgcview.events.gc import Work


class CycleTotals:
    __slots__ = ("causes", "ended", "ms_by_collection", "recent")

    def __init__(self) -> None:
        self.ended: dict[str, int] = {}
        self.ms_by_collection = SumsByName()
        """By the type of each logged collection, which may be one step of a cycle."""
        self.recent: deque[tuple[float, Work]] = deque(maxlen=60)
        self.causes = SumsByName()
        """Like `recent`, of concurrent cycles only."""
