"""freeList and freeListSummary."""

from tgcview.events.trace import FREE_BUCKETS, FreeListSummaryTrace, FreeListTrace, FreePool
from tgcview.formats.tgc.grammar import ENDS, FLUSHED, Line, Openers, Report, expect, rows_until

_FREE = Line("*%d* free %d")
_DEFERRED = Line("*%d* deferred %d")
_TOTAL = Line("total %d")
_TLH = Line("<Alloc TLH: count %d, size %d, percent %d, discard %d >")
_NON_TLH = Line("< non-TLH: count %d, search %d, size %d, discard %d>")

_SUMMARY = Line('<free_list_summary reason="Global GC %w">')
_POOL = Line('<memory_pool address="%q" name="%q" largest="%i"> %*</memory_pool>')
_SUMMARY_END = Line("</free_list_summary>")


def _free_list(_gc_count: int, free: int) -> Report:
    _, deferred = yield from expect(_DEFERRED)
    tlhs = tlh_mean = tlh_discarded = None
    while True:
        came, values = yield _TOTAL, _TLH, _NON_TLH, FLUSHED
        if came is _TLH:
            tlhs, tlh_mean, tlh_discarded = values[0], values[1] if values[0] else None, values[3]
        elif came is _NON_TLH:
            count, discarded = values[0], values[3]
            searches, mean = values[1:3] if count else (None, None)
            return FreeListTrace(
                free, deferred, tlhs, tlh_mean, tlh_discarded, count, mean, searches, discarded
            )
        elif came in ENDS:
            return FreeListTrace(free, deferred, tlhs, tlh_mean, tlh_discarded)


def _summary(moment: str) -> Report:
    rows, _ = yield from rows_until(_POOL, _SUMMARY_END)
    if any(len(counts) != FREE_BUCKETS for *_, counts in rows):
        return None
    pools = (FreePool(name, _largest(largest, counts), tuple(counts)) for _, name, largest, counts in rows)
    return FreeListSummaryTrace(moment == "End", tuple(pools))


def _largest(printed: int, counts: list[int]) -> int:
    """The VM prints only the low 32 bits, signed. Returns the smallest size that agrees with them and the counts."""
    size = printed % 2**32 if printed < 0 else printed
    return size + 2**32 if counts[-1] and size < 2**30 else size


OPENERS: Openers = {_FREE: _free_list, _SUMMARY: _summary}
