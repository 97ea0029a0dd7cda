# cython: auto_pickle=True
"""The CPU time of the GC threads."""

from tgcview.events.gc import Collection


class CpuTotals:
    def __init__(self) -> None:
        self.timed_ms = self.user_ms = self.system_ms = 0.0
        """The first is the length of the collections that gave their CPU time."""
        self.stall_ms: float | None = None

    def add(self, collection: Collection) -> None:
        timed_ms, user_ms, system_ms = (
            collection.duration_ms or 0,
            collection.user_ms or 0,
            collection.system_ms or 0,
        )
        self.timed_ms += timed_ms
        self.user_ms += user_ms
        self.system_ms += system_ms
        if collection.stall_ms is not None:
            self.stall_ms = (self.stall_ms or 0) + collection.stall_ms
