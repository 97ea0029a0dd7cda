"""A report for a terminal or a plain-text ticket."""

from tgcview.panels.stacks import fitted
from tgcview.reports.document import Card, Document
from tgcview.widgets.blocks import Block, Chart, Columns, Verbatim
from tgcview.widgets.draw import plain
from tgcview.widgets.flame import Flame
from tgcview.widgets.line import safe, wrap

_UNLABELLED = " " * 13


def render(document: Document) -> str:
    width = document.text_width
    parts = [f"tgcview {document.kind}: {safe(document.title)}", _block(document.verdict, width)]
    for section in document.sections:
        blocks = (_block(block, width) for block in section.blocks if not isinstance(block, Flame))
        parts += [f"── {section.title} ".ljust(width, "─"), "\n\n".join(blocks)]
    return "\n\n".join(parts) + "\n"


def _block(block: Block | Card, width: int) -> str:
    if isinstance(block, Card):
        finding, number = block.finding, f"{block.label}. "
        return "\n".join(
            [
                _hanging(number, block.heading.removeprefix(number), width),
                _hanging("   Evidence  ", finding.evidence, width),
                *(
                    _trace(_UNLABELLED if n else "   Where     ", each, width)
                    for n, each in enumerate(block.traces)
                ),
                *(
                    _hanging(_UNLABELLED if n else "   Also      ", text, width)
                    for n, text in enumerate(block.others)
                ),
                _hanging("   Advice    ", finding.advice, width),
                _hanging("   Rule      ", block.where, width),
            ]
        )
    # Pictures are lower than on the screen, so that the figures are not pages apart.
    height = (
        11 if isinstance(block, Chart) else 4 + bool(block.labels) if isinstance(block, Columns) else None
    )
    return plain([block], width, height)


def _trace(label: str, trace: Verbatim, width: int) -> str:
    lines = (_UNLABELLED + safe(line) for line in fitted(trace, width - len(label)).text.split("\n"))
    return "\n".join([_hanging(label, trace.title, width), *lines])


def _hanging(label: str, text: str, width: int) -> str:
    return label + f"\n{' ' * len(label)}".join(wrap(text, width - len(label)))
