"""A report for a terminal or a plain-text ticket."""

from tgcview.panels.culprits import fitted
from tgcview.reports.document import Card, Document
from tgcview.widgets.blocks import Block, Chart, Columns, Verbatim
from tgcview.widgets.draw import plain
from tgcview.widgets.line import safe, wrap

WIDTH = 100
_UNLABELLED = " " * 13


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
                *(_trace(_UNLABELLED if n else "   Where     ", each) for n, each in enumerate(block.traces)),
                *(
                    _hanging(_UNLABELLED if n else "   Also      ", text)
                    for n, text in enumerate(block.others)
                ),
                _hanging("   Advice    ", finding.advice),
                _hanging("   Rule      ", block.where),
            ]
        )
    # Pictures are lower than on the screen, so that the figures are not pages apart.
    height = (
        11 if isinstance(block, Chart) else 4 + bool(block.labels) if isinstance(block, Columns) else None
    )
    return plain([block], WIDTH, height)


def _trace(label: str, trace: Verbatim) -> str:
    lines = (_UNLABELLED + safe(line) for line in fitted(trace, WIDTH - len(label)).text.split("\n"))
    return "\n".join([_hanging(label, trace.title), *lines])


def _hanging(label: str, text: str) -> str:
    return label + f"\n{' ' * len(label)}".join(wrap(text, WIDTH - len(label)))
