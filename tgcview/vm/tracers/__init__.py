"""Listeners that turn hooks into trace records and their text. They only read the VM."""

from collections.abc import Callable
from typing import Any

from tgcview.ti.hooks import (
    CompactEnd,
    FlushCachesForGC,
    GCCycleEnd,
    GlobalGCEnd,
    GlobalGCStart,
    HookEvent,
    LocalGCEnd,
    LocalGCStart,
)
from tgcview.vm import hooks
from tgcview.vm.tracers import (
    allocation,
    cells,
    collector,
    large_allocation,
    numa,
    regions,
    remembered,
    scavenger,
    threads,
    walks,
)
from tgcview.vm.tracers.view import Reports

Tracer = Callable[[Any, Any], Reports]
"""Takes the option's VmView and the hook's record. It is called only under the option's policies."""
_Hooked = dict[type[HookEvent], Tracer]


def _at_start(tracer: Tracer) -> _Hooked:
    return {LocalGCStart: tracer, GlobalGCStart: tracer}


def _at_end(tracer: Tracer) -> _Hooked:
    return {LocalGCEnd: tracer, GlobalGCEnd: tracer}


TRACERS: dict[str, _Hooked] = {
    "allocation": {FlushCachesForGC: allocation.by_thread},
    "scavengerSurvivalStats": {LocalGCEnd: scavenger.survival},
    "scavengerMemoryStats": {LocalGCEnd: scavenger.memory},
    "compaction": {CompactEnd: collector.compaction},
    "freeList": _at_start(allocation.free_list),
    "freeListSummary": {
        GlobalGCStart: allocation.free_list_summary,
        GlobalGCEnd: allocation.free_list_summary,
    },
    "numa": {**_at_start(numa.numa), LocalGCEnd: numa.numa},
    "exclusiveaccess": {hooks.ExclusiveAcquired: collector.exclusive_access},
    "scavenger": {LocalGCEnd: scavenger.histogram},
    "parallel": {LocalGCEnd: threads.scavenge, hooks.PhaseEnded: threads.phase},
    "rootscantime": _at_end(threads.root_scan),
    "heap": {
        **_at_start(allocation.heap_statistics),
        hooks.PhaseEnded: walks.fragmentation,
        hooks.CellsCounted: cells.regions_by_class,
    },
    "excessivegc": {hooks.ExcessiveChecked: collector.excessive_gc},
    "backtrace": _at_start(collector.backtrace),
    "concurrent": {hooks.BackgroundMarked: collector.background_mark},
    "cardcleaning": {hooks.CardsCleaned: collector.card_cleaning, GCCycleEnd: threads.cards},
    "largeAllocation": {
        **_at_end(large_allocation.estimate),
        hooks.CompactStart: large_allocation.estimate,
        hooks.ConcurrentHalted: large_allocation.halted,
    },
    "largeAllocationVerbose": {**_at_end(large_allocation.sizes), hooks.CompactStart: large_allocation.sizes},
    "dump": {hooks.PhaseEnded: walks.dump},
    "terse": {**_at_start(walks.terse), **_at_end(walks.terse)},
    "allocationContext": {GlobalGCStart: numa.contexts, GlobalGCEnd: numa.contexts},
    "copyForward": {hooks.RegionsTraced: threads.copy_forward},
    "dynamicCollectionSet": {hooks.RegionsTraced: regions.collection_set},
    "projectedStats": {hooks.RegionsTraced: regions.projected_stats},
    "intelligentCompact": {hooks.CompactStart: regions.compact_scores},
    "writeOnceCompactTiming": {CompactEnd: threads.compact_timing},
    "interRegionReferences": {GlobalGCEnd: remembered.references},
    "rememberedSetCardList": {GlobalGCEnd: remembered.card_lists},
    "rememberedSetDemographics": {GlobalGCStart: remembered.demographics},
    "sizeClasses": {hooks.CellsCounted: cells.cells_by_class},
}
