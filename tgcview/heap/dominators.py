"""Compiled: immediate dominators, by semidominators and nearest common ancestors, and retained sizes.

Nothing recurses, since a linked list may be millions long. Inside, objects go by their place in a
depth-first order, where place 0 stands for all the roots together.
"""

import cython

if not cython.compiled:
    from tgcview.heap.columns import Int, Ints, Longs, Unsigned


def number(
    starts: Unsigned,
    targets: Ints,
    roots: Ints,
    place_of: Ints,
    objects: Ints,
    parents: Ints,
    cursors: Unsigned,
) -> int:
    """Fills `objects` and `parents` by place. `place_of` starts as zeros. Returns the number of places."""
    count: Int = 1
    root: Int
    root_count: Int = len(roots)
    with cython.nogil:
        for root in range(root_count):
            at: Int = 0
            target: Int = roots[root]
            while True:
                if target >= 0 and not place_of[target]:
                    place_of[target], objects[count], parents[count] = count, target, at
                    cursors[count] = starts[target]
                    at = count
                    count += 1
                while at and cursors[at] == starts[objects[at] + 1]:
                    at = parents[at]
                if not at:
                    break
                target = targets[cursors[at]]
                cursors[at] += 1
    return count


def gather(
    starts: Unsigned,
    targets: Ints,
    place_of: Ints,
    objects: Ints,
    count: Int,
    semis: Ints,
    heads: Ints,
    sources: Ints,
    links: Ints,
) -> None:
    """A reference from an earlier place bounds the semidominator at once. One from a later place is listed."""
    listed: Int = 0
    at: Int
    edge: Int
    with cython.nogil:
        for at in range(1, count):
            holder: Int = objects[at]
            for edge in range(starts[holder], starts[holder + 1]):
                to: Int = place_of[targets[edge]] if targets[edge] >= 0 else 0
                if to > at:
                    semis[to] = min(semis[to], at)
                # A root's semidominator is known, which spares listing every reference to a class.
                elif to and to < at and semis[to]:
                    listed += 1
                    sources[listed], links[listed], heads[to] = at, heads[to], listed


def semidominators(
    parents: Ints, count: Int, semis: Ints, heads: Ints, sources: Ints, links: Ints, lows: Ints
) -> None:
    """Once a place is done, its entry in `heads` becomes its ancestor in the compressed forest."""
    at: Int
    with cython.nogil:
        for at in range(count - 1, 0, -1):
            entry: Int = heads[at]
            while entry:
                # Go up, turning the links round, and then down again, compressing them.
                node: Int = sources[entry]
                below: Int = 0
                while heads[node] > at:
                    above: Int = heads[node]
                    heads[node] = below
                    below, node = node, above
                while below:
                    further: Int = heads[below]
                    heads[below], lows[below] = heads[node], min(lows[below], lows[node])
                    node, below = below, further
                semis[at] = min(semis[at], lows[node])
                entry = links[entry]
            heads[at], lows[at] = parents[at], semis[at]


def immediate(parents: Ints, semis: Ints, count: Int, jumps: Ints, depths: Ints) -> None:
    """Turns `parents` into immediate dominators. Jump pointers keep each climb logarithmic."""
    at: Int
    with cython.nogil:
        jumps[0] = depths[0] = 0
        for at in range(1, count):
            above: Int = parents[at]
            while above > semis[at]:
                above = jumps[above] if jumps[above] > semis[at] else parents[above]
            far: Int = jumps[above]
            parents[at], depths[at] = above, depths[above] + 1
            jumps[at] = (
                jumps[far] if depths[above] - depths[far] == depths[far] - depths[jumps[far]] else above
            )


def by_object(objects: Ints, parents: Ints, count: Int, dominators: Ints) -> None:
    at: Int
    with cython.nogil:
        for at in range(1, count):
            dominators[objects[at]] = objects[parents[at]] if parents[at] else -1


def retained_by_class(
    order: Ints,
    dominators: Ints,
    type_of: Ints,
    class_of: Ints,
    words: Unsigned,
    children: Ints,
    siblings: Ints,
    depths: Longs,
    retained: Longs,
) -> None:
    """A class retains all that the tree's walk passes while it is inside one of the class's objects.

    `children` starts as -1.
    """
    place: Int
    count: Int = len(order)
    node: Int = -1
    passed: Int = 0
    with cython.nogil:
        for place in range(count):
            child: Int = order[place]
            if dominators[child] < 0:
                siblings[child], node = node, child
            else:
                siblings[child] = children[dominators[child]]
                children[dominators[child]] = child
        while node >= 0:
            name: Int = class_of[type_of[node]]
            if not depths[name]:
                retained[name] -= passed
            depths[name] += 1
            passed += words[node]
            if children[node] >= 0:
                node = children[node]
                continue
            while node >= 0:
                name = class_of[type_of[node]]
                depths[name] -= 1
                if not depths[name]:
                    retained[name] += passed
                if siblings[node] >= 0:
                    node = siblings[node]
                    break
                node = dominators[node]
