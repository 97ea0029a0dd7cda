"""What stays in the heap, and the concurrent cycles that collect it."""

from tgcview import units
from tgcview.analysis import history as slices
from tgcview.analysis.series import Step
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.vm import CONCURRENT_POLICIES
from tgcview.panels.hotspot.common import pane, remedy
from tgcview.panels.pane import figures, free_history
from tgcview.widgets.blocks import Bar, Bars, Block, Columns, Content, Note, Table, nothing


def build(snapshot: Snapshot) -> Content:
    totals = snapshot.totals
    heap = totals.heap.with_generations or totals.heap.latest
    if not heap:
        return nothing("No heap sizes yet.", "They come with each collection.")
    old = None if heap.tenure_total_bytes is None else heap.tenure_used_bytes
    # A live JVM's counters have the bytes, where G1's log has only regions.
    if snapshot.heap_samples and (sample := snapshot.heap_samples[-1][1]).tenure_total_bytes:
        old = sample.tenure_used_bytes
    concurrent = totals.cycles.ms_by_collection.of("concurrent")
    cycles, cycles_ms = concurrent.count or None, concurrent.total
    whole = [c for _, work in totals.cycles.recent for c in work.collections if c.type == "concurrent"]
    live = next((c.after.live_bytes for c in reversed(whole) if c.after), None)
    overview: list[Block] = [
        figures(
            ("heap after GC", units.size(heap.used_bytes)) if old is None else ("used", units.size(old)),
            ("live", units.size(live)),
            ("humongous", units.size(heap.humongous_bytes or None)),
            ("metaspace", units.size(heap.metaspace_bytes or None)),
            ("cycles", units.count(cycles)),
            ("cycle length", units.millis(cycles_ms / cycles if cycles and cycles_ms else None)),
        ),
        _trend(snapshot),
    ]
    why = [
        Bar(cause, count, units.count(count)) for cause, count, _, _ in totals.cycles.causes.by_total()[:20]
    ]
    phases = [
        Bar(phase.name, phase.duration_ms, units.millis(phase.duration_ms), "second")
        for cycle in whole[-1:]
        for phase in cycle.phases
    ]
    rows = [
        (
            snapshot.clock.precise(at),
            c.type.partition(" ")[2] or "whole heap",
            units.millis(c.duration_ms),
            *(units.size(heap.used_bytes if heap else None) for heap in (c.before, c.after)),
            work.kickoff_reason or units.ABSENT,
        )
        for at, work in list(totals.cycles.recent)[:-11:-1]
        for c in work.collections
        if c.after
    ]
    detail: list[Block] = [
        Bars("Why concurrent cycles began", why),
        Bars("Concurrent phases of the latest cycle", phases),
        Table("Recent cycles", ("Ended", "Scope", "Took", "Before", "After", "Why"), rows, "<<>>><"),
    ]
    if old is None and snapshot.policy not in CONCURRENT_POLICIES:
        detail.append(Note(remedy(snapshot, "4", "gc+heap", "each generation")))
    return Content(overview, detail)


def _trend(snapshot: Snapshot) -> Columns:
    """Free space in the old generation where the log has it, and otherwise the heap's use after GC."""
    if not snapshot.window:
        return Columns("", (), "")
    if (heap := snapshot.totals.heap.with_generations) and heap.humongous_bytes is None:
        return free_history(snapshot, heap.tenure_total_bytes or 0)
    steps = [Step(point[0], 0, 0, None, point[1]) if point else None for point in snapshot.points.floor]
    levels = slices.peaks(steps, snapshot.window, lambda step: step.least_free_bytes, level=True)
    known = [level for level in levels if level is not None]
    peak = f"peak {units.size(max(known, default=0))}"
    return Columns("Heap after GC", levels if len(known) > 1 else (), peak, role="second")


PANE = pane(
    "free-list",
    "Old generation",
    "4",
    build,
    "What outlives the young collections stays until a full collection, or under G1 a concurrent cycle and the"
    " mixed collections after it. ZGC and Shenandoah do all their collecting in such cycles. A cycle runs beside the"
    " application, so it is not pause time, but it has to end before the heap fills. Live is what ZGC last marked."
    " Humongous objects take whole regions of G1's. Metaspace holds classes, outside the heap.",
)
