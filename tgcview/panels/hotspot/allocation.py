"""How fast the application allocates, and what that costs it."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events import causes
from tgcview.panels.hotspot.common import pane, policy_of, remedy
from tgcview.panels.hotspot.counted import allocation_history
from tgcview.panels.pane import figures, means_over
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Table, nothing


def build(snapshot: Snapshot) -> Content:
    tally, summary = snapshot.tally, snapshot.summary
    stalls = tally.stalls.by_total()
    if not tally.allocations and not stalls:
        if policy_of(snapshot) == "ZGC" and tally.recent_cycles:
            return nothing(
                "This log does not count allocation.", remedy(snapshot, "4", "gc+heap", "ZGC's tables")
            )
        return nothing("No allocation figures yet.", "They come from the heap's growth between collections.")
    humongous = tally.causes.get(causes.HUMONGOUS, (None,))[0]
    overview: list[Block] = [
        figures(
            ("rate", summary.marked(units.rate(summary.allocation_rate))),
            ("total", summary.marked(units.size(summary.allocated_bytes))),
            ("stalls", units.count(tally.stalls.count or None), "warning"),
            ("stalled", units.millis(tally.stalls.total or None), "warning"),
            ("humongous GCs", units.count(humongous), "warning"),
            ("TLAB waste", units.share(tally.discarded_bytes, tally.allocated_with_tlabs_bytes)),
        )
    ]
    if stalls:
        bars = [Bar(thread, ms, units.millis(ms), "third") for thread, _, ms, _ in stalls[:3]]
        overview.append(Bars("Waited for memory", bars))
    if summary.allocation_rate is None and snapshot.points.estimated_allocation:
        overview.append(Note("The log covers too little of this window for a rate. Zoom in with +."))
    overview.append(allocation_history(snapshot))
    tlabs = [
        (
            snapshot.clock.precise(at),
            units.size(made.total_bytes),
            units.count(made.threads),
            units.count(made.tlab_refills),
            units.count(made.outside_tlab_count),
            units.size(made.discarded_bytes),
        )
        for at, pause in reversed(tally.recent)
        for collection in pause.collections
        if (made := collection.allocation) and made.tlab_refills is not None
    ][:10]
    by_thread = [
        (name, units.count(n), units.millis(ms), units.millis(most)) for name, n, ms, most in stalls[:20]
    ]
    headers = ("Time", "Allocated", "By threads", "Refills", "Outside TLABs", "Wasted")
    detail: list[Block] = [
        Table("Allocation stalls", ("Thread", "Times", "In all", "Worst"), by_thread),
        Table("TLABs before the latest collections", headers, tlabs),
    ]
    if not tlabs and policy_of(snapshot) not in ("ZGC", "Shenandoah"):
        detail.append(Note(remedy(snapshot, "1", "gc+tlab=debug", "TLAB refills and waste")))
    return Content(overview, detail, caption=means_over(snapshot))


PANE = pane(
    "allocation",
    "Allocation",
    "1",
    build,
    "The faster the application allocates, the more often the collector runs. HotSpot does not log allocation, so"
    " this is how much the heap grew between collections; ≈ marks an estimate from a live JVM's counters."
    " Threads cut objects from their own buffers (TLABs), whose"
    " unused ends are waste. Under G1, an object of half a region or more is humongous, and can start a collection"
    " by itself. Under ZGC, a stall is a thread waiting for memory because the collector fell behind.",
)
