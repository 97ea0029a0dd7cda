"""What the simulated VM's agents have printed."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.profile import AgentOutput
from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Content, Verbatim, nothing


def build(snapshot: Snapshot) -> Content:
    readings = snapshot.readings_of(AgentOutput)
    if not readings:
        return nothing(
            "No agent has printed anything.", "The simulated VM loads one: tgcview sim -- -agentlib:MODULE"
        )
    lines, total = readings[-1].lines, readings[-1].total_lines
    caption = (
        f"the last {len(lines)} of {total:,} lines" if total > len(lines) else units.plural(total, "line")
    )
    return Content([Verbatim("", "\n".join(lines))], caption=caption)


PANE = Pane(
    "agent-output",
    "Agent output",
    build,
    "What agents loaded with -agentlib: print, and the traceback of one that raised and was unloaded.",
    "O",
)
