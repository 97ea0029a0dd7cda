"""The table of panes. The overview, the keys, the help and the reports are made from it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal

from tgcview.analysis.clock import Clock
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.totals import Totals
from tgcview.events.base import TraceRecord
from tgcview.events.options import OPTIONS
from tgcview.panels import about, cpu, explorer, heap, memory, pauses, profile
from tgcview.panels.explorer import dominators, holders
from tgcview.panels.openj9 import allocation, compaction, exclusive_access, free_list, numa, scavenger
from tgcview.panels.pane import Pane, flag, remedy
from tgcview.panels.simulated import agent_output
from tgcview.panels.threads import locks, top
from tgcview.widgets.blocks import Block, Content, Note, nothing

Place = Literal["charts", "traces", "process", "by key", "explorer", "profile"]
"""The first three are the overview's rows. The last two have screens of their own."""

PANES: dict[Pane, Place] = {
    heap.PANE: "charts",
    pauses.PANE: "charts",
    allocation.PANE: "traces",
    scavenger.PANE: "traces",
    compaction.PANE: "traces",
    free_list.PANE: "traces",
    numa.PANE: "traces",
    exclusive_access.PANE: "traces",
    cpu.PANE: "process",
    top.PANE: "process",
    memory.PANE: "process",
    holders.PANE: "explorer",
    dominators.PANE: "explorer",
    explorer.PANE: "explorer",
    profile.ALLOCATION: "profile",
    profile.CPU: "profile",
    locks.PANE: "by key",
    agent_output.PANE: "by key",
    about.PANE: "by key",
}
"""In the order of a report's sections."""


def _at(place: Place) -> tuple[Pane, ...]:
    return tuple(pane for pane in PANES if PANES[pane] == place)


CHARTS, TRACED, PROCESS, BY_KEY = _at("charts"), _at("traces"), _at("process"), _at("by key")
OVERVIEW = CHARTS + TRACED + PROCESS


def named(name: str) -> Pane:
    return next(pane for pane in PANES if pane.name == name)


def pane_of(option: str) -> Pane:
    main = next((pane for pane in TRACED if option in pane.options), None)
    if main:
        return main
    from tgcview.panels.openj9.options import VIEWS

    written = VIEWS[option].__doc__ if option in VIEWS else None
    help = " ".join(written.split()) if written else OPTIONS[option].summary
    return Pane(option, flag(option), partial(_build, option), help, options=(option,))


def report_sections(snapshot: Snapshot) -> Iterator[tuple[Pane, Content]]:
    """The overview's panes, and any other that has data."""
    traced = (
        pane_of(name) for name in OPTIONS if name in snapshot.totals.traces.recent and not OPTIONS[name].key
    )
    for pane in (*OVERVIEW, *traced):
        if pane is not top.PANE or snapshot.threads:
            yield pane.of(snapshot), pane.content(snapshot)
    for pane in PANES:
        if pane not in OVERVIEW and not (content := pane.content(snapshot)).empty:
            yield pane.of(snapshot), content


def record_blocks(records: Mapping[str, Sequence[TraceRecord]], clock: Clock) -> list[Block]:
    """What the trace options said about one pause."""
    totals = Totals()
    for group in records.values():
        for record in group:
            totals.traces.add(record)
    blocks: list[Block] = []
    for pane in {pane.name: pane for pane in map(pane_of, records)}.values():
        heading = Note(flag(*(name for name in pane.options if name in records)), "accent")
        blocks += [heading, *pane.build(Snapshot(clock=clock, totals=totals)).overview]
    return blocks


def _build(option: str, snapshot: Snapshot) -> Content:
    from tgcview.panels.openj9.options import VIEWS

    records = snapshot.totals.traces.recent.get(option)
    if option not in VIEWS:
        return nothing(OPTIONS[option].summary)
    if not records:
        return nothing(
            f"No {flag(option)} output{' in this window' if snapshot.zoomed else ''}.",
            remedy(snapshot, option),
        )
    return VIEWS[option](list(records))
