"""allocation, freeList, freeListSummary, largeAllocation and largeAllocationVerbose."""

from collections.abc import Iterable, Mapping, Sequence

from tgcview.events import trace, trace_heap
from tgcview.formats.tgc.writing import Lines, percent, to_the_second

_LAST = "=" * 45
_FREE_HEADER = "Index  SizeClass    Count FreqAlloc     MBytes (   Pct) Cumulative (   Pct)"


def allocation(
    record: trace.AllocationTrace, time_s: float, caches: Iterable[tuple[int, int]], totals: Mapping[str, int]
) -> Lines:
    """`caches` has each thread's address, and what is left of its TLH."""
    yield f"----- Per Thread Allocation Statistics {to_the_second(time_s)} ----"
    yield (
        f"   JVM thread ID | {'name':>80} | refresh/remaining cache size | obj alloc count/bytes"
        " | TLH fresh count/bytes | TLH discards"
    )
    for each, (address, remaining) in zip(record.threads, caches, strict=True):
        yield (
            f"{address:016X} | {each.name:>80} | {each.refresh_size_bytes:14} {remaining:13}"
            f" | {each.non_tlh_count:8} {each.non_tlh_bytes:12} | {each.tlh_count:8} {each.tlh_bytes:12}"
            f" | {each.discarded_bytes:12}"
        )
    yield "----- Cumulative Allocation Statistics ----"
    for label, value in totals.items():
        yield f"{label + ':':31}{value:12}"


def free_list(record: trace.FreeListTrace, gc_count: int) -> Lines:
    yield f"  *{gc_count}* free     {record.free_entries:5}"
    yield f"  *{gc_count}* deferred {record.deferred_entries:5}"
    yield f"total            {record.free_entries + record.deferred_entries:5}"
    tlhs, tlh_size = record.tlh_count or 0, record.tlh_mean_bytes or 0
    objects, size = record.non_tlh_count or 0, record.non_tlh_mean_bytes or 0
    share = int(percent(tlhs * tlh_size, tlhs * tlh_size + objects * size))
    yield f"<Alloc TLH: count {tlhs}, size {tlh_size}, percent {share}, discard {record.tlh_discarded_bytes} >"
    yield (
        f"<  non-TLH: count {objects}, search {record.non_tlh_searches or 0}, size {size},"
        f" discard {record.non_tlh_discarded_bytes}>"
    )


def free_list_summary(record: trace.FreeListSummaryTrace, addresses: Sequence[int]) -> Lines:
    yield f'\n<free_list_summary reason="Global GC {"End" if record.at_end else "Start"}">'
    for pool, address in zip(record.pools, addresses, strict=True):
        yield (
            f'<memory_pool address="{address:016X}" name="{pool.name}" largest="{pool.largest_bytes}">'
            f" {' '.join(map(str, pool.counts))} </memory_pool>"
        )
    yield "</free_list_summary>"


def large_allocation(record: trace_heap.LargeAllocationTrace, time_s: float) -> Lines:
    end = f'timestamp="{to_the_second(time_s)}" />'
    yield f'<tgcLargeAllocation op="mergeAndAverage" timems="{record.merge_ms:.3f}" {end}'
    if record.estimate_ms is not None:
        yield (
            f'<tgcLargeAllocation op="estimateFragmentation" timems="{record.estimate_ms:.3f}"'
            f' cputimes="{record.estimate_ms:.3f}" remainingFreeMemory="{record.unusable_bytes or 0}"'
            f' initialFreeMemory="{record.free_bytes or 0}" {end}'
        )


def large_allocation_note(record: trace_heap.LargeAllocationNote) -> Lines:
    kind, _, details = record.text.partition(": ")
    if kind == "scavenge":
        yield f'<tgcLargeAllocation op="gc" type="scavenge" details="{details}" />'
    else:
        state, _, status = details.partition(", ")
        yield (
            '<tgcLargeAllocation op="gc" type="concurrent" details="concurrent-halted"'
            f' state="{state}" status="{status}" />'
        )


def large_sizes(
    record: trace_heap.LargeSizesTrace, address: int, classes: Sequence[trace_heap.LargeSize]
) -> Lines:
    """`classes` ranks the size classes, beside the record's exact sizes."""
    kind = "AVERAGE" if record.averaged else "CURRENT"
    if record.space == "nursery":
        yield "======== Large Allocation Statistics ========"
        yield f"Allocate subspace: {address:x} (Generic)"
    else:
        yield f"==== Large Allocation {kind.title()} Statistics ===="
        yield f"Tenure subspace: {address:x} (Generic) - {kind}"
    yield f"---------------- {kind} ----------------"
    columns = "BytesPct" if record.averaged else "     KBytes  Count"
    yield f"Rank |      Size {columns} | SizeClass {columns}"

    def cells(size: trace_heap.LargeSize) -> str:
        if record.averaged:
            return f"{size.size_bytes:9} {size.percent or 0:7.4f}%"
        return f"{size.size_bytes:9} {size.size_bytes * (size.count or 0) >> 10:10}K {size.count or 0:6}"

    for rank, size in enumerate(record.sizes):
        beside = classes[rank] if rank < len(classes) else trace_heap.LargeSize(0)
        yield f"{rank + 1:4} | {cells(size)} | {cells(beside)}"
    yield _LAST


def free_sizes(
    record: trace_heap.FreeSizesTrace, address: int, free_bytes: int, indexes: Mapping[int, int]
) -> Lines:
    """`indexes` gives the number of each size class."""

    def table(sizes: Sequence[trace_heap.FreeSize]) -> Lines:
        yield _FREE_HEADER
        so_far = 0
        for size in sizes:
            so_far += size.total_bytes
            shares = (
                f"{part >> 20:9}M ({percent(part, free_bytes):5.2f}%)" for part in (size.total_bytes, so_far)
            )
            yield f"{indexes[size.size_bytes]:4} {size.size_bytes:11} {size.count:8} {0:9} {' '.join(shares)}"
        yield (
            f"Total Count: {sum(size.count for size in sizes)} ({sum(size.count for size in record.free)})."
            f" Approx total free memory: {so_far >> 20}MB ({free_bytes >> 20}MB)"
        )

    yield "=========== Free Memory Statistics =========="
    yield "=========== Size Class Distribution ========="
    yield f"Tenure subspace: {address:x} (Generic)"
    yield "-" * 37
    yield from table(record.free)
    yield "------------- Fragmented Remainder ------------------------"
    yield from table(record.unusable)
    yield _LAST
