"""The VM, its runs, its incidents, and what in the input was not understood."""

from tgcview import units
from tgcview.analysis.readings import MAX_INCIDENTS
from tgcview.analysis.snapshot import RunSummary, Snapshot
from tgcview.panels.pane import Pane, figures
from tgcview.widgets.blocks import Block, Content, Note, Table, Verbatim

_MAX_ROWS = 100

_LONGEST_UPTIME_S = 20 * 365 * 86_400


def build(snapshot: Snapshot) -> Content:
    vm, summary = snapshot.vm, snapshot.summary
    blocks: list[Block] = [Note(snapshot.status.error, "critical")] if snapshot.status.error else []
    blocks += [Note(f"▲ {snapshot.lost.warning}", "warning")] if snapshot.lost else []
    if vm:
        blocks.append(
            figures(
                ("VM", f"{vm.family} {vm.version or ''}".strip()),
                ("pid", str(vm.pid or units.ABSENT)),
                ("started", units.ABSENT if vm.started_s is None else snapshot.clock.stamp(vm.started_s)),
                ("policy", policy(snapshot) or units.ABSENT),
                ("heap limit", units.size(vm.max_heap_bytes)),
                ("initial heap", units.size(vm.initial_heap_bytes)),
                ("from", (summary.start or units.ABSENT).replace("T", " ")),
                ("to", (summary.end or units.ABSENT).replace("T", " ")),
            )
        )
    for notice in snapshot.notices:
        # A file's time has no place on the clock of a log that counts from the VM's start.
        dated = snapshot.clock.kind and notice.time_s > _LONGEST_UPTIME_S
        when = "" if dated else f"{snapshot.clock.time(notice.time_s)} "
        text = f"{'▲' if notice.warning else '●'} {when}{notice.text}"
        blocks.append(Note(text, "warning" if notice.warning else "text"))
    incidents = [
        (f"run {number}  " if len(snapshot.runs) > 1 else "")
        + ("after " if incident.time_s is None and at else "")
        + f"{units.ABSENT if at is None else run.clock.stamp(at)}  {incident.title}"
        + "".join(f"\n    {path}" for path in incident.paths)
        for number, run in enumerate(snapshot.runs, 1)
        for at, incident in run.incidents
    ][-MAX_INCIDENTS:]
    blocks += [Verbatim("Incidents and their dumps", "\n".join(incidents))] if incidents else []
    if len(snapshot.runs) > 1:
        blocks.append(runs_table(snapshot, _MAX_ROWS))
    if snapshot.skipped:
        places = [f"{skipped.file}:{skipped.line}: {skipped.reason}" for skipped in snapshot.skipped]
        blocks.append(
            Verbatim(f"Skipped: {units.plural(snapshot.skipped_lines, 'line')}, such as", "\n".join(places))
        )
    arguments = (
        [Verbatim("Arguments, with secrets masked", "\n".join(vm.arguments[:1000]))]
        if vm and vm.arguments
        else []
    )
    return Content(blocks, arguments)


def policy(snapshot: Snapshot) -> str | None:
    vm = snapshot.vm
    return f"{vm.policy} (concurrent scavenge)" if vm and vm.concurrent_scavenge else snapshot.policy


def runs_table(snapshot: Snapshot, most: int | None = None) -> Table:
    rows = [
        (
            f"{'▶ ' if run.key == snapshot.run else ''}{number}",
            (run.summary.start or units.ABSENT)[:19].replace("T", " "),
            units.span(run.summary.elapsed_ms / 1000 if run.summary.elapsed_ms else None),
            units.count(run.summary.pause_count),
            units.percent(run.summary.gc_overhead_percent),
            units.millis(run.summary.pause_max_ms),
            _description(run),
        )
        for number, run in enumerate(snapshot.runs, 1)
    ]
    title = f"{len(rows):,} runs" + (f", the last {most}" if most and len(rows) > most else "")
    return Table(
        title,
        ("Run", "Start", "Covers", "Pauses", "GC", "Longest", "VM"),
        rows[-(most or len(rows)) :],
        "><>>>><",
    )


def _description(run: RunSummary) -> str:
    words = [f"× {incident.title}" for _, incident in run.failures[:1]]
    return " ".join(words + [word for word in (run.vm.policy, run.vm.workload) if word] if run.vm else words)


PANE = Pane(
    "about",
    "VM and input",
    build,
    "Which VM this is and how it was started, the errors and dumps that it announced, and the lines of the input"
    " that were not understood. A run is one lifetime of one VM.",
    "i",
)
