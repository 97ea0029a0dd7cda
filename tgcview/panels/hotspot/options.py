"""HotSpot's logging behind each of the six panes."""

from typing import NamedTuple


class LogOption(NamedTuple):
    selection: str
    """As -Xlog spells it."""
    summary: str
    cost: str


LOG_OPTIONS = {
    "1": LogOption("gc+tlab=debug", "Allocation and TLAB use", "a line for each collection"),
    "2": LogOption("gc+age=trace", "Survivors by age", "a line for each age"),
    "3": LogOption("gc+phases=info", "The phases of each collection", "a line for each phase"),
    "4": LogOption("gc+heap=info", "The spaces at each collection", "a line for each space"),
    "5": LogOption("gc+heap+numa=debug", "G1's regions by node, with -XX:+UseNUMA", "a line for each space"),
    "6": LogOption("safepoint=info", "Each safepoint and its time to stop", "a line for each safepoint"),
}
"""By the pane's key."""
