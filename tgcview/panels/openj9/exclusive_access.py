"""How long threads take to stop, and which is last."""

from tgcview import units
from tgcview.analysis import history as slices
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.trace import ExclusiveAccessTrace
from tgcview.panels.hotspot import safepoints as hotspot
from tgcview.panels.pane import Pane, figures, history, remedy
from tgcview.widgets.blocks import Bar, Bars, Content, Table, nothing


def build(snapshot: Snapshot) -> Content:
    tally = snapshot.tally
    stops = [pause.safepoint for _, pause in tally.recent if pause.safepoint]
    if tally.stop_count:
        count, total, most = tally.stop_count, tally.stop_total_ms, tally.stop_max_ms
        times = [stop.time_to_stop_ms for stop in stops]
    elif tally.traced_stops:
        count, total, most = tally.traced_stops["all"]
        times = [record.total_ms for record in tally.records("exclusiveaccess", ExclusiveAccessTrace)]
    else:
        return nothing("No threads stopped yet.", remedy(snapshot, "exclusiveaccess"))
    trend = history(f"Last {len(times)} stops", times, units.millis, "second")
    if tally.stop_count and snapshot.window:
        worst = slices.peaks(snapshot.points.steps, snapshot.window, lambda step: step.longest_stop_ms)
        trend = history("Over time", worst, units.millis, "second")
    responders = tally.last_responders.by_total()[:20]
    rows = [
        (name, units.count(n), units.millis(ms), units.millis(ms / n), units.millis(worst))
        for name, n, ms, worst in responders
    ]
    return Content(
        [
            figures(
                ("mean", units.millis(total / count)),
                ("max", units.millis(most)),
                ("total", units.millis(total)),
                ("latest", units.millis(times[-1] if times else None)),
            ),
            Bars(
                "Slowest to stop, in all",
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
    " last, so this time is added to the pause that the application feels. It should be well under a millisecond."
    " A thread that is last again and again is in a long loop or a native call, or is not getting a CPU.",
    "6",
    ("exclusiveaccess",),
    hotspot.PANE,
)
