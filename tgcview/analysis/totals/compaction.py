"""Compactions, and the full collections that compact HotSpot's heap."""

from collections import deque

from tgcview.analysis.totals.sums import SumsByName
from tgcview.events.gc import Compaction, Pause

FULL_TYPES = frozenset({"full", "degenerated", "degenerated young"})


class CompactionTotals:
    def __init__(self) -> None:
        self.bytes_by_reason = SumsByName()
        self.total_ms: float = 0
        self.recent: deque[tuple[float, Compaction]] = deque(maxlen=16)
        self.full_ms_by_cause = SumsByName()
        self.recent_fulls: deque[tuple[float, Pause]] = deque(maxlen=16)

    def add(self, at: float, compaction: Compaction, type: str) -> None:
        self.bytes_by_reason.add(compaction.reason or f"part of a {type}", compaction.moved_bytes)
        self.total_ms += compaction.duration_ms or 0
        self.recent.append((at, compaction))

    def add_full(self, at: float, pause: Pause, type: str) -> None:
        cause = (pause.cause or "not given") if type == "full" else "degenerated cycle"
        self.full_ms_by_cause.add(cause, pause.duration_ms)
        self.recent_fulls.append((at, pause))
