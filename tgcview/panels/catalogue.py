"""All the panes."""

from collections.abc import Mapping, Sequence
from functools import partial

from tgcview.analysis.clock import Clock
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.tally import Tally
from tgcview.events.base import TraceRecord
from tgcview.events.options import OPTIONS
from tgcview.panels import cpu, heap, memory, pauses
from tgcview.panels.openj9 import allocation, compaction, exclusive_access, free_list, numa, scavenger
from tgcview.panels.pane import Pane, flag, remedy
from tgcview.widgets.blocks import Block, Content, Note, nothing

CHARTS = (heap.PANE, pauses.PANE)
TRACED = (allocation.PANE, scavenger.PANE, compaction.PANE, free_list.PANE, numa.PANE, exclusive_access.PANE)
PROCESS = (cpu.PANE, memory.PANE)
OVERVIEW = CHARTS + TRACED + PROCESS


def pane_of(option: str) -> Pane:
    main = next((pane for pane in TRACED if option in pane.options), None)
    if main:
        return main
    from tgcview.panels.openj9.options import HELP

    return Pane(
        option,
        flag(option),
        partial(_build, option),
        HELP.get(option, OPTIONS[option].summary),
        None,
        (option,),
    )


def with_data(snapshot: Snapshot) -> list[Pane]:
    """The overview's panes, and those of other options that have records."""
    return [
        *(pane.of(snapshot) for pane in OVERVIEW),
        *(pane_of(name) for name in OPTIONS if name in snapshot.tally.traces and not OPTIONS[name].key),
    ]


def record_blocks(records: Mapping[str, Sequence[TraceRecord]], clock: Clock) -> list[Block]:
    """What the trace options said about one pause."""
    tally = Tally()
    for group in records.values():
        for record in group:
            tally.add_record(record)
    blocks: list[Block] = []
    for pane in {pane.name: pane for pane in map(pane_of, records)}.values():
        heading = Note(flag(*(name for name in pane.options if name in records)), "accent")
        blocks += [heading, *pane.build(Snapshot(clock=clock, tally=tally)).overview]
    return blocks


def _build(option: str, snapshot: Snapshot) -> Content:
    from tgcview.panels.openj9.options import VIEWS

    records = snapshot.tally.traces.get(option)
    if option not in VIEWS:
        return nothing(OPTIONS[option].summary)
    if not records:
        return nothing(
            f"No {flag(option)} output{' in this window' if snapshot.zoomed else ''}.",
            remedy(snapshot, option),
        )
    return VIEWS[option](list(records))
