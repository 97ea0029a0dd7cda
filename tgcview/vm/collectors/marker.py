"""Marking in increments, between which the application runs and other collections move objects."""

import math
from typing import NamedTuple

import numpy as np

from tgcview.vm.collectors.tracing import Trace
from tgcview.vm.heap.objects import DIRTY, MARKED, SCANNED, WRITTEN, Array, ObjectTable

_PACKET = 16_384


class Traced(NamedTuple):
    objects: int
    size: int
    """Bytes of the objects that have references. The others are marked without being read."""


class Marker:
    """Its state is in the objects' flags, so it follows them when they are renumbered."""

    def __init__(self, objects: ObjectTable, old_only: bool = False) -> None:
        self._objects, self._old_only = objects, old_only
        self.exhausted = True

    def start(self) -> None:
        objects = self._objects
        objects.flags[: objects.top] &= WRITTEN
        objects.flags[0] = MARKED | SCANNED
        self._shade(objects.root_rows())
        self.exhausted = False

    def trace(self, max_objects: float = math.inf, max_bytes: float = math.inf) -> Traced:
        objects, flags = self._objects, self._objects.flags
        packets = [self._unscanned()]
        count = size = 0
        while packets and count < max_objects and size < max_bytes:
            waiting = packets.pop()
            if not len(waiting):
                continue
            rows = waiting[: math.ceil(min(_PACKET, max_objects - count))]
            read = np.cumsum(objects.size[rows] * (objects.slot_start[rows + 1] > objects.slot_start[rows]))
            rows = rows[: read.searchsorted(max_bytes - size) + 1]
            flags[rows] = flags[rows] & WRITTEN | MARKED | SCANNED
            packets += [waiting[len(rows) :], self._shade(objects.slots[objects.slot_positions(rows)])]
            count, size = count + len(rows), size + read.item(len(rows) - 1)
        self.exhausted = not any(len(packet) for packet in packets)
        return Traced(count, size)

    def clean_cards(self) -> Array:
        """Scan again the objects that were written to after their scan, and say which they are."""
        dirty = self.dirty()
        self._objects.flags[dirty] &= WRITTEN | MARKED
        self.exhausted = False
        return dirty

    def dirty(self) -> Array:
        return self._having(SCANNED | DIRTY, SCANNED | DIRTY)

    def complete(self) -> tuple[Trace, int]:
        """Finish marking with a Trace. Also returns how many objects that marked."""
        trace = Trace(self._objects)
        trace.marked[self.marked() - 1] = True
        unscanned = self._unscanned()
        return trace, len(unscanned) + trace.scan(unscanned)

    def read_bytes(self, rows: Array) -> int:
        """The total size of the objects among `rows` that have references."""
        objects = self._objects
        return int(
            objects.size[rows] @ (objects.slot_start[rows + 1] > objects.slot_start[rows]).astype(np.int64)
        )

    def marked(self) -> Array:
        return self._having(MARKED, MARKED)

    def _unscanned(self) -> Array:
        return self._having(MARKED | SCANNED, MARKED)

    def _having(self, mask: int, value: int) -> Array:
        return np.flatnonzero(self._objects.flags[1 : self._objects.top] & mask == value) + 1

    def _shade(self, rows: Array) -> Array:
        objects = self._objects
        if self._old_only:
            rows = rows[rows < objects.settled]
        rows = np.sort(rows[objects.flags[rows] & MARKED == 0])
        objects.flags[rows] |= MARKED
        distinct: Array = rows[np.diff(rows, prepend=0) != 0]
        return distinct
