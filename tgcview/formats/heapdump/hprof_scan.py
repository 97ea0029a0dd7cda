"""Compiled: the two passes over an HPROF file's objects. Every length is checked against its segment."""

import cython

if not cython.compiled:
    from tgcview.heap.columns import Bytes, Int, Ints, Longs, Shorts, Unsigned

AT, OBJECTS, OTHERS, REFERENCES, LONGEST = range(5)
"""The places in `index`'s state. The compiled loop spells them out."""
DONE, PAST_THE_END, UNKNOWN_TAG = range(3)


@cython.cfunc
@cython.inline
def _u4(data: Bytes, at: Int) -> Int:
    high: Int = data[at]
    return high << 24 | data[at + 1] << 16 | data[at + 2] << 8 | data[at + 3]


@cython.cfunc
@cython.inline
def _id(data: Bytes, at: Int, size: Int) -> Int:
    """Without its highest bit, so that it is never negative."""
    return _u4(data, at) if size == 4 else (_u4(data, at) & 0x7FFFFFFF) << 32 | _u4(data, at + 4)


@cython.cfunc
@cython.inline
def _width(kind: Int, size: Int) -> Int:
    """Of a value of this basic type, or 0 if there is no such type."""
    return size if kind == 2 else 1 << (kind & 3) if 4 <= kind <= 11 else 0


@cython.cfunc
def _class_end(data: Bytes, at: Int, end: Int, size: Int) -> Int:
    """-1 if a type is unknown. Past `end` if the record is."""
    part: Int
    _entry: Int
    at += 7 * size + 9
    for part in range(3):
        if at + 2 > end:
            return end + 1
        count: Int = data[at] << 8 | data[at + 1]
        at += 2
        for _entry in range(count):
            at += size if part else 2
            if at >= end:
                return end + 1
            width: Int = _width(data[at], size)
            if not width:
                return -1
            at += 1 if part == 2 else 1 + width
    return at


def index(
    data: Bytes, end: Int, stop: Int, size: Int, state: Longs, ids: Longs, offsets: Longs, others: Longs
) -> int:
    """Lists the objects that begin before `stop`, and in `others` the offsets of classes and roots."""
    at: Int = state[0]
    objects: Int = 0
    listed: Int = 0
    outcome: Int = 0
    while at < stop:
        tag: Int = data[at]
        after: Int = end + 1
        references: Int = 0
        if tag == 0x21:
            if at + 2 * size + 9 <= end:
                references = _u4(data, at + 2 * size + 5)
                after, references = at + 2 * size + 9 + references, references // size + 1
        elif tag == 0x22:
            if at + size + 9 <= end:
                references = _u4(data, at + size + 5)
                after = at + 2 * size + 9 + references * size
        elif tag == 0x23:
            if at + size + 10 <= end:
                width: Int = _width(data[at + size + 9], 0)
                after = at + size + 10 + _u4(data, at + size + 5) * width if width else -1
        elif tag == 0x20:
            after = _class_end(data, at, end, size)
            references = (after - at) // size
        elif tag == 0xFF or tag == 5 or tag == 7:
            after = at + 1 + size
        elif 1 <= tag <= 8:
            after = at + 1 + size + (size if tag == 1 else 4 if tag == 4 or tag == 6 else 8)
        else:
            after = -1
        if after < 0 or after > end:
            outcome = 2 if after < 0 else 1
            break
        if 0x20 <= tag <= 0x23:
            ids[objects], offsets[objects] = _id(data, at + 1, size), at
            objects += 1
            state[3] += references
            state[4] = max(state[4], references)
        if tag <= 0x20 or tag == 0xFF:
            others[listed] = at
            listed += 1
        at = after
    state[0], state[1], state[2] = at, objects, listed
    return outcome


def references(
    data: Bytes,
    size: Int,
    offsets: Longs,
    layout: Longs,
    class_ids: Longs,
    class_words: Unsigned,
    first_fields: Ints,
    fields: Ints,
    links_class: Ints,
    first_statics: Ints,
    statics: Longs,
    cache: Ints,
    type_of: Ints,
    words: Unsigned,
    ends: Unsigned,
    raw: Longs,
    slots: Shorts,
) -> int:
    """Fills the objects' columns, and `raw` with the ids that they refer to. Returns how many those are.

    With n classes, type k is an instance of class k, n + k is that class's own object, 2n + t is an array of
    basic type t, and 2n an object whose class is missing. `layout` has an array's header, the size of a
    reference and the alignment. `fields` has the offset of each strong reference in an instance.
    """
    classes: Int = len(class_ids)
    count: Int = 0
    number: Int
    slot: Int
    for number in range(len(offsets)):
        at: Int = offsets[number]
        tag: Int = data[at]
        known: Int = -1
        target: Int = 0
        if tag != 0x23 and classes:
            wanted: Int = _id(data, at + (1 if tag == 0x20 else size + 5 if tag == 0x21 else size + 9), size)
            known = cache[(wanted >> 3) & 0xFFFF]
            if class_ids[known] != wanted:
                known = 0
                high: Int = classes - 1
                while known < high:
                    middle: Int = (known + high) >> 1
                    if class_ids[middle] < wanted:
                        known = middle + 1
                    else:
                        high = middle
                cache[(wanted >> 3) & 0xFFFF] = known
                known = known if class_ids[known] == wanted else -1
        type_of[number] = 2 * classes if known < 0 else known + classes if tag == 0x20 else known
        words[number] = 2 if known < 0 else class_words[type_of[number]]
        if tag >= 0x22:
            length: Int = _u4(data, at + size + 5)
            width: Int = layout[1] if tag == 0x22 else _width(data[at + size + 9], 0)
            words[number] = min(0xFFFFFFFF, ((layout[0] + length * width + layout[2] - 1) & -layout[2]) >> 3)
            if tag == 0x23:
                type_of[number] = 2 * classes + data[at + size + 9]
            for slot in range(length if tag == 0x22 else 0):
                target = _id(data, at + (2 + slot) * size + 9, size)
                if target:
                    raw[count], slots[count] = target, 0xFFFF
                    count += 1
        elif tag == 0x21 and known >= 0:
            length = _u4(data, at + 2 * size + 5)
            taken: Int = 0
            for slot in range(first_fields[known], first_fields[known + 1]):
                target = (
                    _id(data, at + 2 * size + 9 + fields[slot], size) if fields[slot] + size <= length else 0
                )
                if target:
                    raw[count + taken], slots[count + taken] = target, min(0xFFFF, slot - first_fields[known])
                    taken += 1
            count += taken
            if links_class[known]:
                raw[count], slots[count] = class_ids[known], 0xFFFF
                count += 1
        elif known >= 0:
            for slot in range(first_statics[known], first_statics[known + 1]):
                raw[count], slots[count] = statics[slot], min(0xFFFF, slot - first_statics[known])
                count += 1
        ends[number] = count
    return count
