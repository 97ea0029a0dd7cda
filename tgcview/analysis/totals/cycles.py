"""Collection cycles by type, and the latest concurrent ones."""

from collections import deque

from tgcview.analysis.totals.sums import MAX_NAMES, OTHERS, SumsByName
from tgcview.events.gc import Work


class CycleTotals:
    def __init__(self) -> None:
        self.ended: dict[str, int] = {}
        self.ms_by_collection = SumsByName()
        """By the type of each logged collection, which may be one step of a cycle."""
        self.recent: deque[tuple[float, Work]] = deque(maxlen=60)
        self.causes = SumsByName()
        """Like `recent`, of concurrent cycles only."""

    def add_ended(self, type: str) -> None:
        if type not in self.ended and len(self.ended) >= MAX_NAMES:
            type = OTHERS
        self.ended[type] = self.ended.get(type, 0) + 1
