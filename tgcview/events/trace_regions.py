"""Records of the trace options of the balanced policy.

A compact group is the regions of one age in one allocation context.
"""

from tgcview.events.base import Record, TraceRecord


class AllocationContext(Record, frozen=True):
    index: int
    regions: int
    unmarked_regions: int
    idle_regions: int
    marked_regions: int
    threads: int
    numa_node: int
    local_regions: int
    foreign_regions: int


class AllocationContextTrace(TraceRecord, frozen=True):
    """-Xtgc:allocationContext, at the start and at the end of a collection."""

    at_end: bool
    regions: int
    heap_regions: int
    contexts: tuple[AllocationContext, ...]


class ThreadScans(Record, frozen=True):
    """Objects scanned, by where the thread found them."""

    thread: int
    cards: int
    packets: int
    overflow: int
    next_in_chain: int
    depth_stack: int
    roots: int


class CopyForwardTrace(TraceRecord, frozen=True):
    """-Xtgc:copyForward."""

    threads: tuple[ThreadScans, ...]


class CollectionSetGroup(Record, frozen=True):
    context: int
    age: int
    return_percent: float
    """The share of its bytes that collecting the group has freed, on average."""
    regions_before: int
    """These regions and bytes are only those in the collection set."""
    regions_after: int
    overflowed_regions: int
    bytes_before: int
    """The VM prints three significant digits."""
    bytes_after: int


class CollectionSetTrace(TraceRecord, frozen=True):
    """-Xtgc:dynamicCollectionSet."""

    regions_by_age: tuple[int, ...]
    groups: tuple[CollectionSetGroup, ...]
    """Without those that are all zeros."""


class ProjectedGroup(Record, frozen=True):
    context: int
    age: int
    live_bytes: int
    """The VM prints three significant digits."""
    survival_percent: int
    error_regions: float | None
    """How far the projection was off for each region, in region sizes."""


class ProjectedStatsTrace(TraceRecord, frozen=True):
    """-Xtgc:projectedStats."""

    groups: tuple[ProjectedGroup, ...]
    """Without the empty ones."""
    error_regions: float | None


SCORE_BOUNDS = (20, 40, 50, 60, 70, 80, 90, 100)


class CompactScoresTrace(TraceRecord, frozen=True):
    """-Xtgc:intelligentCompact: regions by their score, up to each of SCORE_BOUNDS."""

    gc_count: int
    all_regions: tuple[int, ...]
    chosen_regions: tuple[int, ...]


COMPACT_STEPS = (
    "flush",
    "tag leaves",
    "prepare",
    "clear mark map",
    "clear remembered set",
    "plan",
    "move",
    "move stall",
    "fix packets",
    "fix leaves",
    "fix roots",
    "recycle",
    "rebuild marks",
    "rebuild stall",
    "clear next map",
    "rebuild next map",
)
"""A stall is part of the step before it."""


class ThreadSteps(Record, frozen=True):
    thread: int
    steps_ms: tuple[float, ...]
    """One for each of COMPACT_STEPS."""


class CompactTimingTrace(TraceRecord, frozen=True):
    """-Xtgc:writeOnceCompactTiming."""

    threads: tuple[ThreadSteps, ...]


class References(Record, frozen=True):
    """Slots point inside their region, out of it within its compact group, or beyond the group."""

    objects: int
    in_slots: int
    out_slots: int
    out_objects: int
    beyond_slots: int
    beyond_objects: int
    cards: int


class RegionReferences(Record, frozen=True):
    address: int
    group: int
    references: References


class RegionReferencesTrace(TraceRecord, frozen=True):
    """-Xtgc:interRegionReferences."""

    total: References
    region_count: int
    regions: tuple[RegionReferences, ...]
    """Those that make the most cards, largest first."""


class CardListTrace(TraceRecord, frozen=True):
    """-Xtgc:rememberedSetCardList: regions by the number of cards that refer to them."""

    cards: int
    capacity_percent: float | None
    region_limit_cards: int
    after: str | None = None
    """Mark, Compact or CopyForward."""
    bounds: tuple[int, ...] = ()
    """The most cards in each bucket."""
    regions: tuple[int, ...] = ()
    overflowed_regions: int | None = None
    duplicate_percent: int | None = None


class RememberedClass(Record, frozen=True):
    name: str
    objects: int
    percent_of_class: int
    percent_of_remembered: int


class DemographicsTrace(TraceRecord, frozen=True):
    """-Xtgc:rememberedSetDemographics: the ten classes with the most remembered objects."""

    increment: int
    classes: tuple[RememberedClass, ...]
