"""Each pause over time, and what caused them."""

from functools import partial

from tgcview import units
from tgcview.analysis.columns import Kind, describe
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.stop_causes import label
from tgcview.analysis.summary import Summary
from tgcview.events.counters import CounterSample
from tgcview.events.gc import Pause
from tgcview.panels.pane import Pane, figures, way_to_collections
from tgcview.widgets.blocks import Bar, Bars, Block, Chart, Content, Note, Role, Series, Table, nothing

MARKS: dict[Kind, tuple[str, Role]] = {
    Kind.OTHER: ("∘", "muted"),
    Kind.MINOR: ("•", "first"),
    Kind.GLOBAL: ("◆", "second"),
    Kind.COMPACTING: ("▲", "third"),
}
_SHORT = {"scavenge": "scav", "compacting": "compact", "cycle step": "cycle", "partial": "part"}
_TOTALS_ONLY = (
    "The JVM's counters give exact totals but not each pause. Where several fell between two readings, one mark"
    " stands for them all, and its height is a lower bound for the longest. "
)


def build(snapshot: Snapshot) -> Content:
    summary = snapshot.summary
    policy, hotspot = snapshot.policy, snapshot.hotspot
    if summary.pause_count is None and snapshot.runs:
        if hotspot and snapshot.status.traits.attached and snapshot.status.commands.probes:
            return nothing("No pause times: the JVM has no counters or GC log to read.", _logging(snapshot))
        if snapshot.status.traits.attached:
            return nothing("No pause times yet.", way_to_collections(snapshot))
        if snapshot.vm and snapshot.vm.flight_recorded:
            return nothing(
                "This flight recording has no pause times.", "Record with settings=default or profile."
            )
        if policy == "ZGC":
            return nothing(
                "This log has ZGC's cycles, but not their pauses.", "ZGC logs those under -Xlog:gc*."
            )
        if hotspot:
            return nothing("This input has no pause times.", "Give a log from -Xlog:gc*:gc.log with it.")
        return nothing("This input has no pause times.", "Give a log from -Xverbosegclog with it.")
    if not snapshot.window or not summary.pause_count:
        if lifetime := _since_start(snapshot):
            return Content([Note("No pause in the time shown.", "text"), *lifetime[:1]], lifetime[1:])
        return nothing("No pause in this window." if snapshot.zoomed else "No pause yet.")
    labels = {
        Kind.OTHER: {
            "metronome": "longest quantum" if summary.pause_p50_ms is None else "quantum",
            "balanced": "mark",
        }.get(policy or "", "other"),
        Kind.MINOR: "partial" if policy == "balanced" else "scavenge",
        Kind.GLOBAL: "global",
        Kind.COMPACTING: "compacting",
    }
    if hotspot:
        labels |= {Kind.OTHER: "cycle step", Kind.MINOR: "young", Kind.GLOBAL: "full"}
    counted = hotspot and summary.pause_p50_ms is None
    start, end = snapshot.window
    series = [
        Series(
            labels[kind],
            [p for p in snapshot.points.pauses.get(kind, ()) if start <= p[0] <= end],
            role,
            mark,
            short=_SHORT.get(labels[kind], ""),
        )
        for kind, (mark, role) in MARKS.items()
    ]
    overview: list[Block] = [
        Chart(series, start, end, "ms", snapshot.clock.ticks(start, end), decades=_decades(summary)),
        figures(
            ("p50", units.millis(summary.pause_p50_ms)),
            ("p99", units.millis(summary.pause_p99_ms)),
            ("mean", units.millis((summary.pause_total_ms or 0) / summary.pause_count if counted else None)),
            (
                "max",
                units.millis(summary.pause_max_ms) if summary.pause_max_ms is not None else _at_least(series),
            ),
            ("count", units.count(summary.pause_count)),
            _p99_beside_counters(snapshot) if counted else ("p99", units.ABSENT),
        ),
    ]
    lifetime = _since_start(snapshot)
    overview += _main_causes(snapshot)
    if counted:
        overview += lifetime[:1]
    return Content(overview, partial(_detail, snapshot, counted, lifetime[counted:]))


def _detail(snapshot: Snapshot, counted: bool, lifetime: list[Block]) -> list[Block]:
    summary, totals = snapshot.summary, snapshot.totals
    causes = [
        Bar(cause, total, f"{units.millis(total)} in {units.plural(count, 'pause')}")
        for cause, count, total, _ in totals.pauses.ms_by_cause.by_total()[:20]
    ]
    longest = [
        (snapshot.clock.precise(at), units.millis(ms), describe(pause)[1], why(pause))
        for ms, _, at, pause in sorted(totals.pauses.longest, reverse=True)
    ]
    part = f" (the window's last {units.span(snapshot.totals_s)})" if snapshot.totals_are_partial else ""
    among = (
        "" if summary.pause_p50_ms is not None else ", of those logged" if counted else ", apart from quanta"
    )
    return [
        figures(
            ("paused", units.millis(summary.pause_total_ms)),
            ("overhead", units.percent(summary.gc_overhead_percent)),
            *(
                (f"{cycle} cycles", units.count(count))
                for cycle, count in list((summary.collections or {}).items())[:8]
            ),
        ),
        *([Note(_TOTALS_ONLY + _logging(snapshot))] if counted else []),
        *of_logged(snapshot),
        *lifetime,
        Bars(f"Stood still, by cause{part}", _stopped(snapshot)),
        Bars(f"Pause time, by the VM's word for why{part}", causes),
        Table(f"Longest pauses{among}{part}", ("Time", "Pause", "What", "Why"), longest, "<><<"),
        Table(
            f"Warnings from the VM{part}",
            ("Warning", "Times"),
            [(text, units.count(count)) for text, count, _, _ in totals.pauses.warnings.by_total()[:20]],
        ),
    ]


