"""Finds the groups of one heap in another."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from tgcview.events.heap_contents import TOP, ObjectGroup
from tgcview.heap.paths import Tree


def group_keys(tree: Tree, known: dict[object, int]) -> list[int]:
    """A number for each group that is the same in any heap that has it at the same path."""
    keys: list[int] = []
    for each in tree.groups:
        above = (keys[n] if n != TOP else TOP for n in (each.parent, each.via))
        keys.append(known.setdefault((*above, each.field, each.class_name), len(known)))
    return keys


def earlier_groups(earlier: Tree, later: Tree) -> list[ObjectGroup | None]:
    """For each group of the later heap, what it was in the earlier. Its size includes what has only moved below it."""
    twins = _twins(earlier, later)
    found = [earlier.groups[twins[n]] if n in twins else None for n in range(len(later.groups))]
    for number, twin in twins.items():
        if twins.get(later.groups[number].parent) == earlier.groups[twin].parent:
            continue
        held_it = set(_dominators(earlier, twin))
        for above in _dominators(later, number):
            if twins.get(above) in held_it:
                break
            was = found[above] or replace(later.groups[above], objects=0, retained_bytes=0)
            found[above] = replace(
                was, retained_bytes=was.retained_bytes + earlier.groups[twin].retained_bytes
            )
    return found


def _dominators(tree: Tree, number: int) -> Iterator[int]:
    while (number := tree.groups[number].parent) != TOP:
        yield number


def _twins(earlier: Tree, later: Tree) -> dict[int, int]:
    """Places in the earlier heap, by those in the later.

    The shortest path to what several roots hold, such as a servlet, can differ from dump to dump. So a group at a new
    path is matched with one that has gone from its old path, if they are held in the same way.
    """
    keys: dict[object, int] = {}
    by_path = {key: number for number, key in enumerate(group_keys(earlier, keys))}
    twins = {n: by_path[key] for n, key in enumerate(group_keys(later, keys)) if key in by_path}
    taken = set(twins.values())
    gone: defaultdict[object, list[int]] = defaultdict(list)
    for number, group in enumerate(earlier.groups):
        for way in () if number in taken else _ways_held(group, group.parent):
            gone[way].append(number)
    # The largest choose first, and so a group comes before those that it dominates.
    for number, group in sorted(enumerate(later.groups), key=lambda each: -each[1].retained_bytes):
        parent = TOP if group.parent == TOP else twins.get(group.parent)
        for way in () if number in twins else _ways_held(group, parent):
            if free := [each for each in gone[way] if each not in taken]:
                twins[number] = min(
                    free, key=lambda n: abs(earlier.groups[n].retained_bytes - group.retained_bytes)
                )
                taken.add(twins[number])
                break
    return twins


def _ways_held(group: ObjectGroup, parent: int | None) -> list[object]:
    """The most exact first. `parent` is its dominator's place in the earlier heap."""
    ways: list[object] = [(parent, group.field, group.class_name)]
    if group.parent != group.via:
        # Its field is that of whichever holder is nearest to a root.
        ways.append((parent, group.class_name))
    if "." in group.field:
        ways.append((group.field, group.class_name))
    return ways
