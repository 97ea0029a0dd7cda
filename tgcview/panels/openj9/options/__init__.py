"""A pane for each trace option beyond the main six.

A view takes its latest records, oldest first. Its docstring is the help that the user sees.
"""

from collections.abc import Callable, Sequence
from typing import Any

from tgcview.panels.openj9.options import collector, objects, regions, space, threads
from tgcview.widgets.blocks import Content

VIEWS: dict[str, Callable[[Sequence[Any]], Content]] = {
    "scavenger": objects.object_histogram,
    "parallel": threads.parallel,
    "rootscantime": threads.root_scan,
    "heap": space.heap,
    "excessivegc": collector.excessive_gc,
    "backtrace": collector.backtrace,
    "concurrent": collector.concurrent,
    "cardcleaning": collector.card_cleaning,
    "largeAllocation": space.large_allocation,
    "largeAllocationVerbose": space.large_sizes,
    "dump": objects.free_gaps,
    "terse": objects.heap_walk,
    "allocationContext": regions.allocation_contexts,
    "copyForward": threads.copy_forward,
    "dynamicCollectionSet": regions.collection_set,
    "projectedStats": regions.projected_stats,
    "intelligentCompact": regions.compact_scores,
    "writeOnceCompactTiming": threads.compact_timing,
    "interRegionReferences": regions.region_references,
    "rememberedSetCardList": regions.card_lists,
    "rememberedSetDemographics": objects.demographics,
    "sizeClasses": space.cells,
}
