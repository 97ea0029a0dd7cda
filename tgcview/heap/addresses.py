"""Finds objects by their addresses, while a dump is read."""

from collections.abc import Iterator

import numpy as np

from tgcview.heap import lookup
from tgcview.heap.graph import Column

STEP = 1 << 18
"""Work on whole columns is done in pieces of this many, so that its temporary arrays stay small."""


class AddressIndex:
    def __init__(self, addresses: Column) -> None:
        """Sorts `addresses` in place, and keeps them."""
        self._numbers = addresses.argsort(kind="stable").astype(np.int32)
        addresses.sort(kind="stable")
        self._ascending = addresses
        lowest, span = (int(addresses[0]), int(addresses[-1] - addresses[0])) if len(addresses) else (0, 0)
        self._shift = (span // (len(addresses) // 8 + 1)).bit_length()
        bounds = lowest + (np.arange((span >> self._shift) + 1, dtype=np.int64) << self._shift)
        self._directory = np.append(addresses.searchsorted(bounds), len(addresses)).astype(np.int32)

    def find(self, wanted: object, into: Column | None = None) -> Column:
        """Each one's number, or -1."""
        addresses = np.ascontiguousarray(wanted, np.int64)
        found = np.empty(len(addresses), np.int32) if into is None else into
        columns = (addresses.data, self._ascending.data, self._numbers.data, self._directory.data)
        lookup.find(*columns, self._shift, found.data)
        return found

    def alignment(self) -> int:
        bits = int(np.bitwise_or.reduce(self._ascending))
        return bits & -bits

    def gaps(self) -> Iterator[tuple[Column, Column]]:
        """Objects, and the bytes from each to the next one in the heap."""
        for first in range(0, len(self._ascending) - 1, STEP):
            gaps = np.diff(self._ascending[first : first + STEP + 1])
            yield self._numbers[first : first + len(gaps)], gaps
