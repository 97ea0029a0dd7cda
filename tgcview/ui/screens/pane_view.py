"""One pane of the overview, as a box or as a line."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from textual.content import Content as Styled

from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Block, Chart, Content, Note
from tgcview.widgets.canvas import Canvas
from tgcview.widgets.chart import draw_legend
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, cells, fit, length

_WITH_DETAIL = 16
"""A box of so many lines shows as much of its detail as fits."""
_LEAST_DETAIL = 3
_LEGEND_MARGIN = 2


class PaneView(Canvas):
    def __init__(self, pane: Pane) -> None:
        super().__init__(id=pane.name, classes="frame")
        self.pane = pane
        self.border_title = self._heading = pane.heading
        self._legend: Line = []

    def show_box(self, content: Content, heading: str) -> None:
        if heading != self._heading:
            self.border_title = self._heading = heading
        self.set_class(content.empty, "empty")
        self.paint(partial(self._lines_of, content))

    def show_line(self, content: Content, heading: str, *, chosen: bool) -> None:
        """`heading` is padded to the width of the others."""

        def lines(width: int, _: int) -> list[Line]:
            room = width - cells(heading) - 4
            return [
                [
                    (f"{'▶' if chosen else ' '} {heading}  ", "accent" if chosen else "text"),
                    (fit(in_a_line(content, room), room), "text" if chosen else "muted"),
                ]
            ]

        self.paint(lines)

    def _lines_of(self, content: Content, width: int, height: int) -> list[Line]:
        blocks = list(content.overview)
        legend: list[Line] = [[(content.caption, "muted")] if content.caption else []]
        charted = bool(blocks) and isinstance(blocks[0], Chart)
        if blocks and isinstance(chart := blocks[0], Chart):
            # In the border, the legend costs the chart no line.
            blocks[0] = replace(chart, legend=False)
            legend = draw_legend(chart, width - _LEGEND_MARGIN) or [[]]
        self._set_legend(legend[-1])
        if content.empty:
            lines = draw(blocks, min(width, 64), height)
            centred: list[Line] = [[(" " * ((width - length(line)) // 2), "text"), *line] for line in lines]
            return [[] for _ in range((height - len(lines)) // 2)] + centred
        if height >= _WITH_DETAIL and not charted:
            lines = draw(blocks, width)
            if height - len(lines) > _LEAST_DETAIL and (detail := content.detail):
                return _with_detail(lines, detail, width, height)
        return draw(blocks, width, height - len(legend) + 1) + legend[:-1]

    def _set_legend(self, legend: Line) -> None:
        if legend != self._legend:
            self._legend = legend
            self.border_subtitle = Styled.assemble(*((text, f"$role-{role}") for text, role in legend))


def _with_detail(lines: list[Line], detail: Sequence[Block], width: int, height: int) -> list[Line]:
    """Whole blocks while they fit, and the next one shrunk to the room that is left."""
    for block in detail:
        drawn, room = draw([block], width), height - len(lines) - 2
        if len(drawn) > room:
            shrunk = draw([block], width, room) if room > _LEAST_DETAIL else []
            return [*lines, [], *shrunk, [("… open the pane for more", "muted")]]
        lines = [*lines, [], *drawn] if drawn else lines
    return lines


def in_a_line(content: Content, room: int) -> str:
    """Why a pane is empty and what would fill it. Where both do not fit, the latter."""
    texts = [block.text for block in content.overview if isinstance(block, Note)] or [""]
    if texts[0] == "off":
        texts = ["Off.", *texts[1:]]
    short = content.brief or texts[-1]
    sentence = short.partition(". ")[0].rstrip(".")
    choices = (" ".join(texts), short, f"{sentence}.", re.split(r", | \(| for ", sentence)[0] + ".")
    return next((text for text in choices if cells(text) <= room), choices[-1])
