"""A finding's culprits: the worst one's stack or path, and the others."""

from collections.abc import Sequence
from itertools import groupby

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.finding import Finding
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.frames import GAP, is_own, site_of
from tgcview.widgets.blocks import Verbatim

SHORT, LONG = 7, 40
"""The lines of a stack on a screen or in text, and in a page that scrolls."""
SITE_MARK = "▶"
_MOST_OF_A_CYCLE = 4
_KEPT_ABOVE = 2
"""Of the JDK's frames above the application's, the innermost ones say what the thread is doing."""


def traces(snapshot: Snapshot, finding: Finding, lines: int = SHORT) -> list[Verbatim]:
    if not finding.culprits:
        return []
    worst = finding.culprits[0]
    cycles = snapshot.threads.deadlocks if snapshot.threads and finding.run + 1 == snapshot.run_number else ()
    if worst.kind == "deadlock" and cycles:
        stacks = [(f"Thread “{each.name}”", each.stack) for each in cycles[0][:_MOST_OF_A_CYCLE]]
        lines = max(lines // 2 + 1, lines // len(stacks))
    else:
        waiting = "Where they wait" if worst.kind == "lock" else "Their stack"
        stacks = [(waiting if worst.thread is None else f"Thread “{worst.thread}”", worst.stack)]
    path = [Verbatim("Path from its root", "\n→ ".join(worst.path))] if worst.path else []
    return [*path, *(Verbatim(title, "\n".join(shortened(stack, lines))) for title, stack in stacks if stack)]


def others(finding: Finding) -> list[str]:
    """A line for each of the other culprits."""
    return [f"{_name(culprit)}: {culprit.evidence}".removesuffix(": ") for culprit in finding.culprits[1:]]


def fitted(trace: Verbatim, width: int) -> Verbatim:
    """A frame that is too wide loses the start of its package, and keeps its method and line."""
    lines = (
        f"{line[:2]}…{line[3 - width :]}" if len(line) > width > 3 else line
        for line in trace.text.split("\n")
    )
    return Verbatim(trace.title, "\n".join(lines))


def shortened(stack: Sequence[str], most: int) -> list[str]:
    """At most so many lines, which always include the application's innermost frame. That one is marked."""
    site = stack.index(site_of(stack))
    above, below = _folded(stack[:site]), _folded(stack[site + 1 :])
    if len(above) + 1 + len(below) > most:
        above = _cut(above, min(_KEPT_ABOVE + 1, most - 2), "more in the JDK")
    below = _cut(below, max(1, most - len(above) - 1), "more")
    mark = SITE_MARK if is_own(stack[site]) else " "
    return [*(f"  {line}" for line, _ in above), f"{mark} {stack[site]}", *(f"  {line}" for line, _ in below)]


def _folded(frames: Sequence[str]) -> list[tuple[str, int]]:
    """Each line with the frames that it stands for. A lambda's generated class says nothing."""
    counted = ((frame, len(list(same))) for frame, same in groupby(frames) if "$$Lambda" not in frame)
    return [(frame if count == 1 else f"{frame} × {count}", count) for frame, count in counted]


def _cut(lines: list[tuple[str, int]], most: int, what: str) -> list[tuple[str, int]]:
    if len(lines) <= most:
        return lines
    rest = lines[most - 1 :]
    count = sum(frames for line, frames in rest if line != GAP)
    over = "over " * any(line == GAP for line, _ in rest)
    return [*lines[: most - 1], (f"… {over}{units.count(count)} {what}", count)]


def _name(culprit: Culprit) -> str:
    return (
        f"“{culprit.name}”"
        if culprit.kind in ("cpu", "threads") or culprit.thread == culprit.name
        else culprit.name
    )
