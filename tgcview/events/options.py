"""The table of -Xtgc options. Tracers, readers and views are all found by the names here."""

from dataclasses import dataclass

from tgcview.events import trace
from tgcview.events.base import TraceRecord

STANDARD = ("gencon", "optthruput", "optavgpause")
GENCON = ("gencon",)
BALANCED = ("balanced",)


@dataclass(frozen=True)
class TraceOption:
    name: str
    """As -Xtgc spells it."""
    record: type[TraceRecord]
    summary: str
    cost: str
    """What it adds to a pause, in a few words."""
    policies: tuple[str, ...]
    key: str | None = None
    """The key, 1 to 6, that toggles it."""


OPTIONS: dict[str, TraceOption] = {
    option.name: option
    for option in (
        TraceOption(
            "allocation",
            trace.AllocationTrace,
            "Allocation by thread, and TLH use",
            "low",
            STANDARD + BALANCED,
            "1",
        ),
        TraceOption(
            "scavengerSurvivalStats", trace.SurvivalTrace, "Bytes that survive, by age", "low", GENCON, "2"
        ),
        TraceOption(
            "scavengerMemoryStats",
            trace.ScavengerMemoryTrace,
            "Bytes copied and wasted by a scavenge",
            "low",
            GENCON,
            "2",
        ),
        TraceOption(
            "compaction", trace.CompactionTrace, "Compaction work by thread", "low", STANDARD + BALANCED, "3"
        ),
        TraceOption(
            "freeList", trace.FreeListTrace, "Length of the free list", "low", STANDARD + BALANCED, "4"
        ),
        TraceOption(
            "freeListSummary",
            trace.FreeListSummaryTrace,
            "Free entries by size",
            "walks the free list",
            STANDARD,
            "4",
        ),
        TraceOption(
            "numa", trace.NumaTrace, "Regions and threads by NUMA node", "low", STANDARD + BALANCED, "5"
        ),
        TraceOption(
            "exclusiveaccess",
            trace.ExclusiveAccessTrace,
            "Time taken to stop the threads",
            "low",
            STANDARD + BALANCED,
            "6",
        ),
    )
}
OPTION_OF_RECORD: dict[type[TraceRecord], str] = {option.record: name for name, option in OPTIONS.items()}
MAIN_OPTIONS: tuple[str, ...] = tuple(name for name, option in OPTIONS.items() if option.key)


def options_for_key(key: str) -> tuple[str, ...]:
    return tuple(name for name, option in OPTIONS.items() if option.key == key)
