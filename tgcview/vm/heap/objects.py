"""The object table: one row for each object, in NumPy columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tgcview.ti.heap import Scan
from tgcview.vm.heap.references import ReferenceTable
from tgcview.vm_protocol.options import MAX_AGE

Array = NDArray[Any]

OLD = MAX_AGE + 1
"""The age of an object in tenure."""
MARKED, SCANNED, DIRTY, WRITTEN = 1, 2, 4, 8
"""Flags. The write barrier sets the last two: DIRTY for a marker, WRITTEN for the regions' card lists."""
_WIDE = 1024
"""From this many slots, an array is quicker to scan on its own."""
_COLUMNS = ("address", "size", "java_class", "age", "flags")
_WEAK_ROOTS = Scan.STRING_TABLE | Scan.JNI_WEAK


@dataclass(eq=False)
class Roots:
    """References from outside the heap. A collection rewrites them."""

    rows: Array
    kind: Scan = Scan.THREADS
    names: tuple[str, ...] = ()
    """The variables' names, for the first rows."""


class ObjectTable:
    """A reference is a row number, and 0 is null. A collection renumbers rows, so only roots and slots
    may hold one across it.

    Rows below `settled` are old objects that a scavenge neither visits nor renumbers. Those of them
    that refer to a later row are in the remembered set.
    """

    def __init__(self) -> None:
        self.address: Array = np.zeros(1024, np.int64)
        self.size: Array = np.zeros(1024, np.int32)
        self.java_class: Array = np.zeros(1024, np.uint8)
        self.age: Array = np.zeros(1024, np.uint8)
        self.flags: Array = np.zeros(1024, np.uint8)
        self.slot_start: Array = np.zeros(1025, np.int32)
        """Row r owns slots[slot_start[r] : slot_start[r + 1]]."""
        self.slots: Array = np.zeros(1024, np.int32)
        self.top = 1
        self.settled = 1
        self.remembered: set[int] = set()
        self.roots: list[Roots] = []
        self.weak_roots: list[Roots] = []
        """They keep nothing alive, and become null when their object is dropped."""
        self.references = ReferenceTable()
        self.snapshot = False
        """While set, new objects are born marked, and a reference is marked as it is overwritten."""

    @property
    def columns(self) -> list[Array]:
        return [getattr(self, name) for name in (*_COLUMNS, "slot_start", "slots")] + self.references.columns

    def new_roots(self, count: int, kind: Scan = Scan.THREADS) -> Roots:
        roots = Roots(np.zeros(count, np.int32), kind)
        (self.weak_roots if kind in _WEAK_ROOTS else self.roots).append(roots)
        return roots

    def root_rows(self) -> Array:
        return np.concatenate([*(roots.rows for roots in self.roots), self.references.finalizer_queue])

    def append(
        self, addresses: Array, sizes: Array, classes: Array, age: int, slot_start: Array, slots: Array
    ) -> None:
        """`slot_start` has one entry more than there are objects, and may count from anywhere."""
        first, end = self.top, self.top + len(sizes)
        first_slot = int(self.slot_start[first])
        self._reserve(end, first_slot + len(slots))
        self.address[first:end] = addresses
        self.size[first:end] = sizes
        self.java_class[first:end] = classes
        self.age[first:end] = age
        self.flags[first:end] = MARKED | SCANNED if self.snapshot else 0
        np.add(slot_start, first_slot - int(slot_start[0]), out=self.slot_start[first : end + 1])
        self.slots[first_slot : first_slot + len(slots)] = slots
        self.top = end

    def slots_of(self, row: int) -> Array:
        """A view, for reading. Writes go through `store`."""
        return self.slots[self.slot_start[row] : self.slot_start[row + 1]]

    def store(self, holder: int, indexes: Array, values: Array) -> None:
        """Write references, through the barriers."""
        slots = self.slots_of(holder)
        if self.snapshot:
            self.flags[slots[indexes]] |= MARKED
        slots[indexes] = values
        self.flags[holder] |= DIRTY | WRITTEN
        if holder < self.settled and values.max(initial=0) >= self.settled:
            self.remembered.add(holder)

    def slot_positions(self, rows: Array) -> Array:
        """Where in `slots` the references of these objects are, in their order."""
        starts = self.slot_start[rows]
        counts = self.slot_start[rows + 1] - starts
        positions: Array = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        positions += np.arange(len(positions))
        return positions

    def scan_remembered(self) -> tuple[Array, int]:
        """The positions of the settled slots that refer to a later row, and how many slots were read."""
        rows = np.array(sorted(self.remembered), np.intp)
        counts = self.slot_start[rows + 1] - self.slot_start[rows]
        narrow = self.slot_positions(rows[counts < _WIDE])
        found = [narrow[self.slots[narrow] >= self.settled]]
        for row in rows[counts >= _WIDE].tolist():
            found.append(self.slot_start[row] + np.flatnonzero(self.slots_of(row) >= self.settled))
        return np.concatenate(found), int(counts.sum())

    def retain(self, start: int, survivors: Array, inbound: Array) -> None:
        """Drop every row from `start` on but `survivors`, and settle the old ones among them.

        `inbound` gives the positions of all slots below row `start` that refer to a row from there on.
        """
        old = self.age[survivors] == OLD
        rows = np.concatenate([survivors[old], survivors[~old]])
        end = start + len(rows)
        # Entry 0 stands for every row below `start`, and those keep their numbers.
        shift = np.zeros(self.top - start + 1, np.int32)
        shift[rows - (start - 1)] = np.arange(start, end) - rows

        def forwarded(references: Array) -> Array:
            moved: Array = references + shift[np.maximum(references - (start - 1), 0)]
            return moved

        slots = forwarded(self.slots[self.slot_positions(rows)])
        counts = self.slot_start[rows + 1] - self.slot_start[rows]
        first_slot = int(self.slot_start[start])
        self.slots[first_slot : first_slot + len(slots)] = slots
        self.slot_start[start + 1 : end + 1] = first_slot + np.cumsum(counts)
        for name in _COLUMNS:
            column = getattr(self, name)
            column[start:end] = column[rows]
        self.slots[inbound] = forwarded(self.slots[inbound])
        for roots in self.roots:
            roots.rows[:] = forwarded(roots.rows)
        for roots in self.weak_roots:
            if (later := roots.rows >= start).any():
                roots.rows[later] = forwarded(roots.rows[later]) * np.isin(roots.rows[later], rows)
        self.references.renumber(forwarded)
        self.top = end
        self.settled = start + int(np.count_nonzero(old))

        newly_settled = slots[: self.slot_start[self.settled] - first_slot]
        to_young = np.concatenate(
            [
                inbound[self.slots[inbound] >= self.settled],
                first_slot + np.flatnonzero(newly_settled >= self.settled),
            ]
        )
        # Searching with another dtype would convert the whole column first.
        holders = self.slot_start[: end + 1].searchsorted(to_young.astype(np.int32), "right") - 1
        self.remembered = set(holders[np.diff(holders, prepend=-1) != 0].tolist())

    def _reserve(self, rows: int, slots: int) -> None:
        if rows > len(self.size):
            capacity = rows + rows // 2
            for name in _COLUMNS:
                setattr(self, name, _enlarged(getattr(self, name), capacity))
            self.slot_start = _enlarged(self.slot_start, capacity + 1)
        if slots > len(self.slots):
            self.slots = _enlarged(self.slots, slots + slots // 2)


def _enlarged(column: Array, capacity: int) -> Array:
    larger = np.empty(capacity, column.dtype)
    larger[: len(column)] = column
    return larger
