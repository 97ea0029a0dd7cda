"""The sections that the text, Markdown and HTML reports all have."""

from collections.abc import Sequence
from typing import NamedTuple

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.panels import about, headline
from tgcview.panels.catalogue import with_data
from tgcview.panels.pane import figures
from tgcview.widgets.blocks import Bars, Block, Columns, Figures, Note, Table


class Section(NamedTuple):
    name: str
    title: str
    blocks: Sequence[Block]
    help: str = ""


def title(snapshot: Snapshot) -> str:
    return " · ".join(headline.identity(snapshot))


def sections(snapshot: Snapshot) -> list[Section]:
    found = [Section("summary", "Summary", _summary(snapshot))]
    for pane in (*with_data(snapshot), about.PANE):
        content = pane.content(snapshot)
        caption = [Note(f"{content.caption[0].upper()}{content.caption[1:]}.")] if content.caption else []
        found.append(
            Section(pane.name, pane.title, [*content.overview, *caption, *content.detail], pane.help)
        )
    return [
        section._replace(blocks=[block for block in section.blocks if _has_data(block)]) for section in found
    ]


def _summary(snapshot: Snapshot) -> list[Block]:
    summary = snapshot.summary
    notice = headline.notice(snapshot)
    blocks: list[Block] = [notice] if notice else []
    if snapshot.simulated:
        blocks.append(Note("These figures come from the simulated VM, not from a real JVM.", "warning"))
    if len(snapshot.runs) > 1:
        overall = snapshot.overall
        blocks.append(
            Note(
                f"This is run {snapshot.run_number} of {len(snapshot.runs)}; --run chooses another. Together they have"
                f" {units.count(overall.pause_count)} pauses, {units.millis(overall.pause_total_ms)} in all.",
                "warning",
            )
        )
    if snapshot.status.progress is not None:
        blocks.append(Note(f"Only {snapshot.status.progress:.0%} of the input had been read.", "warning"))
    if snapshot.skipped_lines:
        blocks.append(
            Note(
                f"Not understood: {units.plural(snapshot.skipped_lines, 'line')}. The last section says where."
            )
        )
    more = figures(
        ("pauses", units.count(summary.pause_count)),
        ("paused", units.millis(summary.pause_total_ms)),
        ("allocated", units.size(summary.allocated_bytes)),
        ("tenured", units.size(summary.tenured_bytes)),
    )
    key = headline.key_figures(summary, "window" if snapshot.zoomed else "covers")
    return [Figures([*key.items, *more.items]), *blocks]


def _has_data(block: Block) -> bool:
    if isinstance(block, Bars | Table):
        return bool(block.rows)
    return bool(
        block.items if isinstance(block, Figures) else block.values if isinstance(block, Columns) else True
    )
