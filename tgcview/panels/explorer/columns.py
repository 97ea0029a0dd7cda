"""The layout that the explorer's lists share: a label, figures, and a bar where there is room."""

from collections.abc import Sequence

from tgcview import units
from tgcview.widgets.bars import bar
from tgcview.widgets.blocks import Role
from tgcview.widgets.line import Line, Piece, clip, fit, length

_CELLS = {"Share": 7, "Growth": 12}
_SIZE_CELLS = 11
_LEAST_LABEL_CELLS, _ROOMY_LABEL_CELLS = 30, 72
_BAR_CELLS, _LEAST_BAR_CELLS = 28, 8
_NOTABLE_GROWTH = 0.01
"""Growth is highlighted from this share of the heap."""


class Layout:
    def __init__(self, headers: Sequence[str], width: int) -> None:
        """The last columns are left out where the label would get too little."""
        self._width, self._widths = width, [_CELLS.get(header, _SIZE_CELLS) for header in headers]
        while len(self._widths) > 1 and width - sum(self._widths) < _LEAST_LABEL_CELLS:
            self._widths.pop()
        self._headers, room = headers, max(1, width - sum(self._widths))
        spare = min(_BAR_CELLS, (room - _ROOMY_LABEL_CELLS) // 2 + _LEAST_BAR_CELLS)
        self._bar_cells = spare if spare >= _LEAST_BAR_CELLS else 0
        self.label_cells = room - (self._bar_cells and self._bar_cells + 2)

    def header(self, title: str) -> Line:
        return self.row([(title, "muted")], [(header, "muted") for header in self._headers], 0)

    def row(self, label: Line, figures: Sequence[Piece], share: float, role: Role = "first") -> Line:
        line = clip(label, self.label_cells)
        line.append((" " * (self.label_cells - length(line)), "text"))
        line += [
            (fit(text, n, right=True), tone) for (text, tone), n in zip(figures, self._widths, strict=False)
        ]
        if 4 * self._bar_cells * share >= 1:
            line += [("  ", "text"), *bar(share, self._bar_cells, role, False)]
        return clip(line, self._width)


def growth(gain_bytes: int | None, whole_bytes: int) -> Piece:
    notable = gain_bytes and gain_bytes > _NOTABLE_GROWTH * whole_bytes
    return units.change(gain_bytes) if gain_bytes else "", "warning" if notable else "muted"