def _stopped(snapshot: Snapshot) -> list[Bar]:
    stopped = snapshot.totals.stopped
    return [
        Bar(
            label(cause, snapshot.policy),
            each.total_ms,
            f"{units.millis(each.total_ms)} {units.share(each.total_ms, stopped.total_ms):>6}",
            "second",
        )
        for cause, each in stopped.ranked()
    ]


def _main_causes(snapshot: Snapshot) -> list[Block]:
    stopped = snapshot.totals.stopped
    shares = [
        f"{label(cause, snapshot.policy)} {units.share(each.total_ms, stopped.total_ms)}"
        for cause, each in stopped.ranked()[:3]
        if each.total_ms >= stopped.total_ms / 20 > 0
    ]
    return [figures(("caused by", " · ".join(shares)))] if shares else []


def _at_least(series: list[Series]) -> str:
    longest = max((point[1] for line in series for point in line.points if point), default=None)
    return units.ABSENT if longest is None else f"≥{units.millis(longest)}"


def _p99_beside_counters(snapshot: Snapshot) -> tuple[str, str, Role]:
    if logged := snapshot.logged_pauses:
        return "logged p99", units.millis(logged.pause_p99_ms), "strong"
    if snapshot.enabled and snapshot.status.traits.attached:
        return "p99", "after a pause", "muted"
    return "p99", "press 1" if snapshot.status.commands.traceable else "needs a log", "muted"


def of_logged(snapshot: Snapshot) -> list[Block]:
    """The percentiles that the summary lacks, as it also covers pauses that were only counted."""
    logged = snapshot.logged_pauses
    if not logged or snapshot.summary.pause_p99_ms is not None:
        return []
    return [
        figures(
            ("since logging began", units.plural(logged.pause_count, "pause")),
            ("p50", units.millis(logged.pause_p50_ms)),
            ("p99", units.millis(logged.pause_p99_ms)),
            ("max", units.millis(logged.pause_max_ms)),
        )
    ]


def _logging(snapshot: Snapshot) -> str:
    if snapshot.enabled is None or not snapshot.status.traits.attached:
        option = "-Xloggc:gc.log" if snapshot.vm and snapshot.vm.before_java_9 else "-Xlog:gc*:gc.log"
        return f"A JVM started with {option} gives each pause."
    if snapshot.enabled:
        return "The JVM logs each pause now."
    return "Any of the keys 1-6 makes the JVM log each pause from then on."


def _since_start(snapshot: Snapshot) -> list[Block]:
    """HotSpot's own totals, as jstat gives them: a line of figures, and a table."""
    for now in snapshot.readings_of(CounterSample)[-1:]:
        total_ms = sum(total.total_ms for total in now.pauses)
        rows = [
            (t.kind, units.count(t.count), units.millis(t.total_ms), units.millis(t.total_ms / t.count))
            for t in now.pauses
            if t.count
        ]
        line = figures(
            (
                "since JVM start",
                f"{units.plural(sum(t.count for t in now.pauses), 'pause')} · {units.millis(total_ms)} ·"
                f" {units.share(total_ms, now.uptime_s * 1000)} of the time",
            ),
        )
        return [
            line,
            Table(
                f"Counted by the JVM since it started, {units.span(now.uptime_s)} ago",
                ("Pauses", "Count", "In all", "Mean"),
                rows,
            ),
        ]
    return []


def _decades(summary: Summary) -> int:
    """On a linear scale, one outlier would flatten every other pause."""
    spread = (summary.pause_max_ms or 0) / summary.pause_p50_ms if summary.pause_p50_ms else 0
    return 4 if spread > 80 else 2 if spread > 6 else 0


def why(pause: Pause) -> str:
    cause = pause.cause or units.ABSENT
    return f"{cause}; percolated: {pause.percolate_reason}" if pause.percolate_reason else cause


PANE = Pane(
    "pauses",
    "Pauses",
    build,
    "Each mark is one time that the application was stopped: its height is the length, and its shape the kind of"
    " collection. Half of the pauses were no longer than p50, and 99 in 100 no longer than p99. Where a few"
    " pauses dwarf the rest, the scale is logarithmic. The time taken to"
    " stop the threads comes on top, and is in pane 6. The shares under the chart say why the application stood"
    " still. Press c to list the pauses and open one.",
)
