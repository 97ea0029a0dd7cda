"""Stop-the-world tracing of reachable objects."""

import numpy as np

from tgcview.vm.heap.objects import Array, ObjectTable

_NARROW = 16
"""Below this width a frontier is cheaper to follow one object at a time."""


class Trace:
    """Rows before `floor`, and those that `exempt` flags, count as live and are not passed through."""

    def __init__(self, objects: ObjectTable, floor: int = 1, exempt: Array | None = None) -> None:
        self.objects, self.floor, self._exempt = objects, floor, exempt
        self.marked: Array = np.zeros(objects.top - floor, np.bool_) if exempt is None else exempt.copy()

    def follow(self, seeds: Array) -> int:
        """Mark all that `seeds` reach, and say how many objects that added."""
        objects, floor, marked = self.objects, self.floor, self.marked
        before = np.count_nonzero(marked)
        claims = np.empty(len(marked), np.int32)
        references = seeds
        while len(references):
            found = (references[references >= floor] - floor).astype(np.intp)
            found = found[~marked[found]]
            # Removes duplicates without a sort: NumPy keeps only the last write to each index.
            claims[found] = order = np.arange(len(found), dtype=np.int32)
            found = found[claims[found] == order]
            marked[found] = True
            frontier = found + floor
            if len(frontier) < _NARROW:
                frontier = self._follow_chains(frontier.tolist())
            references = objects.slots[objects.slot_positions(frontier)]
        return int(np.count_nonzero(marked) - before)

    def scan(self, rows: Array) -> int:
        """Follow the references that these objects hold."""
        return self.follow(self.objects.slots[self.objects.slot_positions(rows)])

    def covers(self, rows: Array) -> Array:
        inside: Array = rows >= self.floor
        if self._exempt is not None:
            inside[inside] = ~self._exempt[rows[inside] - self.floor]
        return inside

    def reached(self, rows: Array) -> Array:
        live: Array = rows < self.floor
        live[~live] = self.marked[rows[~live] - self.floor]
        return live

    def live(self) -> Array:
        """The marked rows, ascending."""
        return np.flatnonzero(self.marked) + self.floor

    def _follow_chains(self, stack: list[int]) -> Array:
        """Scan marked objects until none is left or the work widens, and return those still to scan."""
        starts, slots, floor = self.objects.slot_start.data, self.objects.slots.data, self.floor
        is_marked = self.marked.view(np.uint8).data
        while 0 < len(stack) < 2 * _NARROW and starts[stack[-1] + 1] - starts[stack[-1]] <= _NARROW:
            row = stack.pop()
            for target in slots[starts[row] : starts[row + 1]]:
                if target >= floor and not is_marked[target - floor]:
                    is_marked[target - floor] = 1
                    stack.append(target)
        return np.array(stack, np.intp)
