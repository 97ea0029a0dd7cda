"""largeAllocation, and the tables that largeAllocationVerbose adds."""

from functools import partial

from tgcview.events.trace_heap import (
    FreeSize,
    FreeSizesTrace,
    LargeAllocationNote,
    LargeAllocationTrace,
    LargeSize,
    LargeSizesTrace,
)
from tgcview.formats.tgc.grammar import ENDS, FLUSHED, MAX_ROWS, TOP_ROWS, Line, Openers, Report

_MERGE = Line('<tgcLargeAllocation op="mergeAndAverage" timems="%f" timestamp="%q" />')
_ESTIMATE = Line(
    '<tgcLargeAllocation op="estimateFragmentation" timems="%f" cputimes="%f" remainingFreeMemory="%d"'
    ' initialFreeMemory="%d" timestamp="%q" />'
)
_ABORTED = Line('<tgcLargeAllocation op="gc" type="scavenge" details="%q" />')
_HALTED = Line('<tgcLargeAllocation op="gc" type="concurrent" details="%q" state="%q" status="%q" />')

_NURSERY = Line("======== Large Allocation Statistics ========")
_CURRENT = Line("==== Large Allocation Current Statistics ====")
_AVERAGE = Line("==== Large Allocation Average Statistics ====")
_FREE = Line("=========== Free Memory Statistics ==========")
_LAST = Line("=" * 45)

# Each table is printed for the whole space and again for each of its pools.
_SPACE = Line("%r subspace: %x (%s", "Tenure|Allocate")
_POOL = Line("%x (%r) pool%s", r"[\w/ ]{1,64}+")
_REMAINDER = Line("------------- Fragmented Remainder ------------------------")
_CURRENT_ROW = Line("%d | %d %dK %d | %d %dK %d")
_AVERAGE_ROW = Line("%d | %d %g% | %d %g%")
_FREE_ROW = Line("%d %d %d %d %dM ( %g%) %dM ( %g%)")
_EXACT_SIZE = Line("%r size %d count %d", "Frequent|VeryLarge")
_LINES = (
    _CURRENT_ROW,
    _AVERAGE_ROW,
    _FREE_ROW,
    _EXACT_SIZE,
    _SPACE,
    _POOL,
    _REMAINDER,
    _LAST,
    Line("%d %d %d %dK"),
    Line("%r", r"-{37,38}|-{16} (?:CURRENT|AVERAGE) -{16}|={11} Size Class Distribution ={9}"),
    Line("%r%s", r"Rank \| ++Size|Index ++SizeClass"),
    Line("Total Count: %d (%d). Approx total free memory: %dMB (%dMB)"),
)


def _merge(merge_ms: float, _time: str) -> Report:
    came, values = yield _ESTIMATE, FLUSHED
    if came is not _ESTIMATE:
        return LargeAllocationTrace(merge_ms)
    estimate_ms, _, unusable, free, _ = values
    # Both are 0 when the VM made no estimate.
    return LargeAllocationTrace(merge_ms, estimate_ms, free or None, unusable if free else None)


def _sizes(space: str, averaged: bool) -> Report:
    sizes: list[LargeSize] = []
    whole_space = False
    while True:
        came, values = yield _LINES
        if came is _SPACE or came is _POOL:
            whole_space = came is _SPACE
        elif came is _LAST:
            return LargeSizesTrace(space, averaged, tuple(sizes))
        elif came in ENDS:
            return None
        elif whole_space and len(sizes) < TOP_ROWS:
            if came is _CURRENT_ROW:
                sizes.append(LargeSize(values[1], count=values[3]))
            elif came is _AVERAGE_ROW:
                sizes.append(LargeSize(values[1], percent=values[2]))


def _free_sizes() -> Report:
    free: list[FreeSize] = []
    unusable: list[FreeSize] = []
    table: list[FreeSize] | None = None
    exact_bytes = 0
    while len(free) + len(unusable) <= MAX_ROWS:
        came, values = yield _LINES
        if came is _SPACE or came is _REMAINDER:
            table, exact_bytes = free if came is _SPACE else unusable, 0
        elif came is _EXACT_SIZE:
            exact_bytes += values[1] * values[2]
        elif came is _FREE_ROW and table is not None:
            _, size, count, exact_count = values[:4]
            table.append(FreeSize(size, count, max(0, count - exact_count) * size + exact_bytes))
            exact_bytes = 0
        elif came is _LAST and table is not None:
            return FreeSizesTrace(tuple(free), tuple(unusable))
        elif came in ENDS:
            break
    return None


OPENERS: Openers = {
    _MERGE: _merge,
    _ABORTED: lambda details: LargeAllocationNote(f"scavenge: {details}"),
    _HALTED: lambda _, state, status: LargeAllocationNote(f"concurrent mark halted: {state}, {status}"),
    _NURSERY: partial(_sizes, "nursery", False),
    _CURRENT: partial(_sizes, "tenure", False),
    _AVERAGE: partial(_sizes, "tenure", True),
    _FREE: _free_sizes,
}
