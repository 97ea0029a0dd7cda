# cython: auto_pickle=True
"""What the application allocated, and how long it waited for memory."""

from tgcview.analysis.totals.sums import Occurrences, SumsByName
from tgcview.events.gc import Allocation


class AllocationTotals:
    def __init__(self) -> None:
        self.known = False
        self.total_bytes = 0
        self.tlh_bytes: int | None = None
        self.discarded_bytes: int | None = None
        self.discarded_out_of_bytes = 0
        """The allocation of the collections that gave `discarded_bytes`."""
        self.bytes_by_top_thread = SumsByName()
        """Verbose GC names only the largest consumer of each collection."""
        self.stalls = Occurrences()
        self.stall_ms_by_thread = SumsByName()

    def add(self, allocation: Allocation) -> None:
        self.known = True
        self.total_bytes += allocation.total_bytes
        if allocation.tlh_bytes is not None:
            self.tlh_bytes = (self.tlh_bytes or 0) + allocation.tlh_bytes
        if allocation.discarded_bytes is not None:
            self.discarded_bytes = (self.discarded_bytes or 0) + allocation.discarded_bytes
            self.discarded_out_of_bytes += allocation.total_bytes
        if allocation.top_thread_bytes:
            self.bytes_by_top_thread.add(allocation.top_thread or "(unnamed)", allocation.top_thread_bytes)
