"""Cuts a Document down, so that no input can make it large."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from tgcview.reports.document import Card, Document
from tgcview.widgets.blocks import Bars, Block, Chart, Columns, Figures, Node, Note, Table, Tree, Verbatim
from tgcview.widgets.flame import Flame
from tgcview.widgets.tables import Path, branches, heaviest

Point = tuple[float, float] | None


class Limits(NamedTuple):
    rows: int
    letters: int
    """The most in a name or a cell. Prose may have five times as many."""
    points: int

    def name(self, text: str) -> str:
        return _cut(text, self.letters)

    def prose(self, text: str) -> str:
        return _cut(text, 5 * self.letters)


def trim(document: Document, limits: Limits) -> Document:
    sections = [
        section._replace(blocks=[kept for block in section.blocks for kept in _block(block, limits)])
        for section in document.sections
    ]
    verdict = replace(document.verdict, text=limits.prose(document.verdict.text))
    return document._replace(
        title=limits.name(document.title),
        period=limits.name(document.period),
        verdict=verdict,
        sections=sections,
    )


def _block(block: Block | Card | Flame, limits: Limits) -> list[Block | Card | Flame]:
    name, prose, most = limits.name, limits.prose, limits.rows
    had = 0
    match block:
        case Card(finding=found):
            short = msgspec.structs.replace(
                found, title=prose(found.title), evidence=prose(found.evidence), advice=prose(found.advice)
            )
            block = block._replace(
                finding=short,
                where=prose(block.where),
                traces=[
                    Verbatim(name(each.title), "\n".join(map(name, each.text.split("\n")[:most])))
                    for each in block.traces
                ],
                others=list(map(prose, block.others[:most])),
            )
        case Flame(boxes, cut):
            # A caller is at least as wide as its callees, so it is never the one to go.
            widest = sorted(boxes, key=lambda box: (-box.width, box.row))[: limits.points]
            block = Flame([box._replace(label=name(box.label), name=name(box.name)) for box in widest], cut)
        case Note(text):
            block = replace(block, text=prose(text))
        case Figures(items):
            had = len(items)
            block = Figures(
                [item._replace(label=name(item.label), value=name(item.value)) for item in items[:most]]
            )
        case Bars(title, bars):
            had = len(bars)
            block = Bars(
                name(title), [b._replace(label=name(b.label), text=name(b.text)) for b in bars[:most]]
            )
        case Table(title, headers, rows):
            had = len(rows)
            cells = [list(map(name, row)) for row in rows[:most]]
            block = replace(block, title=name(title), headers=list(map(name, headers)), rows=cells)
        case Tree(headers, roots):
            had = sum(1 for _ in branches(roots))
            block = Tree(headers, _pruned(roots, heaviest(block, most), (), limits))
        case Verbatim(title, text):
            had = len(lines := text.split("\n"))
            if had > most:
                # The end of an output matters as much as its start.
                lines[most // 2 : -most // 2] = ["…"]
            block = Verbatim(name(title), "\n".join(map(prose, lines)))
        case Columns(title, values, _, labels):
            kept = slice(limits.points)
            block = replace(
                block, title=name(title), values=values[kept], labels=list(map(name, labels[kept]))
            )
            return [block, *_left_out(len(values) - limits.points, "columns")]
        case Chart(series):
            block = replace(
                block, series=[s._replace(points=_thinned(s.points, limits.points)) for s in series]
            )
    return [block, *_left_out(had - most, "rows")]


def _left_out(count: int, things: str) -> list[Note]:
    return [Note(f"{count:,} more {things} are left out to keep this file small.")] if count > 0 else []


def _cut(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def _pruned(nodes: Sequence[Node], kept: set[Path], above: Path, limits: Limits) -> list[Node]:
    """Takes each path out of `kept` as it goes, since siblings may share a name."""
    pruned = []
    for node in nodes:
        if (path := (*above, node.label)) in kept:
            kept.remove(path)
            children = _pruned(node.children, kept, path, limits)
            pruned.append(
                Node(limits.name(node.label), node.weight, list(map(limits.name, node.cells)), children)
            )
    return pruned


def _thinned(points: Sequence[Point], most: int) -> Sequence[Point]:
    """Keeps the lowest and highest of each group, so that spikes and gaps survive."""
    if len(points) <= most:
        return points
    step = -(-3 * len(points) // most)
    kept: list[Point] = []
    for start in range(0, len(points), step):
        group = points[start : start + step]
        by_height = sorted((point for point in group if point), key=lambda point: point[1])
        kept += sorted({*by_height[:1], *by_height[-1:]})
        kept += [None] * (None in group)
    return kept
