"""Compiled: merges the dominator tree's alike siblings, and folds the insides of collections.

A group's row has the columns PARENT to RETAINED. Group 0 is the top of the tree.
"""

import cython

from tgcview.heap import kinds

if not cython.compiled:
    from tgcview.heap.columns import Flags, Int, Ints, Longs, Shorts, Unsigned

PARENT, VIA, LABEL, CLASS, EXAMPLE, OBJECTS, OWN, RETAINED = range(8)
"""The compiled loop spells these out."""
WIDTH = 8


def group(
    order: Ints,
    before: Ints,
    came_by: Shorts,
    dominators: Ints,
    type_of: Ints,
    words: Unsigned,
    starts: Unsigned,
    targets: Ints,
    class_of: Ints,
    kind_of: Flags,
    first_labels: Ints,
    labels: Ints,
    at_top: Flags,
    table: Ints,
    rows: Longs,
    group_of: Ints,
) -> int:
    """Returns the number of groups. Once `rows` is full, an object with no group counts for its dominator's.

    `labels` has each type's slots from `first_labels`, after those of the roots. `at_top` marks the labels of
    static fields. `table` is a hash table of zeros, and `group_of` starts as zeros.
    """
    collection: Int = kinds.COLLECTION
    array: Int = kinds.ARRAY
    entry: Int = kinds.THREAD_LOCAL_ENTRY
    values: Int = kinds.VALUES
    text: Int = kinds.TEXT
    thread_local: Int = kinds.THREAD_LOCAL
    mask: Int = len(table) - 1
    most: Int = len(rows) // 8
    total: Int = len(order)
    count: Int = 1
    place: Int
    edge: Int
    _step: Int
    with cython.nogil:
        for place in range(total):
            node: Int = order[place]
            holder: Int = before[node]
            name: Int = class_of[type_of[node]]
            kind: Int = kind_of[name]
            parent: Int = group_of[dominators[node]] if dominators[node] >= 0 else 0
            if parent:
                # What several static fields of one class share belongs at the top, as those fields do.
                first: Int = first_labels[type_of[dominators[node]]]
                if first < first_labels[type_of[dominators[node]] + 1] and at_top[labels[first]]:
                    parent = 0
            via: Int = 0
            label: Int = -1
            found: Int = 0
            if holder < 0:
                label = labels[came_by[node]]
            else:
                via = group_of[holder]
                outer: Int = kind_of[rows[8 * via + 3]]
                holder_kind: Int = kind_of[class_of[type_of[holder]]]
                inside: Int = outer == collection and collection <= holder_kind <= entry
                if (
                    (inside and collection < kind <= entry)
                    or (inside and holder_kind == collection and kind in (collection, values))
                    or (outer == text and kind == values)
                ):
                    group_of[node] = via
                    rows[8 * via + 6] += words[node]
                    continue
                slot: Int = first_labels[type_of[holder]] + came_by[node]
                if not inside and holder_kind != array and slot < first_labels[type_of[holder] + 1]:
                    label = labels[slot]
                if holder_kind == entry:
                    # A thread-local's value is known by the field that holds the ThreadLocal.
                    for edge in range(starts[holder], starts[holder + 1]):
                        key: Int = targets[edge]
                        if key >= 0 and group_of[key] and kind_of[class_of[type_of[key]]] == thread_local:
                            via = group_of[key]
                if label >= 0 and at_top[label]:
                    parent = via = 0
                # The links of a list or a tree join the group of the first.
                above: Int = via
                for _step in range(4):
                    if above and not found and rows[8 * above + 3] == name and kind != collection:
                        alike: Int = above == via or rows[8 * above + 2] == label
                        if alike and parent in (above, via, rows[8 * above]):
                            found = above
                    above = rows[8 * above + 1]
            if not found:
                cell: Int = (parent * 40503 + via * 9973 + (label + 1) * 6700417 + name * 1640531527) & mask
                while table[cell] and not found:
                    row: Int = 8 * table[cell]
                    if (
                        rows[row] == parent
                        and rows[row + 1] == via
                        and rows[row + 2] == label
                        and rows[row + 3] == name
                    ):
                        found = table[cell]
                    cell = (cell + 7919) & mask
                if not found and count < most:
                    found = table[cell] = count
                    count += 1
                    row = 8 * found
                    rows[row], rows[row + 1], rows[row + 2], rows[row + 3], rows[row + 4] = (
                        parent,
                        via,
                        label,
                        name,
                        node,
                    )
            if found:
                rows[8 * found + 5] += 1
            else:
                found = parent
            group_of[node] = found
            rows[8 * found + 6] += words[node]
        for place in range(count - 1, 0, -1):
            rows[8 * place + 7] += rows[8 * place + 6]
            rows[8 * rows[8 * place] + 7] += rows[8 * place + 7]
        rows[7] += rows[6]
    return count
