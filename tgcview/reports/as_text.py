"""A report for a terminal or a plain-text ticket."""

from tgcview.analysis.snapshot import Snapshot
from tgcview.reports import document
from tgcview.widgets.blocks import Block, Chart, Columns
from tgcview.widgets.draw import plain
from tgcview.widgets.line import safe

WIDTH = 100


def _block(block: Block) -> str:
    """Pictures are lower than on the screen, so that the figures are not pages apart."""
    height = (
        11 if isinstance(block, Chart) else 4 + bool(block.labels) if isinstance(block, Columns) else None
    )
    return plain([block], WIDTH, height)


def render(snapshot: Snapshot) -> str:
    parts = [f"tgcview report: {safe(document.title(snapshot))}"]
    for section in document.sections(snapshot):
        parts += [f"── {section.title} ".ljust(WIDTH, "─"), "\n\n".join(map(_block, section.blocks))]
    return "\n\n".join(parts) + "\n"
