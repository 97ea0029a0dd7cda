"""How the free memory in tenure is broken up."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.gc import Heap
from tgcview.events.trace import FreeListSummaryTrace, FreeListTrace, FreePool
from tgcview.panels.pane import Pane, figures, history, remedy
from tgcview.widgets.blocks import Bar, Bars, Block, Columns, Content, Note, Table, nothing

_OPTIONS = ("freeList", "freeListSummary")


def build(snapshot: Snapshot) -> Content:
    tally = snapshot.tally
    heap, lists = tally.heap, tally.records("freeList", FreeListTrace)
    summaries = tally.records("freeListSummary", FreeListSummaryTrace)
    if not (heap or lists or summaries):
        return nothing("No free-memory figures yet.", remedy(snapshot, *_OPTIONS))
    pools = summaries[-1].pools if summaries else ()
    tenure = [pool for pool in pools if "Survivor" not in pool.name] or pools
    swept = tally.swept_heap[1] if tally.swept_heap else None
    overview: list[Block] = [
        figures(
            ("free", units.size(_free(heap) if heap else None)),
            ("dark matter", units.size(swept.dark_matter_bytes if swept else None)),
            ("entries", units.count(lists[-1].free_entries if lists else None)),
        )
    ]
    areas = Bars("", _areas(heap) if heap else [])
    frees = [_free(c.after) for _, pause in tally.recent for c in pause.collections if c.after][-120:]
    trend = (
        history("Free", frees, units.size, top=max(*frees, heap.tenure_total_bytes or heap.total_bytes))
        if frees and heap
        else history("Entries", [r.free_entries for r in lists], units.count)
    )
    rows = [(pool.name, units.count(sum(pool.counts)), units.size(pool.largest_bytes)) for pool in pools]
    detail: list[Block] = [
        figures(
            ("measured at", snapshot.clock.time(tally.swept_heap[0]) if tally.swept_heap else units.ABSENT),
            (
                "free but too small for the usual requests",
                units.size(swept.macro_fragmented_bytes if swept else None),
            ),
        ),
        Table("Pools at the latest global collection", ("Pool", "Entries", "Largest"), rows),
    ]
    if tenure:
        return Content([*overview, _histogram(list(tenure))], [areas, trend, *detail])
    return Content(
        [*overview, areas, trend],
        [*detail, Note(remedy(snapshot, "freeListSummary", gives="entries by size"))],
    )


def _free(heap: Heap) -> int:
    return heap.free_bytes if heap.tenure_free_bytes is None else heap.tenure_free_bytes


def _areas(heap: Heap) -> list[Bar]:
    if heap.tenure_total_bytes is None or heap.tenure_free_bytes is None or not heap.loa_total_bytes:
        return []
    loa_free = heap.loa_free_bytes or 0
    areas = (
        ("small objects", heap.tenure_free_bytes - loa_free, heap.tenure_total_bytes - heap.loa_total_bytes),
        ("large objects", loa_free, heap.loa_total_bytes),
    )
    return [
        Bar(name, free, f"{units.share(free, total)} free", "first", total)
        for name, free, total in areas
        if total > 0
    ]


def _histogram(pools: list[FreePool]) -> Columns:
    counts = [sum(column) for column in zip(*(pool.counts for pool in pools), strict=False)]
    used = max((n + 1 for n, count in enumerate(counts) if count), default=0)
    counts = counts[: max(12, used)]
    labels = [
        "<1K" if not n else f"{2 ** ((n - 1) % 10)}{'KMGTPEZ'[min(6, (n - 1) // 10)]}"
        for n in range(len(counts))
    ]
    return Columns(
        "Gaps at last global",
        counts,
        f"largest {units.size(max(pool.largest_bytes for pool in pools))}",
        labels,
    )


PANE = Pane(
    "free-list",
    "Free list",
    build,
    "A sweep leaves tenure's free memory as a list of gaps. An object needs one gap that is large enough, so with a"
    " small largest entry a big array forces a collection however much is free in all. Dark matter is gaps under"
    " 768 bytes, which cannot be used until a compaction. Sizes and dark matter are those of the latest global"
    " collection.",
    "4",
    _OPTIONS,
)
