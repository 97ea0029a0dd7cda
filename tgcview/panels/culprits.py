"""A finding's culprits: the worst one's stack or path, and the others."""

from tgcview.analysis.culprit import Culprit
from tgcview.analysis.finding import Finding
from tgcview.analysis.snapshot import Snapshot
from tgcview.panels.stacks import shortened
from tgcview.widgets.blocks import Verbatim

SHORT, LONG = 7, 40
"""The lines of a stack on a screen or in text, and in a page that scrolls."""
_MOST_OF_A_CYCLE = 4


def traces(snapshot: Snapshot, finding: Finding, lines: int = SHORT) -> list[Verbatim]:
    if not finding.culprits:
        return []
    worst = finding.culprits[0]
    cycles = snapshot.threads.deadlocks if snapshot.threads and finding.run + 1 == snapshot.run_number else ()
    if worst.kind == "deadlock" and cycles:
        stacks = [(f"Thread “{each.name}”", each.stack, "") for each in cycles[0][:_MOST_OF_A_CYCLE]]
        lines = max(lines // 2 + 1, lines // len(stacks))
    else:
        waiting = "Where they wait" if worst.kind == "lock" else "Their stack"
        stacks = [(waiting if worst.thread is None else f"Thread “{worst.thread}”", worst.stack, worst.site)]
    path = [Verbatim("Path from its root", "\n→ ".join(worst.path))] if worst.path else []
    return [
        *path,
        *(
            Verbatim(title, "\n".join(shortened(stack, lines, site)))
            for title, stack, site in stacks
            if stack
        ),
    ]


def others(finding: Finding) -> list[str]:
    """A line for each of the other culprits."""
    return [f"{_name(culprit)}: {culprit.evidence}".removesuffix(": ") for culprit in finding.culprits[1:]]


def _name(culprit: Culprit) -> str:
    return (
        f"“{culprit.name}”"
        if culprit.kind in ("cpu", "threads") or culprit.thread == culprit.name
        else culprit.name
    )
