"""The metronome heap: each region is cut into cells of one size class, or is a leaf. Nothing ever moves."""

import numpy as np

from tgcview.vm.heap.objects import Array, ObjectTable
from tgcview.vm.spaces import arraylets
from tgcview.vm_protocol.options import MAX_HEAP_BYTES, REGION_BYTES


def _size_classes() -> Array:
    """Each is an eighth larger than the one before, rounded up to 8 bytes."""
    sizes = [16]
    while sizes[-1] < REGION_BYTES:
        sizes.append(min(REGION_BYTES, -(-sizes[-1] * 9 // 64) * 8))
    return np.array(sizes)


CELL_BYTES = _size_classes()
_CELLS_IN_REGION = REGION_BYTES // CELL_BYTES
FREE, LEAF = -1, -2


class Cells:
    name = "Cells"
    base = MAX_HEAP_BYTES

    def __init__(self, size: int) -> None:
        self.size = self.free_bytes = size
        self.kind: Array = np.full(size // REGION_BYTES, FREE, np.int8)
        """For each region, its size class, FREE or LEAF."""
        self.spine: Array = np.zeros(len(self.kind), np.int64)
        """For a leaf, the address of its array."""
        self.free_cells: list[Array] = [np.zeros(0, np.int64) for _ in CELL_BYTES]

    def holds(self, addresses: Array) -> Array:
        return (addresses >= self.base) & (addresses < self.base + self.size)

    def place(self, sizes: Array) -> Array:
        """The addresses of the objects, up to the first that needs more regions than are free."""
        spines, leaves = arraylets.split(sizes, REGION_BYTES)
        classes = CELL_BYTES.searchsorted(spines).astype(np.int8)
        order, counts = classes.argsort(kind="stable"), np.bincount(classes, minlength=len(CELL_BYTES))
        firsts = np.cumsum(counts) - counts
        # Each object's index past the free cells of its class: negative if a free cell is left for it.
        beyond = np.empty(len(sizes), np.int64)
        beyond[order] = np.arange(len(sizes)) - (firsts + [len(cells) for cells in self.free_cells]).repeat(
            counts
        )
        opens = (beyond >= 0) & (beyond % _CELLS_IN_REGION[classes] == 0)
        free, taken = np.flatnonzero(self.kind == FREE), np.cumsum(opens + leaves)
        count = int(taken.searchsorted(len(free), "right"))

        addresses = np.zeros(count, np.int64)
        for kind in np.flatnonzero(counts).tolist():
            members = order[firsts[kind] : firsts[kind] + counts[kind]]
            members, cells = members[members < count], self.free_cells[kind]
            if len(members) > len(cells):
                cells = np.append(cells, self._cut(free[taken[members[opens[members]]] - 1], kind))
            addresses[members], self.free_cells[kind] = cells[: len(members)], cells[len(members) :]
        for array in np.flatnonzero(leaves[:count]).tolist():
            regions = free[taken[array] - opens[array] - leaves[array] :][: leaves[array]]
            self.kind[regions], self.spine[regions] = LEAF, addresses[array]
        self._count_free()
        return addresses

    def sweep(self, objects: ObjectTable) -> None:
        """Every object in the table is live. A region with none is free for any use."""
        addresses = objects.address[1 : objects.top]
        homes, offsets = np.divmod(addresses - self.base, REGION_BYTES)
        arrays = addresses[objects.size[1 : objects.top] > REGION_BYTES]
        occupied = (self.kind == LEAF) & np.isin(self.spine, arrays)
        occupied[homes] = True
        self.kind[~occupied] = FREE
        cell_counts = np.where(self.kind >= 0, _CELLS_IN_REGION[self.kind], 0)
        firsts = np.cumsum(cell_counts) - cell_counts
        vacant = np.ones(cell_counts.sum(), np.bool_)
        vacant[firsts[homes] + offsets // CELL_BYTES[self.kind[homes]]] = False
        regions = np.arange(len(self.kind)).repeat(cell_counts)[vacant]
        classes = self.kind[regions]
        cells = (
            self.base
            + regions * REGION_BYTES
            + (np.flatnonzero(vacant) - firsts[regions]) * CELL_BYTES[classes]
        )
        ends = np.cumsum(np.bincount(classes, minlength=len(CELL_BYTES)))
        self.free_cells = np.split(cells[classes.argsort(kind="stable")], ends[:-1])
        self._count_free()

    def _cut(self, regions: Array, kind: int) -> Array:
        self.kind[regions] = kind
        offsets = np.arange(_CELLS_IN_REGION[kind]) * CELL_BYTES[kind]
        cells: Array = (self.base + regions[:, None] * REGION_BYTES + offsets).ravel()
        return cells

    def _count_free(self) -> None:
        in_cells = CELL_BYTES @ [len(cells) for cells in self.free_cells]
        self.free_bytes = int(in_cells + np.count_nonzero(self.kind == FREE) * REGION_BYTES)
