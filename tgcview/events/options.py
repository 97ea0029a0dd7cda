"""The table of -Xtgc options. Tracers, readers and views are all found by the names here."""

from dataclasses import dataclass

from tgcview.events import trace, trace_collector, trace_heap, trace_regions
from tgcview.events.base import TraceRecord

STANDARD = ("gencon", "optthruput", "optavgpause")
GENCON = ("gencon",)
BALANCED = ("balanced",)
METRONOME = ("metronome",)


@dataclass(frozen=True)
class TraceOption:
    name: str
    """As -Xtgc spells it."""
    records: tuple[type[TraceRecord], ...]
    summary: str
    cost: str
    """What it adds to a pause, in a few words."""
    policies: tuple[str, ...]
    key: str | None = None
    """The key, 1 to 6, that toggles it."""
    simulated_only: bool = False
    """OpenJ9 has a field for it but no parser, and does not start when it is given."""


OPTIONS: dict[str, TraceOption] = {
    option.name: option
    for option in (
        TraceOption(
            "allocation",
            (trace.AllocationTrace,),
            "Allocation by thread, and TLH use",
            "a line for each thread",
            STANDARD + BALANCED,
            "1",
        ),
        TraceOption(
            "scavengerSurvivalStats",
            (trace.SurvivalTrace,),
            "Bytes that survive, by age",
            "a table of over 50 lines",
            GENCON,
            "2",
        ),
        TraceOption(
            "scavengerMemoryStats",
            (trace.ScavengerMemoryTrace,),
            "Bytes copied and wasted by a scavenge",
            "low",
            GENCON,
            "2",
        ),
        TraceOption(
            "compaction",
            (trace.CompactionTrace,),
            "Compaction work by thread",
            "low",
            STANDARD + BALANCED,
            "3",
        ),
        TraceOption(
            "freeList", (trace.FreeListTrace,), "Length of the free list", "low", STANDARD + BALANCED, "4"
        ),
        TraceOption(
            "freeListSummary",
            (trace.FreeListSummaryTrace,),
            "Free entries by size",
            "walks the free list",
            STANDARD,
            "4",
        ),
        TraceOption(
            "numa", (trace.NumaTrace,), "Regions and threads by NUMA node", "low", STANDARD + BALANCED, "5"
        ),
        TraceOption(
            "exclusiveaccess",
            (trace.ExclusiveAccessTrace,),
            "Time taken to stop the threads",
            "low",
            STANDARD + BALANCED,
            "6",
        ),
        TraceOption(
            "scavenger",
            (trace_heap.ObjectHistogramTrace,),
            "Nursery objects by class and age",
            "walks the nursery; can crash a concurrent scavenge",
            GENCON,
        ),
        TraceOption(
            "parallel",
            (trace_collector.ParallelTrace,),
            "Busy and stalled time of each GC thread",
            "low",
            STANDARD + BALANCED,
        ),
        TraceOption(
            "rootscantime",
            (trace_collector.RootScanTrace,),
            "Time spent on each kind of root",
            "low",
            STANDARD + BALANCED + METRONOME,
        ),
        TraceOption(
            "heap",
            (trace_heap.HeapStatsTrace, trace_heap.FragmentationTrace, trace_heap.SizeClassTrace),
            "Free space and dark matter across the heap",
            "low",
            STANDARD + BALANCED + METRONOME,
        ),
        TraceOption(
            "excessivegc",
            (trace_collector.ExcessiveGcTrace,),
            "How near the VM is to giving up on collecting",
            "low",
            STANDARD + BALANCED,
        ),
        TraceOption(
            "backtrace",
            (trace_collector.BacktraceTrace,),
            "The threads that set off collections",
            "low",
            STANDARD + BALANCED,
        ),
        TraceOption(
            "concurrent",
            (trace_collector.BackgroundMarkTrace,),
            "Marking done by background threads",
            "low",
            ("gencon", "optavgpause"),
        ),
        TraceOption(
            "cardcleaning",
            (trace_collector.CardCleaningTrace, trace_collector.ThreadCardsTrace),
            "Cards cleaned concurrently and in the pause",
            "low; stops a balanced VM from starting",
            ("gencon", "optavgpause", "balanced"),
        ),
        TraceOption(
            "largeAllocation",
            (trace_heap.LargeAllocationTrace, trace_heap.LargeAllocationNote),
            "Free space too small for the usual allocations",
            "low",
            STANDARD,
        ),
        TraceOption(
            "largeAllocationVerbose",
            (trace_heap.LargeSizesTrace, trace_heap.FreeSizesTrace),
            "Sizes of large allocations and of free entries",
            "several KiB of text for each collection",
            STANDARD,
        ),
        TraceOption(
            "dump",
            (trace_heap.FreeGapsTrace,),
            "The gaps between live objects",
            "walks the heap; a line for each dead object",
            STANDARD + BALANCED,
        ),
        TraceOption(
            "terse",
            (trace_heap.HeapWalkTrace,),
            "Every object, by class",
            "walks the heap; a line for each object",
            STANDARD + BALANCED,
        ),
        TraceOption(
            "allocationContext",
            (trace_regions.AllocationContextTrace,),
            "Regions and threads of each allocation context",
            "low; writes only to stderr",
            BALANCED,
        ),
        TraceOption(
            "copyForward",
            (trace_regions.CopyForwardTrace,),
            "Where a copy-forward found its objects",
            "low",
            BALANCED,
        ),
        TraceOption(
            "dynamicCollectionSet",
            (trace_regions.CollectionSetTrace,),
            "Regions by age, and what collecting them frees",
            "low",
            BALANCED,
        ),
        TraceOption(
            "projectedStats",
            (trace_regions.ProjectedStatsTrace,),
            "Projected live bytes by region age",
            "low",
            BALANCED,
        ),
        TraceOption(
            "intelligentCompact",
            (trace_regions.CompactScoresTrace,),
            "Regions by their score for compaction",
            "low",
            BALANCED,
        ),
        TraceOption(
            "writeOnceCompactTiming",
            (trace_regions.CompactTimingTrace,),
            "Time of each step of a compaction",
            "low",
            BALANCED,
        ),
        TraceOption(
            "interRegionReferences",
            (trace_regions.RegionReferencesTrace,),
            "References that leave their region",
            "walks the heap; writes only to stderr",
            BALANCED,
        ),
        TraceOption(
            "rememberedSetCardList",
            (trace_regions.CardListTrace,),
            "Regions by the cards that refer to them",
            "walks the card lists; can crash the VM",
            BALANCED,
        ),
        TraceOption(
            "rememberedSetDemographics",
            (trace_regions.DemographicsTrace,),
            "The classes that fill the remembered set",
            "walks the heap",
            BALANCED,
        ),
        TraceOption(
            "sizeClasses",
            (trace_heap.CellsTrace,),
            "Cells in use, free and wasted, by size class",
            "walks the heap; stops a real JVM from starting",
            METRONOME,
            simulated_only=True,
        ),
    )
}
OPTION_OF_RECORD: dict[type[TraceRecord], str] = {
    record: name for name, option in OPTIONS.items() for record in option.records
}
MAIN_OPTIONS: tuple[str, ...] = tuple(name for name, option in OPTIONS.items() if option.key)


def options_for_key(key: str) -> tuple[str, ...]:
    return tuple(name for name, option in OPTIONS.items() if option.key == key)
