"""The layout that the holders and the tree share: a label, figures, and a bar where there is room."""

from tgcview import units
from tgcview.panels.explorer.browsed import BrowsedHeap
from tgcview.widgets.bars import bar
from tgcview.widgets.blocks import Role
from tgcview.widgets.line import Line, Piece, clip, fit, length

_SIZE_CELLS, _SHARE_CELLS = 11, 7
_LEAST_LABEL_CELLS, _ROOMY_LABEL_CELLS = 48, 72
_BAR_CELLS, _LEAST_BAR_CELLS = 28, 8
_NOTABLE_GROWTH = 0.01
"""Growth is highlighted from this share of the heap."""


class Layout:
    def __init__(self, heap: BrowsedHeap, width: int, *, own: bool = False) -> None:
        """Where the label would get too little, the own size is left out, and then the share."""
        self._heap, self._width = heap, width
        self._cells = {"Retained": _SIZE_CELLS, "Share": _SHARE_CELLS}
        self._cells |= dict.fromkeys(["Growth"] * bool(heap.earlier) + ["Own"] * own, _SIZE_CELLS)
        for header in ("Own", "Share"):
            if width - sum(self._cells.values()) < _LEAST_LABEL_CELLS:
                self._cells.pop(header, None)
        room = max(1, width - sum(self._cells.values()))
        spare = min(_BAR_CELLS, (room - _ROOMY_LABEL_CELLS) // 2 + _LEAST_BAR_CELLS)
        self._bar_cells = spare if spare >= _LEAST_BAR_CELLS else 0
        self.label_cells = room - (self._bar_cells and self._bar_cells + 2)

    def header(self, title: str) -> Line:
        headers = "".join(fit(header, cells, right=True) for header, cells in self._cells.items())
        return clip([(fit(title, self.label_cells) + headers, "muted")], self._width)

    def row(
        self, label: Line, size_bytes: int, gain_bytes: int | None, own_bytes: int = 0, role: Role = "first"
    ) -> Line:
        whole = max(1, self._heap.latest.held_bytes)
        notable = (gain_bytes or 0) > _NOTABLE_GROWTH * whole
        figures: dict[str, Piece] = {
            "Retained": (units.size(size_bytes), "strong"),
            "Share": (self._heap.share(size_bytes), "text"),
            "Growth": (units.change(gain_bytes) if gain_bytes else "", "warning" if notable else "muted"),
            "Own": (units.size(own_bytes), "muted"),
        }
        line = clip(label, self.label_cells)
        line.append((" " * (self.label_cells - length(line)), "text"))
        line += [(fit(figures[name][0], n, right=True), figures[name][1]) for name, n in self._cells.items()]
        if 4 * self._bar_cells * size_bytes >= whole:
            line += [("  ", "text"), *bar(size_bytes / whole, self._bar_cells, role, False)]
        return clip(line, self._width)
