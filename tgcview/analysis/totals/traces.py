"""The latest records of each -Xtgc option, and the sums that fill a pane when there is no verbose GC."""

from collections import deque
from typing import TypeVar

from tgcview.analysis.totals.sums import Occurrences, SumsByName
from tgcview.events.base import TraceRecord
from tgcview.events.options import OPTION_OF_RECORD
from tgcview.events.trace import AllocationTrace, ExclusiveAccessTrace

R = TypeVar("R", bound=TraceRecord)


class TraceTotals:
    def __init__(self) -> None:
        self.counts: dict[str, int] = {}
        self.recent: dict[str, deque[TraceRecord]] = {}
        self.allocated_bytes = self.non_tlh_bytes = self.discarded_bytes = 0
        self.bytes_by_thread = SumsByName()
        self.stops = Occurrences()
        """Records have no time, so its span means nothing."""

    def add(self, record: TraceRecord) -> None:
        option = OPTION_OF_RECORD[type(record)]
        if option not in self.recent:
            self.recent[option] = deque(maxlen=60)
        self.recent[option].append(record)
        self.counts[option] = self.counts.get(option, 0) + 1
        if isinstance(record, AllocationTrace):
            self.allocated_bytes += record.total_bytes
            self.non_tlh_bytes += record.non_tlh_bytes
            self.discarded_bytes += record.discarded_bytes
            for thread in record.threads:
                self.bytes_by_thread.add(thread.name, thread.total_bytes)
        elif isinstance(record, ExclusiveAccessTrace):
            self.stops.add(0, record.total_ms)

    def of(self, record: type[R]) -> list[R]:
        return [found for found in self.recent.get(OPTION_OF_RECORD[record], ()) if isinstance(found, record)]
