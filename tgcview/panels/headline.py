"""The top line of figures, and the one thing most worth saying under the charts."""

from tgcview import units
from tgcview.analysis.columns import describe
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.summary import Summary
from tgcview.events.vm import Incident
from tgcview.panels.about import policy
from tgcview.panels.pane import figures
from tgcview.panels.pauses import why
from tgcview.widgets.blocks import Figures, Note, Role


def identity(snapshot: Snapshot) -> list[str]:
    """What is being watched, most important first."""
    status, vm = snapshot.status, snapshot.vm
    name = None if status.kind == "simulated" else status.name.rpartition("/")[2] or status.name
    heap = units.size(vm.max_heap_bytes) if vm and vm.max_heap_bytes else None
    workload = vm.workload if vm and status.kind == "simulated" else None
    return [
        part for part in ("simulated" * snapshot.simulated, name, policy(snapshot), heap, workload) if part
    ]


def key_figures(summary: Summary, span_label: str) -> Figures:
    """IBM's rule of thumb for the share of time paused: under 5% is fine, over 10% is a concern."""
    overhead = summary.gc_overhead_percent
    role: Role = "strong" if overhead is None or overhead < 5 else "warning" if overhead <= 10 else "critical"
    worst = ("max", summary.pause_max_ms) if summary.pause_p99_ms is None else ("p99", summary.pause_p99_ms)
    return figures(
        (span_label, units.span(summary.elapsed_ms / 1000 if summary.elapsed_ms else None)),
        ("GC", units.percent(overhead), role),
        (worst[0], units.millis(worst[1])),
        ("alloc", units.rate(summary.per_second(summary.allocated_bytes))),
    )


def notice(snapshot: Snapshot) -> Note | None:
    """A fact that the source reported, the gravest first."""
    clock, tally = snapshot.clock, snapshot.tally
    if snapshot.status.error:
        return Note(f"× {snapshot.status.error}", "critical")
    if snapshot.limited and not snapshot.runs:
        return Note("▲ Nothing so far lies between --since and --until", "warning")
    if grave := [(at, incident) for at, incident in snapshot.incidents if incident.kind != "dump"]:
        at, first = grave[0]
        when = "" if at is None else f" {_at(first)} {clock.time(at)}"
        if at and snapshot.covered_until and at - snapshot.covered_until > 30:
            when += f" ({units.span(at - snapshot.covered_until)} after the GC log ends)"
        return Note(
            f"× {first.title}{when}{f', and {len(grave) - 1:,} more' if len(grave) > 1 else ''}", "critical"
        )
    for number, run in reversed(list(enumerate(snapshot.runs, 1))):
        for at, first in run.grave[:1]:
            return Note(
                f"× In run {number}: {first.title}{'' if at is None else f' {_at(first)} {run.clock.stamp(at)}'}",
                "critical",
            )
    if excessive := [text for text in tally.warnings if text.startswith("excessive gc")]:
        text = max(excessive, key=lambda text: "fail" in text)
        return Note(f"▲ The VM warned: {text}", "critical")
    if tally.failed_allocations:
        return Note(
            f"▲ {units.plural(tally.failed_allocations, 'allocation')} still failed after a collection",
            "warning",
        )
    # Metronome's quanta are not among the tally's pauses, and nor is the start of a long window.
    if tally.longest and round(max(tally.longest)[0], 3) == snapshot.summary.pause_max_ms:
        duration_ms, _, at, pause = max(tally.longest)
        what = describe(pause)[1]
        what += "" if what == why(pause) else f" ({why(pause)})"
        return Note(
            f"Longest pause {units.millis(duration_ms)} at {clock.time(at)}: {what}",
            "text",
        )
    return None


def _at(incident: Incident) -> str:
    return "after" if incident.time_s is None else "at"
