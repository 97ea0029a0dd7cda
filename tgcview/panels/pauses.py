"""Each pause over time, and what caused them."""

from tgcview import units
from tgcview.analysis.columns import Kind, describe
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.summary import Summary
from tgcview.events.gc import Pause
from tgcview.panels.pane import Pane, figures
from tgcview.widgets.blocks import Bar, Bars, Block, Chart, Content, Role, Series, Table, nothing

MARKS: dict[Kind, tuple[str, Role]] = {
    Kind.OTHER: ("∘", "muted"),
    Kind.MINOR: ("•", "first"),
    Kind.GLOBAL: ("◆", "second"),
    Kind.COMPACTING: ("▲", "third"),
}


def build(snapshot: Snapshot) -> Content:
    summary, tally = snapshot.summary, snapshot.tally
    if summary.pause_count is None and snapshot.runs:
        return nothing(
            "This input has no pause times.", "Start the JVM with -Xverbosegclog:gc.xml and give that log."
        )
    if not snapshot.window or not summary.pause_count:
        return nothing("No pause in this window." if snapshot.zoomed else "No pause yet.")
    policy = snapshot.vm.policy if snapshot.vm else None
    labels = {
        Kind.OTHER: {
            "metronome": "longest quantum" if summary.pause_p50_ms is None else "quantum",
            "balanced": "mark",
        }.get(policy or "", "other"),
        Kind.MINOR: "partial" if policy == "balanced" else "scavenge",
        Kind.GLOBAL: "global",
        Kind.COMPACTING: "compacting",
    }
    start, end = snapshot.window
    series = [
        Series(
            labels[kind],
            [p for p in snapshot.points.pauses.get(kind, ()) if start <= p[0] <= end],
            role,
            mark,
        )
        for kind, (mark, role) in MARKS.items()
    ]
    overview: list[Block] = [
        Chart(series, start, end, "ms", snapshot.clock.ticks(start, end), decades=_decades(summary)),
        figures(
            ("p50", units.millis(summary.pause_p50_ms)),
            ("p99", units.millis(summary.pause_p99_ms)),
            ("max", units.millis(summary.pause_max_ms)),
            ("count", units.count(summary.pause_count)),
        ),
    ]
    causes = [
        Bar(cause, total, f"{units.millis(total)} in {units.plural(count, 'pause')}")
        for cause, count, total, _ in tally.causes.by_total()[:20]
    ]
    longest = [
        (snapshot.clock.precise(at), units.millis(ms), describe(pause)[1], why(pause))
        for ms, _, at, pause in sorted(tally.longest, reverse=True)
    ]
    part = f" (the window's last {units.span(snapshot.tally_s)})" if snapshot.tally_is_partial else ""
    detail: list[Block] = [
        figures(
            ("paused", units.millis(summary.pause_total_ms)),
            ("overhead", units.percent(summary.gc_overhead_percent)),
            *(
                (f"{cycle} cycles", units.count(count))
                for cycle, count in list((summary.collections or {}).items())[:8]
            ),
        ),
        Bars(f"Pause time by cause{part}", causes),
        Table(
            f"Longest pauses{', apart from quanta' if summary.pause_p50_ms is None else ''}{part}",
            ("Time", "Pause", "What", "Why"),
            longest,
            "<><<",
        ),
        Table(
            f"Warnings from the VM{part}",
            ("Warning", "Times"),
            [(text, units.count(count)) for text, count, _, _ in tally.warnings.by_total()[:20]],
        ),
    ]
    return Content(overview, detail)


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
    "Each mark is one time that the application stood still: its height is the length, and its shape the kind of"
    " collection. Half of the pauses were no longer than p50, and 99 in 100 no longer than p99. Where a few"
    " pauses dwarf the rest, the scale is logarithmic. The time taken to"
    " stop the threads comes on top, and is in pane 6. Press c to list the pauses and open one.",
)
