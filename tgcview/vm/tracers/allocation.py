"""allocation, freeList, freeListSummary, and the counters of heap."""

import numpy as np

from tgcview.events import trace
from tgcview.events.trace_heap import HeapStatsTrace
from tgcview.formats.tgc.writing import allocation as text
from tgcview.formats.tgc.writing.heap import statistics
from tgcview.ti.hooks import GlobalGCEnd, HookEvent
from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.tracers.view import Report, Reports, VmView

_BUCKET_STARTS = 1 << np.arange(10, 9 + trace.FREE_BUCKETS)


def by_thread(view: VmView[Collector], _: HookEvent) -> Reports:
    threads, total = view.runtime.threads, view.runtime.allocation_stats()
    active = [thread for thread in threads if thread.tlh.stats.tlh_count or thread.tlh.stats.non_tlh_count]
    # OpenJ9 does not reset its printed totals at a mark increment.
    printed = sum((thread.tlh.earlier for thread in threads), total)
    printed_bytes = printed.tlh_bytes - printed.discarded_bytes
    record = trace.AllocationTrace(
        tlh_bytes=total.tlh_bytes,
        non_tlh_bytes=total.non_tlh_bytes,
        discarded_bytes=total.discarded_bytes,
        tlh_count=total.tlh_count,
        non_tlh_count=total.non_tlh_count,
        tlh_reused_count=total.reused_count,
        repeated_tlh_bytes=printed_bytes - (total.tlh_bytes - total.discarded_bytes),
        threads=tuple(
            trace.ThreadAllocation(
                name=thread.name,
                tlh_bytes=thread.tlh.stats.tlh_bytes,
                non_tlh_bytes=thread.tlh.stats.non_tlh_bytes,
                discarded_bytes=thread.tlh.stats.discarded_bytes,
                tlh_count=thread.tlh.stats.tlh_count,
                non_tlh_count=thread.tlh.stats.non_tlh_count,
                refresh_size_bytes=thread.tlh.refresh_bytes,
            )
            for thread in active
        ),
    )
    caches = ((view.thread_address(thread.name), thread.tlh.remaining_bytes) for thread in active)
    totals = {
        "TLH Refresh Count Total": printed.tlh_count + printed.reused_count,
        "TLH Refresh Count Fresh": printed.tlh_count,
        "TLH Refresh Count Reused": printed.reused_count,
        "TLH Refresh Bytes Total": printed_bytes,
        "TLH Refresh Bytes Fresh": printed.tlh_bytes,
        "TLH Discarded Bytes": printed.discarded_bytes,
        "TLH Refresh Bytes Reused": printed.reused_bytes,
        "TLH Requested Bytes": printed.requested_bytes,
        "TLH Max Abandoned List Length": max(thread.tlh.most_abandoned for thread in threads),
        "Normal Allocated Count": printed.non_tlh_count,
        "Normal Allocated Bytes": printed.non_tlh_bytes,
    }
    yield Report(record, text.allocation(record, view.time_s, caches, totals))


def free_list(view: VmView[Standard | Balanced], _: HookEvent) -> Reports:
    free, deferred = view.collector.count_free_entries()
    stats = view.runtime.allocation_stats()
    record = trace.FreeListTrace(
        free_entries=free,
        deferred_entries=deferred,
        tlh_count=stats.tlh_count,
        tlh_mean_bytes=stats.tlh_bytes // stats.tlh_count if stats.tlh_count else None,
        tlh_discarded_bytes=stats.discarded_bytes,
        non_tlh_count=stats.non_tlh_count,
        non_tlh_mean_bytes=stats.non_tlh_bytes // stats.non_tlh_count if stats.non_tlh_count else None,
        non_tlh_searches=stats.non_tlh_searches // stats.non_tlh_count if stats.non_tlh_count else None,
        non_tlh_discarded_bytes=stats.non_tlh_discarded_bytes,
    )
    yield Report(record, text.free_list(record, view.gc_count))


def free_list_summary(view: VmView[Standard], event: HookEvent) -> Reports:
    pools = []
    for pool in view.collector.pools:
        buckets = _BUCKET_STARTS.searchsorted(pool.free_entries()[1], "right")
        counts = np.bincount(buckets, minlength=trace.FREE_BUCKETS)
        pools.append(trace.FreePool(pool.name, pool.largest_free_bytes, tuple(counts.tolist())))
    record = trace.FreeListSummaryTrace(isinstance(event, GlobalGCEnd), tuple(pools))
    yield Report(record, text.free_list_summary(record, [pool.base for pool in view.collector.pools]))


def heap_statistics(view: VmView[Collector], _: HookEvent) -> Reports:
    collector, stats = view.collector, view.runtime.allocation_stats()
    if isinstance(collector, Standard | Balanced):
        record = HeapStatsTrace(
            stats.tlh_count + stats.non_tlh_count,
            stats.tlh_bytes + stats.non_tlh_bytes,
            stats.non_tlh_discarded_bytes,
            stats.non_tlh_searches,
            collector.free_after_gc_bytes,
            *collector.count_free_entries(),
        )
        yield Report(record, statistics(record))
