"""Each policy's heap as a list of regions and free ranges, for the heap iterator."""

from abc import ABC, abstractmethod

import numpy as np

from tgcview.ti.heap import Region
from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.gencon import Gencon
from tgcview.vm.collectors.metronome import Metronome
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.objects import Array
from tgcview.vm.spaces import arraylets, cells, regions
from tgcview.vm.spaces.pool import MIN_FREE_BYTES, Space
from tgcview.vm_protocol.options import REGION_BYTES

ALIGNMENT, MIN_OBJECT_BYTES = 8, 16
_FREE, _LEAF = "free", "arraylet leaf"


class Layout(ABC):
    """Valid until the VM next runs."""

    name: str
    starts: Array
    """The regions' start addresses, ascending."""
    sizes: Array
    spines: Array
    """For a region that is a leaf, the address of its array, and otherwise 0."""

    def region(self, number: int) -> Region:
        name, least = self._describe(number)
        start, size, spine = self.starts.item(number), self.sizes.item(number), self.spines.item(number)
        return Region(name, start, start, size, ALIGNMENT if least else 0, least, spine or None)

    def number_of(self, address: int) -> int | None:
        number = int(self.starts.searchsorted(address, "right")) - 1
        return number if number >= 0 and address < self.starts[number] + self.sizes[number] else None

    def footprints(self, sizes: Array) -> Array:
        """What objects of these sizes take up in their own regions."""
        return sizes

    @abstractmethod
    def free(self) -> tuple[Array, Array]:
        """Addresses and sizes. No range crosses the end of a region."""

    @abstractmethod
    def _describe(self, number: int) -> tuple[str, int]:
        """A region's name, and the size of the smallest object that it can hold."""


class _Pools(Layout):
    def __init__(self, collector: Standard) -> None:
        named: dict[str, Space] = {"tenure": collector.tenure}
        if isinstance(collector, Gencon):
            named |= {"allocate": collector.nursery.allocate, "survivor": collector.nursery.survivor}
        self.name = "Generational" if len(named) > 1 else "Flat"
        self._spaces = sorted(named.items(), key=lambda entry: entry[1].base)
        self.starts, self.sizes = np.array([(space.base, space.size) for _, space in self._spaces]).T
        self.spines = np.zeros_like(self.starts)

    def free(self) -> tuple[Array, Array]:
        starts, sizes = zip(*(space.free_entries() for _, space in self._spaces), strict=True)
        return np.concatenate(starts), np.concatenate(sizes)

    def _describe(self, number: int) -> tuple[str, int]:
        return self._spaces[number][0], MIN_OBJECT_BYTES


class _Regions(Layout):
    name = "Balanced"

    def __init__(self, table: regions.Regions) -> None:
        committed = np.flatnonzero(table.state != regions.UNCOMMITTED)
        self._unit, self._state, self._age = table.region_bytes, table.state[committed], table.age[committed]
        self._top = np.where(self._state == regions.FREE, 0, table.top[committed])
        self.starts = table.base + committed * self._unit
        self.sizes = np.full(len(committed), self._unit)
        self.spines = np.where(self._state == regions.LEAF, table.spine[committed], 0)

    def footprints(self, sizes: Array) -> Array:
        return arraylets.split(sizes, self._unit)[0]

    def free(self) -> tuple[Array, Array]:
        room = self._unit - self._top
        usable = (self._state != regions.LEAF) & (room >= MIN_FREE_BYTES)
        return (self.starts + self._top)[usable], room[usable]

    def _describe(self, number: int) -> tuple[str, int]:
        if self._state[number] == regions.OBJECTS:
            return "old" if self._age[number] else "eden", MIN_OBJECT_BYTES
        return _FREE if self._state[number] == regions.FREE else _LEAF, 0


class _Cells(Layout):
    name = "Segregated"

    def __init__(self, heap: cells.Cells) -> None:
        self._heap = heap
        self.starts = heap.base + np.arange(len(heap.kind)) * REGION_BYTES
        self.sizes = np.full(len(heap.kind), REGION_BYTES)
        self.spines = np.where(heap.kind == cells.LEAF, heap.spine, 0)

    def footprints(self, sizes: Array) -> Array:
        rounded: Array = cells.CELL_BYTES[
            cells.CELL_BYTES.searchsorted(arraylets.split(sizes, REGION_BYTES)[0])
        ]
        return rounded

    def free(self) -> tuple[Array, Array]:
        lists = [*self._heap.free_cells, self.starts[self._heap.kind == cells.FREE]]
        sizes = np.append(cells.CELL_BYTES, REGION_BYTES).repeat([len(free) for free in lists])
        return np.concatenate(lists), sizes

    def _describe(self, number: int) -> tuple[str, int]:
        kind = self._heap.kind.item(number)
        if kind >= 0:
            return "size class", cells.CELL_BYTES.item(kind)
        return _FREE if kind == cells.FREE else _LEAF, 0


def layout_of(collector: Collector) -> Layout:
    if isinstance(collector, Balanced):
        return _Regions(collector.regions)
    if isinstance(collector, Metronome):
        return _Cells(collector.cells)
    assert isinstance(collector, Standard)
    return _Pools(collector)
