"""How fast the application allocates, and what that costs it."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events import causes
from tgcview.events.vm import CONCURRENT_POLICIES
from tgcview.panels.hotspot.common import pane, remedy
from tgcview.panels.hotspot.counted import allocation_history
from tgcview.panels.pane import figures, means_over
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Table, nothing


def build(snapshot: Snapshot) -> Content:
    totals, summary, allocation = snapshot.totals, snapshot.summary, snapshot.totals.allocation
    stalls = allocation.stall_ms_by_thread.by_total()
    if not (allocation.known or stalls or summary.allocation_is_estimate):
        if snapshot.policy == "ZGC" and totals.cycles.recent:
            return nothing(
                "This input does not count allocation.", remedy(snapshot, "4", "gc+heap", "ZGC's tables")
            )
        return nothing(
            "No allocation figures yet.",
            "They come from the heap's growth between collections.",
            brief="It fills as collections happen.",
        )
    humongous = totals.pauses.ms_by_cause.of(causes.HUMONGOUS).count or None
    overview: list[Block] = [
        figures(
            ("rate", summary.marked(units.rate(summary.allocation_rate))),
            ("total", summary.marked(units.size(summary.allocated_bytes))),
            ("stalls", units.count(allocation.stalls.count or None), "warning"),
            ("stalled for", units.millis(allocation.stalls.total_ms or None), "warning"),
            ("humongous GCs", units.count(humongous), "warning"),
            (
                "TLAB waste",
                units.share(allocation.discarded_bytes, allocation.discarded_out_of_bytes),
            ),
        )
    ]
    if stalls:
        bars = [Bar(thread, ms, units.millis(ms), "third") for thread, _, ms, _ in stalls[:3]]
        overview.append(Bars("Waited for memory", bars))
    if summary.allocation_rate is None and snapshot.estimated_allocation:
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
        for at, pause in reversed(totals.pauses.recent)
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
    if not tlabs and snapshot.policy not in CONCURRENT_POLICIES:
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
