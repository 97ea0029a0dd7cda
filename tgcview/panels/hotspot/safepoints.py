"""How long threads take to stop, and what they are stopped for."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.panels.hotspot.common import pane, remedy
from tgcview.panels.pane import figures, stop_history
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Table, nothing


def build(snapshot: Snapshot) -> Content:
    safepoints = snapshot.totals.safepoints
    stopped, stops = safepoints.stopped_ms_by_operation, safepoints.to_stop_ms_by_operation
    if not stopped:
        recorded = snapshot.vm and snapshot.vm.flight_recorded
        return nothing(
            "Safepoints are not read from a flight recording." if recorded else "No safepoint is logged.",
            remedy(snapshot, "6", "safepoint", "the time to stop threads"),
        )
    operations = stopped.by_total()[:20]
    overview: list[Block] = [
        figures(
            ("mean to stop", units.millis(stops.total / stops.count)),
            ("slowest", units.millis(stops.most)),
            ("stopped", units.millis(stopped.total)),
            ("not for GC", units.millis(safepoints.not_for_gc_ms)),
        ),
        Bars("Stopped for", [Bar(name, ms, units.millis(ms), "second") for name, _, ms, _ in operations[:3]]),
        stop_history(snapshot, "Time to stop for GC"),
    ]
    rows = [
        (name, units.count(count), *map(units.millis, (ms, most, stops.of(name).total, stops.of(name).most)))
        for name, count, ms, most in operations
    ]
    headers = ("Operation", "Times", "In all", "Longest", "To stop", "Slowest stop")
    return Content(overview, [Table("Every safepoint", headers, rows)])


PANE = pane(
    "exclusive-access",
    "Safepoints",
    "6",
    build,
    "Before a pause can begin, every running thread has to reach a safepoint. That time comes on top of the pause,"
    " and should be well under a millisecond; a slow one is a thread in a long counted loop or a huge array copy, or"
    " one that is not getting a CPU. -XX:+SafepointTimeout names it. The JVM also stops threads for other things,"
    " such as thread dumps, which are in no GC figure.",
)
