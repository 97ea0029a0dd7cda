"""A report for a ticket or a wiki."""

import re
from collections.abc import Sequence

from tgcview.reports.document import Card, Document
from tgcview.widgets.blocks import Bars, Block, Figures, Note, Table, Tree, Verbatim
from tgcview.widgets.draw import plain
from tgcview.widgets.flame import Flame
from tgcview.widgets.line import safe
from tgcview.widgets.tables import branches

_WIDTH = 90
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# Also what would make a link, a mention or a formula on a forge.
_MARKUP = re.compile(r"[\\`*_\[\]|~#$@<>&]|!(?=\[)|:(?=//)|(?<=www)\.")


def render(document: Document) -> str:
    parts = [f"# tgcview {document.kind}: {_text(document.title)}", f"**{_text(document.verdict.text)}**"]
    for section in document.sections:
        parts += [
            f"## {_text(section.title)}",
            *(_block(each) for each in section.blocks if not isinstance(each, Flame)),
        ]
    return "\n\n".join(parts) + "\n"


def _block(block: Block | Card) -> str:
    match block:
        case Card(finding=finding):
            advice = "".join(
                f"`{safe(part)}`" if n % 2 else _text(part) for n, part in enumerate(block.advice)
            )
            facts = [
                f"- **Evidence:** {_text(finding.evidence)}",
                *(f"- **Also:** {_text(other)}" for other in block.others),
                f"- **Advice:** {advice}",
                f"- **Rule:** {_text(block.where)}",
            ]
            return "\n\n".join([f"### {_text(block.heading)}", "\n".join(facts), *map(_block, block.traces)])
        case Figures(items):
            return _table(Table("", [f.label for f in items], [[f.value for f in items]], ">" * len(items)))
        case Bars(title, rows):
            return _table(Table("", (title or "Gauge", ""), [(row.label, row.text) for row in rows]))
        case Table():
            return _table(block)
        case Tree(headers, roots):
            rows_of_tree = [
                ("\u2003" * (len(b.path) - 1) + b.node.label, *b.node.cells) for b in branches(roots)
            ]
            return _table(Table("", headers, rows_of_tree))
        case Note(text, role):
            return f"**{_text(text)}**" if role in ("warning", "critical") else _text(text)
        case Verbatim(title, text):
            return f"**{_text(title)}**\n\n" * bool(title) + _fenced("\n".join(map(safe, text.split("\n"))))
        case _:
            return _fenced(plain([block], _WIDTH))


def _table(table: Table) -> str:
    def row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---:" if table.right_aligned(n) else "---" for n in range(len(table.headers))]
    lines = [row([_text(cell) for cell in cells]) for cells in (table.headers, *table.rows)]
    return (f"**{_text(table.title)}**\n\n" if table.title else "") + "\n".join(
        [lines[0], row(rule), *lines[1:]]
    )


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _text(text: str) -> str:
    return _MARKUP.sub(lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), safe(text))
