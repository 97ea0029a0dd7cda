"""How long threads take to stop, and which is last."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.trace import ExclusiveAccessTrace
from tgcview.panels.hotspot import safepoints as hotspot
from tgcview.panels.pane import Pane, figures, history, remedy, stop_history
from tgcview.widgets.blocks import Bar, Bars, Content, Table, nothing


def build(snapshot: Snapshot) -> Content:
    totals, safepoints = snapshot.totals, snapshot.totals.safepoints
    stops = [pause.safepoint for _, pause in totals.pauses.recent if pause.safepoint]
    if safepoints.count:
        count, total, most = safepoints.count, safepoints.to_stop_ms, safepoints.max_to_stop_ms
        times = [stop.time_to_stop_ms for stop in stops]
    elif traced := totals.traces.stops:
        count, total, most = traced.count, traced.total_ms, traced.most_ms
        times = [record.total_ms for record in totals.traces.of(ExclusiveAccessTrace)]
    else:
        return nothing("No threads stopped yet.", remedy(snapshot, "exclusiveaccess"))
    trend = history(f"Last {len(times)} stops", times, units.millis, "second")
    if safepoints.count and snapshot.window:
        trend = stop_history(snapshot, "Over time")
    responders = safepoints.ms_by_last_thread.by_total()[:20]
    rows = [
        (name, units.count(n), units.millis(ms), units.millis(ms / n), units.millis(worst))
        for name, n, ms, worst in responders
    ]
    return Content(
        [
            figures(
                ("mean wait", units.millis(total / count)),
                ("longest", units.millis(most)),
                ("in all", units.millis(total)),
                ("latest", units.millis(times[-1] if times else None)),
            ),
            Bars(
                "Waits by slowest thread",
                [Bar(name, ms, units.millis(ms), "second") for name, _, ms, _ in responders[:12]],
            ),
            trend,
        ],
        [Table("The last thread to respond", ("Thread", "Times", "In all", "Mean", "Worst"), rows)],
    )


PANE = Pane(
    "exclusive-access",
    "Exclusive access",
    build,
    "Before a pause can begin, every running thread has to reach a safe point. Those that stop first wait for the"
    " last, so this time is added to each pause. It should be well under a millisecond."
    " A thread that is last again and again is in a long loop or a native call, or is not getting a CPU.",
    "6",
    ("exclusiveaccess",),
    hotspot.PANE,
)
