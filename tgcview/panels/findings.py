"""The findings in words."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tgcview import units
from tgcview.analysis.caveats import latest_diagnosis, not_seen
from tgcview.analysis.finding import MARKS, Finding, Severity
from tgcview.analysis.heap_culprits import holders_of
from tgcview.analysis.rules.overhead import enough_data
from tgcview.analysis.snapshot import Snapshot
from tgcview.panels import culprits, diagnosis
from tgcview.panels.stacks import fitted
from tgcview.widgets.blocks import Block, Note, Role

ROLES: dict[Severity, Role] = {"info": "text", "warning": "warning", "critical": "critical"}
_SHORT_ADVICE = 80
_ENOUGH_S = 5
"""The rules on threads need about this long."""


def verdict(snapshot: Snapshot) -> str:
    """The worst finding, or why there is none."""
    if snapshot.findings:
        return titled(snapshot, snapshot.findings[0])
    summary, diagnosed = snapshot.overall, latest_diagnosis(snapshot)
    if diagnosed and diagnosed.unanswered:
        return "No findings, but the VM answered no probe, so its threads and locks were not seen"
    dumps = (
        units.plural(snapshot.threads.dumps, "thread dump")
        if snapshot.threads and snapshot.threads.dumps
        else ""
    )
    if diagnosed and dumps:
        seen = f"{units.span(diagnosed.watched_s)} of watching and {dumps}"
        enough = diagnosed.watched_s >= _ENOUGH_S and snapshot.threads and snapshot.threads.dumps > 1
        if any(probe.name == "heap" and not probe.taken for probe in diagnosed.probes):
            seen += ". Without a heap dump, a leak could be missed"
        return f"Nothing wrong found in {seen}" if enough else f"No findings, but little to judge by: {seen}"
    if snapshot.only_heaps:
        return _of_heaps(snapshot)
    if summary.pause_count is None and dumps:
        return f"No findings in {dumps}, but the input has no record of pauses"
    if summary.pause_count is None:
        return "No findings, but the input has no record of pauses"
    count, elapsed_ms, watching = summary.pause_count, summary.elapsed_ms or 0, ""
    # A live JVM's counters go back to its start, but only as totals.
    if snapshot.counters and len(snapshot.runs) == 1:
        count, elapsed_ms, watching = snapshot.watched_pauses, 1000 * snapshot.watched_s, " of watching"
    pauses = f"{units.plural(count, 'pause')} in {units.span(elapsed_ms / 1000)}{watching}"
    if not enough_data(count, elapsed_ms):
        return f"No findings, but little to judge by: {pauses}"
    return f"Nothing wrong found in {pauses}"


def _of_heaps(snapshot: Snapshot) -> str:
    heaps = snapshot.heaps
    whole, latest = [heap for heap in heaps if heap.complete], heaps[-1]
    cut = "" if latest.complete else ", in a dump that was cut short"
    held = f"{units.size(latest.held_bytes)} is held, with no large holder{cut}"
    for holder in holders_of(latest)[:1]:
        share = units.share(holder.bytes, latest.held_bytes)
        held = f"{holder.name} holds the most: {units.size(holder.bytes)}, {share} of the heap{cut}"
    return f"No holder keeps growing in {len(whole)} heap dumps. {held}" if len(whole) > 1 else held


def limits(snapshot: Snapshot) -> list[Note]:
    unseen = [Note(f"Not seen: {'; '.join(gaps)}.")] if (gaps := not_seen(snapshot)) else []
    return [*diagnosis.account(snapshot), *unseen]


def titled(snapshot: Snapshot, finding: Finding) -> str:
    return f"Run {finding.run + 1}: {finding.title}" if len(snapshot.runs) > 1 else finding.title


def marked(snapshot: Snapshot, finding: Finding) -> Note:
    return Note(f"{MARKS[finding.severity]} {titled(snapshot, finding)}", ROLES[finding.severity])


def explanation(snapshot: Snapshot, finding: Finding, width: int) -> list[Block]:
    return [
        Note(finding.evidence, "text"),
        *(fitted(trace, width) for trace in culprits.traces(snapshot, finding)),
        *(Note(f"Also {other}", "text") for other in culprits.others(finding)),
        Note(f"→ {finding.advice}", "strong"),
    ]


def without_repeats(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Findings with one cause have the same advice, which a reader needs only once."""
    first: dict[tuple[int, str], Finding] = {}
    for finding in findings:
        earlier = first.setdefault((finding.run, finding.advice), finding)
        repeats = earlier is not finding and len(finding.advice) > _SHORT_ADVICE
        yield replace(finding, advice=f"The same as for {earlier.id}, above.") if repeats else finding
