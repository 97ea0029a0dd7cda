"""How the free memory in tenure is broken up."""

import math

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.gc import Heap
from tgcview.events.trace import FreeListSummaryTrace, FreeListTrace, FreePool
from tgcview.panels.hotspot import old as hotspot
from tgcview.panels.pane import Pane, figures, free_history, history, remedy
from tgcview.widgets.blocks import Bar, Bars, Block, Columns, Content, Note, Table, nothing

_OPTIONS = ("freeList", "freeListSummary")


def build(snapshot: Snapshot) -> Content:
    totals = snapshot.totals
    heap, lists = totals.heap.latest, totals.traces.of(FreeListTrace)
    summaries = totals.traces.of(FreeListSummaryTrace)
    at, swept = totals.heap.swept or (None, None)
    free = _latest_free(snapshot)
    if not (heap or lists or summaries or free is not None):
        return nothing("No free-memory figures yet.", remedy(snapshot, *_OPTIONS))
    pools = summaries[-1].pools if summaries else ()
    tenure = [pool for pool in pools if "Survivor" not in pool.name] or list(pools)
    when = "the last global" if at is None else f"the global at {snapshot.clock.time(at)}"
    dark_matter = ("dark matter", units.size(swept.dark_matter_bytes if swept else None))
    now = [
        ("free now", units.size(heap.old_free_bytes if heap else free)),
        ("entries now", units.count(lists[-1].free_entries if lists else None)),
    ]
    areas = Bars("", _areas(heap) if heap else [])
    rows = [(pool.name, units.count(sum(pool.counts)), units.size(pool.largest_bytes)) for pool in pools]
    too_small = figures(
        (
            "free but too small for the usual requests",
            units.size(swept.macro_fragmented_bytes if swept else None),
        )
    )
    if not tenure:
        detail: list[Block] = [too_small, Note(remedy(snapshot, "freeListSummary", gives="entries by size"))]
        caption = (
            f"dark matter as of {snapshot.clock.time(at)}"
            if at is not None and dark_matter[1] != units.ABSENT
            else ""
        )
        return Content([figures(*now, dark_matter), areas, _trend(snapshot, lists)], detail, caption=caption)
    # The list is walked only in a global collection, so these four figures all date from the last one.
    then = figures(
        ("free", units.size(swept.old_free_bytes if swept else None)),
        ("entries", units.count(sum(sum(pool.counts) for pool in tenure))),
        ("largest", units.size(max(pool.largest_bytes for pool in tenure))),
        dark_matter,
    )
    table = Table(f"Pools after {when}", ("Pool", "Entries", "Largest"), rows)
    return Content(
        [then, _histogram(tenure)],
        lambda: [table, too_small, figures(*now), areas, _trend(snapshot, lists)],
        caption=f"after {when}",
    )


def _latest_free(snapshot: Snapshot) -> float | None:
    end = snapshot.window[1] if snapshot.window else -math.inf
    frees = (step.least_free_bytes for step in reversed(snapshot.points.steps) if step and step.at <= end)
    return next((free for free in frees if free is not None), None)


def _trend(snapshot: Snapshot, lists: list[FreeListTrace]) -> Columns:
    heap = snapshot.totals.heap.latest
    free = free_history(snapshot, (heap.tenure_total_bytes or heap.total_bytes) if heap else 0)
    entries = [record.free_entries for record in lists]
    return free if free.values else history(f"Entries, last {len(lists)}", entries, units.count)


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
    most = max(counts, default=0)
    return Columns(
        "Entries by size", counts, f"tallest: {most:,} {'entry' if most == 1 else 'entries'}", labels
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
    hotspot.PANE,
)
