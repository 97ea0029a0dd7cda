"""Compiled: breadth-first search, which gives each object a shortest path from a root."""

import cython

if not cython.compiled:
    from tgcview.heap.columns import Flags, Int, Ints, Shorts, Unsigned

UNSEEN = -1
ROOT = -2
"""In `before`, which otherwise has the object before each on its path. The compiled loops spell out both."""


def spread(
    starts: Unsigned,
    targets: Ints,
    slots: Shorts,
    roots: Ints,
    labels: Shorts,
    in_turn: Int,
    before: Ints,
    came_by: Shorts,
    order: Ints,
    reached: Int,
) -> int:
    """Appends all that the roots newly reach to `order`, and returns its new length.

    With `in_turn`, each root's objects are taken before the next root is, which may then be no root any more.
    """
    head: Int = reached
    count: Int = len(roots)
    place: Int
    edge: Int
    with cython.nogil:
        for place in range(count):
            root: Int = roots[place]
            if before[root] == -1:
                before[root], came_by[root], order[reached] = -2, labels[place], root
                reached += 1
            while head < reached and (in_turn or place == count - 1):
                holder: Int = order[head]
                head += 1
                for edge in range(starts[holder], starts[holder + 1]):
                    target: Int = targets[edge]
                    if target >= 0 and before[target] == -1:
                        before[target], came_by[target], order[reached] = holder, slots[edge], target
                        reached += 1
    return reached


def mark_targets(targets: Ints, referred: Flags) -> None:
    edge: Int
    for edge in range(len(targets)):
        if targets[edge] >= 0:
            referred[targets[edge]] = 1
