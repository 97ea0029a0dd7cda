"""Lays blocks out in the room that there is."""

from collections.abc import Sequence

from rich.cells import chop_cells

from tgcview.widgets import bars, tables
from tgcview.widgets.blocks import Bars, Block, Chart, Columns, Figures, Note, Table, Tree, Verbatim
from tgcview.widgets.chart import draw_chart
from tgcview.widgets.line import Line, cells, clip, fit, safe, text_of, wrap


def draw(blocks: Sequence[Block], width: int, height: int | None = None) -> list[Line]:
    """No line is wider than `width`. With a height, later blocks shrink or go to make the rest fit."""
    if width < 4:
        return []
    needs = [_need(block, width) for block in blocks]
    given, spaced = ([want for _, want in needs], True) if height is None else _share(blocks, needs, height)
    lines: list[Line] = []
    for block, rows in zip(blocks, given, strict=True):
        if rows:
            lines += ([[]] if lines and spaced else []) + _draw(block, width, rows)[:rows]
    return [clip(line, width) for line in lines]


def plain(blocks: Sequence[Block], width: int, height: int | None = None) -> str:
    return text_of(draw(blocks, width, height))


def _share(blocks: Sequence[Block], needs: list[tuple[int, int]], height: int) -> tuple[list[int], bool]:
    given = []
    for block, (least, _) in zip(blocks, needs, strict=True):
        cuttable = isinstance(block, Figures | Note)
        given.append(least if least <= height else height if cuttable else 0)
        height -= given[-1]
    stretchy = [n for n, block in enumerate(blocks) if isinstance(block, Chart | Columns) and given[n]]
    shown = [n for n in range(len(blocks)) if given[n]]
    charted = any(isinstance(blocks[n], Chart) for n in stretchy)
    spaced = height - (len(shown) - 1) >= sum(needs[n][1] - given[n] for n in shown) - (
        0 if charted else 3 * len(stretchy)
    )
    height -= (len(shown) - 1) if (spaced := spaced and height >= len(shown) - 1) else 0
    while height and (growing := [n for n in shown if given[n] < needs[n][1]] or stretchy):
        for n in growing[:height]:
            given[n] += 1
            height -= 1
    return given, spaced


def _need(block: Block, width: int) -> tuple[int, int]:
    """The least and the most lines that the block can use."""
    match block:
        case Bars() if bars.share_a_line(block, width):
            return 1, 1
        case Bars(title, rows):
            return (
                (bool(title) + min(len(rows), 1 if title else 2), bool(title) + len(rows)) if rows else (0, 0)
            )
        case Table(title, _, body):
            return (bool(title) + 2, bool(title) + 1 + len(body)) if body else (0, 0)
        case Columns():
            return (2 + bool(block.labels), 7 + bool(block.labels)) if block.values else (0, 0)
        case Chart():
            return 4, 15
        case Tree():
            return 2, 1 + sum(1 for _ in tables.branches(block.roots))
        case _:
            lines = len(_draw(block, width, 1 << 30))
            return lines, lines


def _draw(block: Block, width: int, height: int) -> list[Line]:
    match block:
        case Figures():
            return tables.draw_figures(block, width)
        case Bars():
            return bars.draw_bars(block, width, height)
        case Columns():
            return bars.draw_columns(block, width, height)
        case Table():
            return tables.draw_table(block, width, height)
        case Chart():
            return draw_chart(block, width, height)
        case Tree():
            return tables.draw_tree(block, (), width, height)
        case Note(text, role):
            wrapped = list(wrap(text, width))
            if len(wrapped) > height:
                wrapped[height - 1 :] = [fit(" ".join(wrapped[height - 1 :]), width)]
            return [[(line, role)] for line in wrapped]
        case Verbatim(title, text):
            parts = [
                part
                for line in text.rstrip("\n").split("\n")
                for part in ([safe(line)] if cells(line) <= width else chop_cells(safe(line), width))
            ]
            lines: list[Line] = [[(part, "text")] for part in parts]
            return [[(safe(title), "accent")], *lines]
