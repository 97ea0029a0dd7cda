"""Compiled: addresses to object numbers."""

import cython

if not cython.compiled:
    from tgcview.heap.columns import Int, Ints, Longs


def find(wanted: Longs, ascending: Longs, numbers: Ints, directory: Ints, shift: Int, found: Ints) -> None:
    """`directory` has the first place in `ascending` for each range of 2**shift addresses."""
    place: Int
    count: Int = len(ascending)
    for place in range(len(wanted)):
        address: Int = wanted[place]
        found[place] = -1
        if count and ascending[0] <= address <= ascending[count - 1]:
            bucket: Int = (address - ascending[0]) >> shift
            low: Int = directory[bucket]
            high: Int = directory[bucket + 1]
            while low < high:
                middle: Int = (low + high) >> 1
                if ascending[middle] < address:
                    low = middle + 1
                else:
                    high = middle
            if ascending[low] == address:
                found[place] = numbers[low]
