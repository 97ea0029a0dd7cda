"""Compiled: one pass over the records of a portable heap dump. Addresses are coded as distances, in 4 bytes."""

import cython

if not cython.compiled:
    from tgcview.heap.columns import Bytes, Int, Longs, Unsigned

AT, ADDRESS, OBJECTS, REFERENCES, LONGEST = range(5)
STATE_SIZE = 10
"""After those come the next place in the cache of four classes, and that cache. The loop spells all of them out."""
MORE, ENDED, CUT, UNKNOWN_TAG = range(4)
INSTANCE, CLASS, OBJECT_ARRAY, VALUES = range(4)
"""What `kinds` has. VALUES is followed by the other seven types of primitive array."""


@cython.cfunc
@cython.inline
def _signed(data: Bytes, at: Int, size: Int) -> Int:
    """No true value needs more than 57 bits, so leaving out the highest byte keeps sums from overflowing."""
    place: Int
    if size == 8:
        at, size = at + 1, 7
    value: Int = data[at]
    if value > 127:
        value -= 256
    for place in range(1, size):
        value = value * 256 + data[at + place]
    return value


@cython.cfunc
@cython.inline
def _unsigned(data: Bytes, at: Int, size: Int) -> Int:
    one: Int = 1
    return _signed(data, at, size) & ((one << min(56, 8 * size)) - 1)


def records(
    data: Bytes,
    stop: Int,
    word: Int,
    all_hashed: Int,
    sized: Int,
    state: Longs,
    addresses: Longs,
    classes: Longs,
    kinds: Longs,
    sizes: Longs,
    hashes: Longs,
    ends: Unsigned,
    raw: Longs,
) -> int:
    """Reads the records that begin before `stop`. With an empty `raw`, references are only counted.

    `classes` has an object's class, an array's element class, or a class record's offset. `sizes` has an
    array's bytes if the dump is `sized`, and else its length; and a class's size of an instance.
    `hashes` has an object's 32-bit hash, or 0 where the dump has none.
    """
    total: Int = len(data)
    at: Int = state[0]
    address: Int = state[1]
    storing: Int = len(raw)
    mask: Int = 0xFFFFFFFF if word == 4 else 0xFFFFFFFFFFFFFF
    objects: Int = 0
    count: Int = 0
    outcome: Int = 0
    slot: Int
    while at < stop:
        tag: Int = data[at]
        flags: Int = data[at + 1] if at + 1 < total else 0
        kind: Int = 0
        gap: Int = 1 << (flags >> 6)
        width: Int = 1 << (flags >> 4 & 3)
        hashed: Int = 2 if all_hashed else 4 if flags & (8 if tag == 6 else 2) else 0
        first: Int = at + 2
        references: Int = 0
        fixed: Int = word + hashed + 4
        if tag >= 0x40:
            first, gap, width = at + 1, 1 + (tag >> 2 & 1), 1 << (tag & 3)
            references, fixed = (
                tag >> 3 & (3 if tag >= 0x80 else 7),
                2 * all_hashed + (0 if tag >= 0x80 else word),
            )
        elif tag >= 0x20:
            kind, first, gap = 3 + (tag >> 2 & 7), at + 1, 1 << (tag & 3)
            fixed = gap + 2 * all_hashed + 4 * sized
        elif tag == 7:
            kind, gap = 3 + (flags >> 5), word if flags & 0x10 else 1
            fixed = gap + hashed + 4 * sized
        elif tag == 6:
            kind, fixed = 1, 4 + hashed + word + 2
        elif tag == 5 or tag == 8:
            kind = 2
        elif tag != 4:
            outcome = 1 if tag == 3 else 3
            break
        body: Int = first + gap
        after: Int = body + fixed
        if after <= total and kind == 1:
            after += _unsigned(data, after - 2, 2) + 4
        if after <= total and tag < 0x20 and kind < 3:
            references = _unsigned(data, after - 4, 4)
        listed: Int = after
        after += references * width + (4 + 4 * sized if tag == 8 else 0)
        if after > total:
            outcome = 2
            break
        address = (address + 4 * _signed(data, first, gap)) & mask
        addresses[objects], kinds[objects], classes[objects], sizes[objects] = address, kind, 0, 0
        if tag >= 0x80:
            classes[objects] = state[6 + (tag >> 5 & 3)]
        elif kind == 1:
            classes[objects], sizes[objects] = body + 4 + hashed, _unsigned(data, body, 4)
        elif kind < 3:
            classes[objects] = _unsigned(data, body, word)
        hashes[objects] = 0
        if hashed == 4 and tag < 0x20:
            hashes[objects] = _unsigned(data, body + (4 if tag == 6 else gap if tag == 7 else word), 4)
        if kind == 0 and tag < 0x80:
            state[6 + state[5]], state[5] = classes[objects], (state[5] + 1) & 3
        if kind >= 2 and sized and tag != 5:
            sizes[objects] = 4 * _unsigned(data, after - 4, 4)
        elif kind >= 2:
            sizes[objects] = (
                _unsigned(data, body, gap)
                if kind > 2
                else references
                if tag == 5
                else _unsigned(data, after - 4, 4)
            )
        for slot in range(references if storing else 0):
            raw[count + slot] = (address + 4 * _signed(data, listed + slot * width, width)) & mask
        count += references
        state[4] = max(state[4], references)
        ends[objects] = count & 0xFFFFFFFF
        objects += 1
        at = after
    state[0], state[1], state[2], state[3] = at, address, objects, count
    return outcome
