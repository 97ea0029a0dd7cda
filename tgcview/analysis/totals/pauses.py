# cython: auto_pickle=True
"""Pauses: how many, why, and the longest and latest."""

import heapq
from collections import deque

from tgcview.analysis.totals.sums import Occurrences, SumsByName
from tgcview.events.gc import Pause

_LONGEST = 10


class PauseTotals:
    def __init__(self) -> None:
        self.count = 0
        self.total_ms = 0.0
        self.ms_by_cause = SumsByName()
        self.longest: list[tuple[float, int, float, Pause]] = []
        """A heap of duration, order, place on the timeline and pause."""
        self.recent: deque[tuple[float, Pause]] = deque(maxlen=120)
        self.failed = Occurrences()
        """Pauses after which the allocation that caused them still failed."""
        self.warnings = SumsByName()

    def add(self, at: float, pause: Pause) -> None:
        ms = pause.duration_ms
        self.count += 1
        self.total_ms += ms
        self.ms_by_cause.add(pause.cause or "not given", ms)
        self.recent.append((at, pause))
        if len(self.longest) < _LONGEST:
            heapq.heappush(self.longest, (ms, -self.count, at, pause))
        elif ms > self.longest[0][0]:
            heapq.heapreplace(self.longest, (ms, -self.count, at, pause))
        if pause.satisfied is False:
            self.failed.add(at, ms)

    def add_group(self, count: int, total_ms: float) -> None:
        self.count += count
        self.total_ms += total_ms
