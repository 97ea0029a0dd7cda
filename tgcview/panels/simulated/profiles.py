"""What the panes of methods, locks and agents share."""

from collections.abc import Sequence
from typing import TypeVar

from tgcview.analysis.snapshot import Snapshot
from tgcview.events.base import Reading
from tgcview.events.commands import Can
from tgcview.widgets.blocks import Content, nothing

R = TypeVar("R", bound=Reading)
_RECENT_READINGS = 10


def unavailable(snapshot: Snapshot, what: str, tool: str) -> Content:
    status = snapshot.status
    if Can.PROFILE in status.commands.can:
        if status.state == "running":
            return nothing(f"No {what} yet.", "They come within a second.")
        return nothing(f"The VM ended before it gave any {what}.")
    return nothing(
        f"{status.traits.noun} gives no {what}.",
        f"The simulated VM gives them: tgcview sim. For a real JVM, use {tool}.",
    )


def earlier(snapshot: Snapshot, readings: Sequence[R]) -> R | None:
    """A reading from a few seconds ago, to compare with the latest while the VM runs."""
    recent = readings[1:][-_RECENT_READINGS - 1 :]
    if snapshot.status.state == "running" and recent and recent[0].time_s < recent[-1].time_s:
        return recent[0]
    return None
