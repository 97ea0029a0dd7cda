"""What the panes of methods and locks share."""

from tgcview.analysis.snapshot import Snapshot
from tgcview.events.commands import Can
from tgcview.widgets.blocks import Content, nothing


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
