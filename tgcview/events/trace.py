"""Records of the trace options behind the six main panes."""

from tgcview.events.base import Record, TraceRecord


class ThreadAllocation(Record, frozen=True):
    name: str
    tlh_bytes: int
    """Fresh TLH bytes, before discards."""
    non_tlh_bytes: int
    discarded_bytes: int
    tlh_count: int
    non_tlh_count: int
    refresh_size_bytes: int | None = None

    @property
    def total_bytes(self) -> int:
        return max(0, self.tlh_bytes - self.discarded_bytes) + self.non_tlh_bytes


class AllocationTrace(TraceRecord, frozen=True):
    """-Xtgc:allocation: what was allocated since the previous collection."""

    tlh_bytes: int
    """Fresh TLH bytes, before discards."""
    non_tlh_bytes: int
    discarded_bytes: int
    tlh_count: int
    non_tlh_count: int
    tlh_reused_count: int | None = None
    threads: tuple[ThreadAllocation, ...] = ()
    repeated_tlh_bytes: int = 0
    """TLH bytes, net of discards, left out because a mark increment reported them. Verbose GC counts them here."""

    @property
    def total_bytes(self) -> int:
        return max(0, self.tlh_bytes - self.discarded_bytes) + self.non_tlh_bytes


class AgeSurvival(Record, frozen=True):
    """What became of the objects that had survived `age` scavenges before this one."""

    age: int
    flipped_bytes: int
    tenured_bytes: int
    cohort_bytes: int | None = None
    """How much there was of this age: for age 0 the allocation, else the previous scavenge's flips."""


class SurvivalTrace(TraceRecord, frozen=True):
    """-Xtgc:scavengerSurvivalStats, for the scavenge that just ended."""

    ages: tuple[AgeSurvival, ...]
    """From age 0 up, without holes."""
    tenure_age: int | None = None
    """The lowest age that was tenured."""
    partial: bool = False
    """From an early pause of a concurrent scavenge. The record of its last pause replaces this one."""


class ScavengerMemoryTrace(TraceRecord, frozen=True):
    """-Xtgc:scavengerMemoryStats. Of a concurrent scavenge, what was copied since its previous pause."""

    flipped_bytes: int
    flip_discarded_bytes: int
    tenured_bytes: int
    tenure_discarded_bytes: int
    flip_remainder_reuses: int | None = None
    tenure_remainder_reuses: int | None = None
    survivor_large_allocations: int | None = None
    survivor_small_allocations: int | None = None
    tenure_large_allocations: int | None = None
    tenure_small_allocations: int | None = None


class CompactionThread(Record, frozen=True):
    thread: int
    setup_ms: float
    move_ms: float
    fixup_ms: float
    root_fixup_ms: float
    moved_objects: int
    moved_bytes: int
    fixup_objects: int


class CompactionTrace(TraceRecord, frozen=True):
    """-Xtgc:compaction."""

    gc_count: int
    reason: str | None
    threads: tuple[CompactionThread, ...]


class FreeListTrace(TraceRecord, frozen=True):
    """-Xtgc:freeList, at the start of a collection."""

    free_entries: int
    deferred_entries: int
    tlh_count: int | None = None
    tlh_mean_bytes: int | None = None
    tlh_discarded_bytes: int | None = None
    non_tlh_count: int | None = None
    non_tlh_mean_bytes: int | None = None
    non_tlh_searches: int | None = None
    """The mean for each allocation."""
    non_tlh_discarded_bytes: int | None = None


FREE_BUCKETS = 22


class FreePool(Record, frozen=True):
    name: str
    """SOA, LOA, Allocate/Survivor1 and so on."""
    largest_bytes: int
    counts: tuple[int, ...]
    """Free entries by size. Bucket 0 is under 1 KiB; bucket n starts at 2 ** (n + 9) bytes."""


class FreeListSummaryTrace(TraceRecord, frozen=True):
    """-Xtgc:freeListSummary, at the start and at the end of a global collection."""

    at_end: bool
    pools: tuple[FreePool, ...]


class NumaNode(Record, frozen=True):
    node: int
    """0 stands for no affinity."""
    regions: int
    committed_regions: int
    free_regions: int
    threads: int
    gc_threads: int


class NumaTrace(TraceRecord, frozen=True):
    """-Xtgc:numa, at the start of a collection and at the end of a scavenge."""

    nodes: tuple[NumaNode, ...]


class ExclusiveAccessTrace(TraceRecord, frozen=True):
    """-Xtgc:exclusiveaccess, each time that the collector has stopped the threads."""

    total_ms: float
    pre_acquire_ms: float
    post_acquire_ms: float
