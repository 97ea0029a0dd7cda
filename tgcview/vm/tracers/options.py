"""The record that each -Xtgc option makes when one of its hooks fires."""

import numpy as np

from tgcview.events import trace
from tgcview.ti.hooks import GlobalGCEnd, HookEvent
from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.gencon import Gencon
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.hooks import ExclusiveAcquired

_BUCKET_STARTS = 1 << np.arange(10, 9 + trace.FREE_BUCKETS)


def allocation(collector: Collector, _: HookEvent) -> trace.AllocationTrace:
    total = collector.runtime.allocation_stats()
    return trace.AllocationTrace(
        tlh_bytes=total.tlh_bytes,
        non_tlh_bytes=total.non_tlh_bytes,
        discarded_bytes=total.discarded_bytes,
        tlh_count=total.tlh_count,
        non_tlh_count=total.non_tlh_count,
        tlh_reused_count=total.reused_count,
        repeated_tlh_bytes=sum(
            thread.tlh.earlier.tlh_bytes - thread.tlh.earlier.discarded_bytes
            for thread in collector.runtime.threads
        ),
        threads=tuple(
            trace.ThreadAllocation(
                name=thread.name,
                tlh_bytes=stats.tlh_bytes,
                non_tlh_bytes=stats.non_tlh_bytes,
                discarded_bytes=stats.discarded_bytes,
                tlh_count=stats.tlh_count,
                non_tlh_count=stats.non_tlh_count,
                refresh_size_bytes=thread.tlh.refresh_bytes,
            )
            for thread in collector.runtime.threads
            if (stats := thread.tlh.stats).tlh_count or stats.non_tlh_count
        ),
    )


def survival(collector: Gencon, _: HookEvent) -> trace.SurvivalTrace:
    return trace.SurvivalTrace(collector.last_scavenge.ages, collector.last_scavenge.tenure_age)


def scavenger_memory(collector: Gencon, _: HookEvent) -> trace.ScavengerMemoryTrace:
    scavenge = collector.last_scavenge
    survivor, tenure = scavenge.survivor_caches, scavenge.tenure_caches
    return trace.ScavengerMemoryTrace(
        flipped_bytes=scavenge.copying.flipped_bytes,
        flip_discarded_bytes=survivor.discarded_bytes,
        tenured_bytes=scavenge.copying.tenured_bytes or 0,
        tenure_discarded_bytes=tenure.discarded_bytes,
        flip_remainder_reuses=survivor.remainder_reuses,
        tenure_remainder_reuses=tenure.remainder_reuses,
        survivor_large_allocations=survivor.large_allocations,
        survivor_small_allocations=survivor.small_allocations,
        tenure_large_allocations=tenure.large_allocations,
        tenure_small_allocations=tenure.small_allocations,
    )


def compaction(collector: Collector, _: HookEvent) -> trace.CompactionTrace:
    return trace.CompactionTrace(collector.runtime.global_gc_count, *collector.compacted)


def free_list(collector: Standard | Balanced, _: HookEvent) -> trace.FreeListTrace:
    free, deferred = collector.count_free_entries()
    stats = collector.runtime.allocation_stats()
    return trace.FreeListTrace(
        free_entries=free,
        deferred_entries=deferred,
        tlh_count=stats.tlh_count,
        tlh_mean_bytes=stats.tlh_bytes // stats.tlh_count if stats.tlh_count else None,
        tlh_discarded_bytes=stats.discarded_bytes,
        non_tlh_count=stats.non_tlh_count,
        non_tlh_mean_bytes=stats.non_tlh_bytes // stats.non_tlh_count if stats.non_tlh_count else None,
        non_tlh_searches=stats.non_tlh_searches // stats.non_tlh_count if stats.non_tlh_count else None,
    )


def free_list_summary(collector: Standard, event: HookEvent) -> trace.FreeListSummaryTrace:
    pools = []
    for pool in collector.pools:
        buckets = _BUCKET_STARTS.searchsorted(pool.free_entries()[1], "right")
        counts = np.bincount(buckets, minlength=trace.FREE_BUCKETS)
        pools.append(trace.FreePool(pool.name, pool.largest_free_bytes, tuple(counts.tolist())))
    return trace.FreeListSummaryTrace(isinstance(event, GlobalGCEnd), tuple(pools))


def exclusive_access(_: Collector, event: ExclusiveAcquired) -> trace.ExclusiveAccessTrace:
    """Threads take turns here, so none waits behind another's request, before or after its own."""
    return trace.ExclusiveAccessTrace(event.safepoint.time_to_stop_ms, 0.0, 0.0)
