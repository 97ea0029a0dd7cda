"""The top line of figures, and the notice under the charts."""

from tgcview import units
from tgcview.analysis.columns import describe
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.summary import Summary
from tgcview.panels.about import policy
from tgcview.panels.findings import marked
from tgcview.panels.pane import figures
from tgcview.panels.pauses import why
from tgcview.widgets.blocks import Figures, Note, Role


def identity(snapshot: Snapshot) -> list[str]:
    """What is being watched, most important first."""
    status, vm = snapshot.status, snapshot.vm
    name = None if status.traits.modelled else status.name.rpartition("/")[2] or status.name
    heap = units.size(vm.max_heap_bytes) if vm and vm.max_heap_bytes else None
    workload = vm.workload if vm and status.traits.modelled else None
    return [
        part for part in ("simulated" * snapshot.simulated, name, policy(snapshot), heap, workload) if part
    ]


def key_figures(summary: Summary, span_label: str) -> Figures:
    worst = ("max", summary.pause_max_ms) if summary.pause_p99_ms is None else ("p99", summary.pause_p99_ms)
    span = units.span(summary.elapsed_ms / 1000 if summary.elapsed_ms else None)
    return _figures(summary, (span_label, span), (worst[0], units.millis(worst[1])))


def header_figures(snapshot: Snapshot) -> Figures:
    """The present while the VM runs. Its labels are not the panes', whose figures are of the whole window."""
    present = snapshot.present
    if snapshot.zoomed or not snapshot.status.is_live:
        label = "window" if snapshot.zoomed else "up" if snapshot.status.traits.modelled else "covers"
        return key_figures(snapshot.summary, label)
    if not (present and present.elapsed_ms):
        return figures()
    span = f"{max(1, round(present.elapsed_ms / 1000))}s"
    return _figures(present, ("last", span), ("worst", units.millis(present.pause_max_ms)))


def _figures(summary: Summary, span: tuple[str, str], pause: tuple[str, str]) -> Figures:
    """IBM's rule of thumb for the share of time paused: under 5% is fine, over 10% is a concern."""
    overhead = summary.gc_overhead_percent
    role: Role = "strong" if overhead is None or overhead < 5 else "warning" if overhead <= 10 else "critical"
    allocation = summary.marked(units.rate(summary.allocation_rate))
    return figures(span, ("GC", units.percent(overhead), role), pause, ("alloc", allocation))


def notice(snapshot: Snapshot) -> Note | None:
    """An error or a crash, else the worst finding, else the longest pause."""
    clock, longest = snapshot.clock, snapshot.totals.pauses.longest
    if snapshot.status.error:
        return Note(f"× {snapshot.status.error}", "critical")
    if snapshot.limited and not snapshot.runs:
        return Note("▲ Nothing so far lies between --since and --until", "warning")
    for number, run in reversed(list(enumerate(snapshot.runs, 1))):
        for at, crash in (found for found in run.incidents if found[1].kind == "crash"):
            when = "" if at is None else f" {'after' if crash.time_s is None else 'at'} {run.clock.time(at)}"
            return Note(f"× {f'Run {number}: ' * (len(snapshot.runs) > 1)}{crash.title}{when}", "critical")
    if snapshot.findings:
        return marked(snapshot, snapshot.findings[0])
    # The longest in the totals may not be the longest of all: they lack quanta and the start of a long window.
    if longest and round(max(longest)[0], 3) == snapshot.summary.pause_max_ms:
        duration_ms, _, at, pause = max(longest)
        what = describe(pause)[1]
        what += "" if what == why(pause) else f" ({why(pause)})"
        return Note(f"Longest pause {units.millis(duration_ms)} at {clock.time(at)}: {what}", "text")
    return None
