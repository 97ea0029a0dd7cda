"""A report for a terminal or a plain-text ticket."""

from tgcview.reports.document import Card, Document
from tgcview.widgets.blocks import Block, Chart, Columns
from tgcview.widgets.draw import plain
from tgcview.widgets.line import safe, wrap

WIDTH = 100


def render(document: Document) -> str:
    parts = [f"tgcview {document.kind}: {safe(document.title)}", _block(document.verdict)]
    for section in document.sections:
        parts += [f"── {section.title} ".ljust(WIDTH, "─"), "\n\n".join(map(_block, section.blocks))]
    return "\n\n".join(parts) + "\n"


def _block(block: Block | Card) -> str:
    if isinstance(block, Card):
        finding = block.finding
        return "\n".join(
            [
                _hanging("", block.heading),
                _hanging("   Evidence  ", finding.evidence),
                _hanging("   Advice    ", finding.advice),
                _hanging("   Rule      ", block.where),
            ]
        )
    # Pictures are lower than on the screen, so that the figures are not pages apart.
    height = (
        11 if isinstance(block, Chart) else 4 + bool(block.labels) if isinstance(block, Columns) else None
    )
    return plain([block], WIDTH, height)


def _hanging(label: str, text: str) -> str:
    return label + f"\n{' ' * len(label)}".join(wrap(text, WIDTH - len(label)))
