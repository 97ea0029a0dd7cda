"""The dominator tree: each group of objects under the one that alone keeps it alive."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.heap_contents import TOP, ObjectGroup
from tgcview.heap.paths import counted, reference
from tgcview.panels.explorer.browsed import BrowsedHeap, browsed
from tgcview.panels.explorer.columns import Layout
from tgcview.panels.explorer.holders import ARROW
from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Content, Node, Tree, nothing
from tgcview.widgets.line import Line, clip, length, safe

_REPORT_ROWS, _REPORT_CELLS, _REPORT_SHARE = 24, 120, 0.005


class Branch(NamedTuple):
    group: int
    depth: int
    open: bool


def branches(heap: BrowsedHeap, is_open: Callable[[int], bool], top: Sequence[int]) -> list[Branch]:
    """Those in view, from top to bottom."""
    found, waiting = [], [(group, 0) for group in reversed(top)]
    while waiting:
        group, depth = waiting.pop()
        found.append(Branch(group, depth, is_open(group)))
        if found[-1].open:
            waiting += [(child, depth + 1) for child in reversed(heap.tree.children[group])]
    return found


def draw_branch(heap: BrowsedHeap, branch: Branch, layout: Layout) -> Line:
    group = heap.tree.groups[branch.group]
    most = layout.label_cells // 6
    indent = "  " * branch.depth if branch.depth <= most else f"{f'⋮{branch.depth} ':>{2 * most}}"
    mark = "  " if not heap.tree.children[branch.group] else "▾ " if branch.open else "▸ "
    label: Line = [(indent, "muted"), (mark, "accent")]
    label += label_of(group, layout.label_cells - length(label) - 1)
    return layout.row(label, group.retained_bytes, heap.gains[branch.group], group.own_bytes)


def draw_inside(heap: BrowsedHeap, group: int, width: int, height: int) -> list[Line]:
    """The largest branches of one group, as many as fit."""
    below = (branch.group for branch in branches(heap, lambda _: True, [group]))
    largest = set(sorted(below, key=lambda n: (-heap.tree.groups[n].retained_bytes, n))[: height - 1])
    shown = branches(heap, lambda n: not largest.isdisjoint(heap.tree.children[n]), [group])
    layout = Layout(heap, width)
    return [layout.header(""), *(draw_branch(heap, each, layout) for each in shown if each.group in largest)]


def label_of(group: ObjectGroup, width: int) -> Line:
    """Below its owner, a field needs no class. A long field is cut before the class that it refers to is."""
    field = reference(group, first=group.via == TOP)
    field = f".{field.rpartition('.')[2]}" if "." in field and group.via == group.parent != TOP else field
    shared = group.parent == TOP != group.via
    rest: Line = [
        (ARROW * bool(field), "muted"),
        (safe(counted(group)), "text"),
        ("  shared" * shared, "muted"),
    ]
    return [*clip([(safe(field), "third")], max(width - length(rest), width * 2 // 3)), *rest]


def build(snapshot: Snapshot) -> Content:
    if not (heap := browsed(snapshot)) or not (groups := heap.tree.groups):
        return nothing("No heap dump.")
    # A group retains no less than any below it and comes before them, so these include every parent.
    largest = sorted(range(len(groups)), key=lambda n: -groups[n].retained_bytes)[:_REPORT_ROWS]
    shown = {n for n in largest if groups[n].retained_bytes >= _REPORT_SHARE * heap.latest.held_bytes}
    headers = ["Objects", "Retained", "Share", *["Growth"] * bool(heap.earlier), "Own"]
    return Content([Tree(headers, _nodes(heap, TOP, shown or set(largest)))])


def _nodes(heap: BrowsedHeap, parent: int, shown: Container[int]) -> list[Node]:
    nodes = []
    for number in (child for child in heap.tree.children[parent] if child in shown):
        group, gain = heap.tree.groups[number], heap.gains[number]
        figures = [units.size(group.retained_bytes), heap.share(group.retained_bytes)]
        figures += [*[units.change(gain) if gain else ""] * bool(heap.earlier), units.size(group.own_bytes)]
        label = "".join(text for text, _ in label_of(group, _REPORT_CELLS))
        nodes.append(Node(label, group.retained_bytes, figures, _nodes(heap, number, shown)))
    return nodes


PANE = Pane(
    "dominators",
    "Dominator tree",
    build,
    "Each row is the objects of one class that are reached in the same way, under the row that alone keeps them"
    " alive. Retained is what would be freed with them. Own is their own size, with the nodes and arrays of a"
    " collection and the characters of a string. What several roots hold is at the top, marked as shared. The"
    " smallest branches are left out.",
)
