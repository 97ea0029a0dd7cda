"""Records of the trace options that describe what is in the heap."""

from tgcview.events.base import Record, TraceRecord


class ClassAges(Record, frozen=True):
    name: str
    objects_by_age: tuple[int, ...]


class ObjectHistogramTrace(TraceRecord, frozen=True):
    """-Xtgc:scavenger: the objects in the nursery after a scavenge."""

    objects_by_age: tuple[int, ...]
    """Of all classes, from age 0."""
    class_count: int
    classes: tuple[ClassAges, ...]
    """Those with the most objects, largest first."""


class HeapStatsTrace(TraceRecord, frozen=True):
    """-Xtgc:heap, at the start of a collection. An allocation is a TLH, or an object outside one."""

    allocations: int
    allocated_bytes: int
    discarded_bytes: int
    searches: int
    free_after_last_gc_bytes: int
    free_entries: int
    deferred_entries: int


class HeapRange(Record, frozen=True):
    address: int
    size_bytes: int
    free_bytes: int
    dark_matter_bytes: int


class FragmentationTrace(TraceRecord, frozen=True):
    """-Xtgc:heap, after a sweep."""

    tenure_bytes: int
    """Rounded down to a MiB."""
    free_bytes: int
    dark_matter_bytes: int
    sweep_ms: float | None
    ranges: tuple[HeapRange, ...]


class SizeClass(Record, frozen=True):
    cell_bytes: int
    full_regions: int
    available_regions: int


class SizeClassTrace(TraceRecord, frozen=True):
    """-Xtgc:heap under the metronome policy."""

    moment: str
    """before sweep, after sweep or out of memory."""
    region_bytes: int
    regions: int
    free_regions: int
    large_regions: int
    arraylet_regions: int
    dark_matter_bytes: int
    classes: tuple[SizeClass, ...]


class CellClass(Record, frozen=True):
    cell_bytes: int
    regions: int
    used_cells: int
    free_cells: int
    object_bytes: int
    """What the objects need of the cells that they use."""


class CellsTrace(TraceRecord, frozen=True):
    """-Xtgc:sizeClasses, after a sweep: the classes that have a region."""

    gc_count: int
    classes: tuple[CellClass, ...]


class ClassCount(Record, frozen=True):
    name: str
    count: int
    size_bytes: int


GAP_BUCKETS = 32


class FreeGapsTrace(TraceRecord, frozen=True):
    """-Xtgc:dump: the gaps between live objects after a sweep. Bucket n starts at 2 ** n bytes."""

    gc_count: int
    counts: tuple[int, ...]
    sizes_bytes: tuple[int, ...]
    largest_bytes: int
    neighbours: tuple[ClassCount, ...]
    """The number and size of the gaps, by the class of the live object that follows each."""
    whole: bool
    """The list has no end marker, so it is known to be whole only if another report follows it."""


class HeapWalkTrace(TraceRecord, frozen=True):
    """-Xtgc:terse: every object, before and after a collection."""

    gc_count: int
    at_end: bool
    objects: int
    object_bytes: int
    holes: int
    hole_bytes: int
    classes: tuple[ClassCount, ...]
    """Those that take the most bytes, largest first."""
    whole: bool
    """The list has no end marker, so it is known to be whole only if another report follows it."""


class LargeAllocationTrace(TraceRecord, frozen=True):
    """-Xtgc:largeAllocation, at the end of a collection and before a compaction."""

    merge_ms: float
    estimate_ms: float | None = None
    free_bytes: int | None = None
    unusable_bytes: int | None = None
    """An estimate of tenure's free bytes that are in pieces too small for the usual allocations."""


class LargeAllocationNote(TraceRecord, frozen=True):
    """-Xtgc:largeAllocation: something happened that distorts the estimate."""

    text: str


class LargeSize(Record, frozen=True):
    size_bytes: int
    count: int | None = None
    percent: float | None = None


class LargeSizesTrace(TraceRecord, frozen=True):
    """-Xtgc:largeAllocationVerbose: the sizes that took the most bytes outside TLHs."""

    space: str
    averaged: bool
    """Sizes have a running share of the bytes allocated, in place of a count for one collection."""
    sizes: tuple[LargeSize, ...]


class FreeSize(Record, frozen=True):
    size_bytes: int
    """The least size of the class."""
    count: int
    total_bytes: int
    """A lower bound."""


class FreeSizesTrace(TraceRecord, frozen=True):
    """-Xtgc:largeAllocationVerbose: tenure's free entries by size class, largest first."""

    free: tuple[FreeSize, ...]
    unusable: tuple[FreeSize, ...]
