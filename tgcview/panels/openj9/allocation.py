"""How fast the application allocates, and which threads do it."""

from functools import partial

from tgcview import units
from tgcview.analysis import history as slices
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.trace import AllocationTrace
from tgcview.panels.hotspot import allocation as hotspot
from tgcview.panels.pane import Pane, figures, history, means_over, remedy
from tgcview.panels.profile import with_top_sites
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Table, nothing


def build(snapshot: Snapshot) -> Content:
    allocation, traces = snapshot.totals.allocation, snapshot.totals.traces
    records = traces.of(AllocationTrace)
    if allocation.known:
        total, tlh, discarded = allocation.total_bytes, allocation.tlh_bytes, allocation.discarded_bytes
    elif records:
        total, discarded = traces.allocated_bytes, traces.discarded_bytes
        tlh = total - traces.non_tlh_bytes
    elif snapshot.summary.pause_count:
        return nothing("This log does not count allocation.", remedy(snapshot, "allocation"))
    else:
        return nothing(
            "No allocation figures yet.",
            "They come with each collection, from verbose GC or -Xtgc:allocation.",
            brief="It fills from verbose GC, at each collection.",
        )
    title, threads, whole = ("Top threads", traces.bytes_by_thread, traces.allocated_bytes)
    if not threads:
        title, threads, whole = ("Largest consumers", allocation.bytes_by_top_thread, total)
    bars = [
        Bar(name, amount, units.share(amount, whole))
        for name, _, amount, _ in threads.by_total()[:12]
        if amount
    ]
    if allocation.known and snapshot.window:
        rates = slices.rates(snapshot.points.steps, snapshot.window, lambda step: step.allocated_bytes)
        trend = history("Rate over time", rates, units.rate)
    else:
        trend = history(f"Last {len(records)} collections", [r.total_bytes for r in records], units.size)
    overview: list[Block] = [
        figures(
            ("rate", units.rate(snapshot.per_second(total))),
            ("in TLHs", units.share(tlh, total)),
            ("total", units.size(total)),
            ("wasted", units.share(discarded, total)),
        ),
        Bars(title, bars),
        trend,
    ]
    content = partial(Content, overview, caption=means_over(snapshot))
    if not records:
        note = "Verbose GC names only each collection's largest consumer, so these shares are lower bounds. "
        return content([Note(note + remedy(snapshot, "allocation", gives="every thread"))])
    rows = [
        (
            t.name,
            units.size(t.total_bytes),
            units.count(t.tlh_count),
            units.size(t.refresh_size_bytes),
            units.size(t.non_tlh_bytes),
            units.size(t.discarded_bytes),
        )
        for t in sorted(records[-1].threads, key=lambda thread: -thread.total_bytes)[:30]
    ]
    headers = ("Thread", "Allocated", "TLHs", "Next TLH", "Outside TLHs", "Wasted")
    return content([Table("Before the latest collection", headers, rows)])


PANE = Pane(
    "allocation",
    "Allocation",
    build,
    "The faster the application allocates, the more often the collector runs. Most objects are cut from a"
    " thread-local heap (TLH), which needs no lock; a low share in TLHs means many large arrays. Wasted is the ends"
    " of TLHs that were thrown away. Start with the threads at the top of the list.",
    "1",
    ("allocation",),
    hotspot.PANE,
    extend=with_top_sites,
)
