"""Paths from roots, a step on each line."""

from tgcview import units
from tgcview.events.heap_contents import TOP
from tgcview.heap import kinds
from tgcview.heap.paths import counted, reference, simple
from tgcview.panels.explorer.browsed import BrowsedHeap
from tgcview.panels.explorer.classes import short_name
from tgcview.panels.explorer.holders import ARROW, shortened
from tgcview.widgets.blocks import Note
from tgcview.widgets.draw import draw
from tgcview.widgets.line import Line, length, safe, spread

_MOST_INDENT = 6
_TEXT = ("byte[]", "char[]")


def draw_path(heap: BrowsedHeap, number: int, width: int, height: int) -> list[Line]:
    """Each step has what it retains. A long path loses its middle."""
    chain, lines = heap.tree.chain(number), list[Line]()
    rows = max(3, height - 1)
    shown = chain if len(chain) < rows else [chain[0], None, *chain[len(chain) - rows + 2 :]]
    for depth, group in enumerate(shown):
        indent = " " * min(depth, _MOST_INDENT)
        if group is None:
            lines.append([(f"{indent}⋮ {units.plural(len(chain) - len(shown) + 1, 'more step')}", "muted")])
            continue
        field = safe(reference(group, first=not depth))
        if not depth:
            lines.append(spread([("● ", "accent"), (field, "strong")], [], width))
        left: Line = [(f"{indent}└ ", "muted")]
        left += [(field, "third"), (ARROW, "muted")] if depth and field else []
        count = counted(group).removesuffix(simple(group.class_name))
        size = units.size(group.retained_bytes)
        name = short_name(group.class_name, width - length(left) - len(count) - len(size) - 2)
        lines.append(spread([*left, (safe(count + name), "text")], [(size, "muted")], width))
    if chain[-1].parent == TOP != chain[-1].via:
        lines += draw([Note("Other paths lead here too, so cutting this one does not free it.")], width)
    return lines


def groups_of(heap: BrowsedHeap, class_name: str) -> list[int]:
    """Where a class's objects are, the largest first. The insides of collections and strings count for those."""
    kind, outer = kinds.kind_of(class_name), class_name.partition("$")[0]
    groups = heap.tree.groups

    def owns(name: str) -> bool:
        if class_name in _TEXT:
            return kinds.kind_of(name) == kinds.TEXT
        if kind == kinds.ARRAY and outer == "java.lang.Object[]":
            return kinds.kind_of(name) == kinds.COLLECTION and "Map" not in name and "Set" not in name
        # A HashSet is a HashMap inside.
        inside = kind in (kinds.NODE, kinds.ARRAY, kinds.THREAD_LOCAL_ENTRY) and "$" in class_name
        return (
            inside
            and kinds.kind_of(name) == kinds.COLLECTION
            and (name.replace("Set", "Map").partition("$")[0] == outer)
        )

    names = {class_name, *filter(owns, {group.class_name for group in groups})}
    found = (number for number, group in enumerate(groups) if group.class_name in names)
    return sorted(found, key=lambda number: -groups[number].own_bytes)


def draw_class_paths(heap: BrowsedHeap, class_name: str, width: int, height: int) -> list[Line]:
    """The heaviest in full, and then a line for each of the others."""
    if not (found := groups_of(heap, class_name)):
        why = "Its objects are inside collections, in branches too small to list, or not held strongly."
        return draw([Note(why)], width)
    groups, lines = heap.tree.groups, list[Line]()
    if height >= 2 * len(heap.tree.chain(found[0])) + 6:
        lines = [*draw_path(heap, found[0], width, height // 2), []]
    lines.append(spread([("Path", "muted")], [("Own size", "muted")], width))
    for number in found[: height - len(lines)]:
        above, whole = {number, *heap.dominators(number)}, heap.tree.path(number)
        name = next((row.name for row in heap.holders if row.group in above), whole[0].partition(" of ")[0])
        path = shortened(whole, name, width - 11)
        lines.append(
            spread(
                [(safe(ARROW.join(path)), "text")], [(units.size(groups[number].own_bytes), "strong")], width
            )
        )
    return lines
