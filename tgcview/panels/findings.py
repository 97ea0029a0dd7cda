"""The findings in words."""

from tgcview import units
from tgcview.analysis.finding import MARKS, Finding, Severity
from tgcview.analysis.rules.overhead import enough_data
from tgcview.analysis.snapshot import Snapshot
from tgcview.widgets.blocks import Block, Note, Role

ROLES: dict[Severity, Role] = {"info": "text", "warning": "warning", "critical": "critical"}


def verdict(snapshot: Snapshot) -> str:
    """The worst finding, or why there is none."""
    if snapshot.findings:
        return titled(snapshot, snapshot.findings[0])
    summary = snapshot.overall
    if summary.pause_count is None:
        return "No findings, but the input has no record of pauses"
    pauses = f"{units.plural(summary.pause_count, 'pause')} in {units.span((summary.elapsed_ms or 0) / 1000)}"
    if not enough_data(summary.pause_count, summary.elapsed_ms):
        return f"No findings, but little to judge by: {pauses}"
    return f"Nothing wrong found in {pauses}"


def titled(snapshot: Snapshot, finding: Finding) -> str:
    return f"Run {finding.run + 1}: {finding.title}" if len(snapshot.runs) > 1 else finding.title


def marked(snapshot: Snapshot, finding: Finding) -> Note:
    return Note(f"{MARKS[finding.severity]} {titled(snapshot, finding)}", ROLES[finding.severity])


def explanation(finding: Finding) -> list[Block]:
    return [Note(finding.evidence, "text"), Note(f"→ {finding.advice}", "strong")]
