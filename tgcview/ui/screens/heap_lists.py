"""The explorer's three lists: what each shows, where its cursor is, and which branches are open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from tgcview.events.heap_contents import TOP
from tgcview.heap.matching import group_keys
from tgcview.panels.explorer import classes, dominators, holders
from tgcview.panels.explorer.browsed import BrowsedHeap
from tgcview.panels.explorer.columns import Layout
from tgcview.widgets.blocks import Note
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line


@dataclass(frozen=True)
class Listing:
    title: str
    caption: str
    heading: Sequence[Line]
    items: Sequence[int | str]
    """For each line, its group or its class."""
    line: Callable[[int], Line]


@dataclass
class HeapLists:
    """Groups are remembered by their paths, so that the next walk of the heap leaves the view as it was."""

    order: str = "size"
    _chosen: dict[str, int | str] = field(default_factory=dict)
    _open: dict[int, bool] = field(default_factory=dict)
    _known: dict[object, int] = field(default_factory=dict)
    _keys: Sequence[int] = ()
    _heap: BrowsedHeap | None = None

    def use(self, heap: BrowsedHeap | None) -> None:
        if heap and heap is not self._heap:
            self._heap, self._keys = heap, group_keys(heap.tree, self._known)
            for row in heap.holders:
                for group in (row.group, *heap.dominators(row.group)):
                    self._open.setdefault(self._keys[group], True)

    def choose(self, page: str, item: int | str) -> None:
        self._chosen[page] = self._key(item)

    def cursor(self, page: str, items: Sequence[int | str]) -> int:
        return next((n for n, item in enumerate(items) if self._key(item) == self._chosen.get(page)), 0)

    def is_open(self, group: int) -> bool:
        return self._open.get(self._keys[group], False)

    def set_open(self, group: int, is_open: bool) -> None:
        self._open[self._keys[group]] = is_open

    def reveal(self, heap: BrowsedHeap, group: int) -> None:
        for above in heap.dominators(group):
            self.set_open(above, True)
        self.choose("Tree", group)

    def sort(self, sizes: classes.ClassSizes) -> None:
        """By the next of the columns that there are."""
        known = {
            "size": True,
            "retained size": sizes.rows[0].retained_bytes is not None,
            "growth": sizes.first,
        }
        orders = [order for order, there in known.items() if there or order == self.order]
        self.order = orders[(orders.index(self.order) + 1) % len(orders)]
        self._chosen.pop("Classes", None)

    def holders(self, heap: BrowsedHeap, width: int) -> Listing:
        header, *lines = holders.draw_rows(heap, width)
        remarks = [line for note in holders.remarks(heap) for line in draw([note], width)]
        heading = [
            *remarks,
            *[[]] * bool(remarks),
            *([header] if lines else draw([Note(holders.NONE)], width)),
        ]
        return Listing(
            "Holders", heap.caption, heading, [row.group for row in heap.holders], lines.__getitem__
        )

    def tree(self, heap: BrowsedHeap, width: int) -> Listing:
        shown = dominators.branches(heap, self.is_open, heap.tree.children[TOP])
        layout = Layout(heap, width, own=True)
        line = partial(dominators.draw_branch, heap, layout=layout)
        groups = [branch.group for branch in shown]
        return Listing(
            "Dominator tree", heap.caption, [layout.header("  Objects")], groups, lambda n: line(shown[n])
        )

    def classes(self, sizes: classes.ClassSizes, above: Sequence[Line], width: int) -> Listing:
        rows = sizes.rows
        if self.order != "size":
            rows = classes.by_growth(rows) if self.order == "growth" else classes.by_retained(rows)
        header, *lines = classes.draw_rows(rows, width)
        title, names = f"Classes by {self.order}", [row.name for row in rows]
        return Listing(title, classes.caption(sizes), [*above, header], names, lines.__getitem__)

    def _key(self, item: int | str) -> int | str:
        return item if isinstance(item, str) else self._keys[item]
