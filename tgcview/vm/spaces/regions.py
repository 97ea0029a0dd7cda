"""The balanced heap: regions of one size, each bound to a NUMA node, and the contexts that allocate in them."""

from collections.abc import Iterator

import numpy as np

from tgcview.vm.heap.objects import Array, ObjectTable
from tgcview.vm.spaces import arraylets
from tgcview.vm.spaces.pool import MIN_FREE_BYTES
from tgcview.vm_protocol.options import MAX_HEAP_BYTES, VmOptions

UNCOMMITTED, FREE, OBJECTS, LEAF = range(4)
MAX_REGION_AGE = 24


class Regions:
    name = "Regions"
    base = MAX_HEAP_BYTES

    def __init__(self, options: VmOptions) -> None:
        self.region_bytes = options.region_bytes
        self.count = count = options.max_heap_bytes // options.region_bytes
        self.node: Array = np.arange(count) * options.numa_nodes // count
        self.state: Array = np.full(count, UNCOMMITTED, np.uint8)
        self.context: Array = np.zeros(count, np.int64)
        """The node whose threads use the region. A context that runs out takes regions of other nodes."""
        self.age: Array = np.zeros(count, np.int64)
        """Partial collections that its objects have been through. Eden is 0."""
        self.top: Array = np.zeros(count, np.int64)
        self.projected: Array = np.zeros(count)
        """The projected live bytes of each region."""
        self.spine: Array = np.zeros(count, np.int64)
        """For a leaf, the address of its array."""
        self._commit_order = (np.arange(count) - self.node.searchsorted(self.node)).argsort(kind="stable")
        self.commit(options.initial_heap_bytes // options.region_bytes)

    @property
    def committed(self) -> int:
        return int(np.count_nonzero(self.state))

    @property
    def free(self) -> int:
        return int(np.count_nonzero(self.state == FREE))

    @property
    def groups(self) -> Array:
        """Objects move only among regions of one context and age, which have the same number here."""
        numbers: Array = self.context * (MAX_REGION_AGE + 1) + self.age
        return numbers

    def holds(self, addresses: Array) -> Array:
        return (addresses >= self.base) & (addresses < self.base + self.count * self.region_bytes)

    def of(self, addresses: Array) -> Array:
        numbers: Array = (addresses - self.base) >> (self.region_bytes.bit_length() - 1)
        return numbers

    def footprints(self, sizes: Array) -> Array:
        return arraylets.split(sizes, self.region_bytes)[0]

    def used_bytes(self, objects: ObjectTable) -> Array:
        """By region."""
        rows = slice(1, objects.top)
        return np.bincount(self.of(objects.address[rows]), self.footprints(objects.size[rows]), self.count)

    def commit(self, count: int) -> None:
        """Commit regions, spread evenly over the nodes."""
        order = self._commit_order
        self.state[order[self.state[order] == UNCOMMITTED][:count]] = FREE

    def uncommit(self, count: int) -> None:
        order = self._commit_order[::-1]
        self.state[order[self.state[order] == FREE][:count]] = UNCOMMITTED

    def acquire(self, context: int, age: int, state: int = OBJECTS) -> int:
        """There must be a free region. One of the context's own node comes first."""
        free = self.state == FREE
        local = free & (self.node == context)
        region = int((local if local.any() else free).argmax())
        self.state[region], self.context[region], self.age[region] = state, context, age
        self.top[region] = self.projected[region] = 0
        return region

    def bump(self, region: int, size: int) -> int:
        address = self.base + region * self.region_bytes + int(self.top[region])
        self.top[region] += size
        self.projected[region] += size
        return address

    def fill(self, sizes: Array, regions: Iterator[int]) -> Array:
        """Addresses for the objects in their order, for as long as there are regions."""
        offsets = np.cumsum(np.append(0, sizes))
        addresses, done = np.zeros(len(sizes), np.int64), 0
        while done < len(sizes) and (region := next(regions, None)) is not None:
            fit = int(offsets.searchsorted(offsets[done] + self.region_bytes - self.top[region], "right")) - 1
            start = self.bump(region, int(offsets[fit] - offsets[done]))
            addresses[done:fit] = start + offsets[done:fit] - offsets[done]
            done = fit
        return addresses[:done]

    def release_leaves(self, objects: ObjectTable) -> None:
        """Free the leaves of dead arrays."""
        spines = objects.address[1 : objects.top][objects.size[1 : objects.top] > self.region_bytes]
        self.state[(self.state == LEAF) & ~np.isin(self.spine, spines)] = FREE

    def move_spines(self, objects: ObjectTable, rows: Array, targets: Array) -> None:
        """Point leaves at their arrays' new addresses. Call it before the objects move."""
        large, spines = objects.size[rows] > self.region_bytes, self.spine.copy()
        for old, new in zip(objects.address[rows[large]], targets[large], strict=True):
            self.spine[spines == old] = new


class Eden:
    def __init__(self, regions: Regions, nodes: int) -> None:
        self.regions = regions
        self.contexts = [AllocationContext(self, node) for node in range(nodes)]
        self.budget = 0
        """Regions left before the next collection or mark increment. An arraylet can make it negative."""
        self.used = 0


class AllocationContext:
    """Where the threads of one NUMA node get their TLHs."""

    def __init__(self, eden: Eden, node: int) -> None:
        self._eden, self._regions, self._node = eden, eden.regions, node
        self.open_regions: list[int] = []
        self.searches = 0
        self.trimmed_bytes = 0

    def take(self, size: int) -> int | None:
        regions, leaves = self._regions, 0
        if size > regions.region_bytes:
            size, leaves = (part.item() for part in arraylets.split(np.array([size]), regions.region_bytes))
            if self._eden.budget <= 0 or regions.free <= leaves:
                return None
        region = self._region_with(size)
        if region is None:
            return None
        address = self._bump(region, size)
        self.trimmed_bytes += 0 if region in self.open_regions else self._room(region)
        for _ in range(leaves):
            regions.spine[self._acquire(LEAF)] = address
        return address

    def take_chunk(self, least: int, wanted: int) -> tuple[int, int] | None:
        region = self._region_with(least)
        if region is None:
            return None
        size = min(wanted, self._room(region))
        return self._bump(region, size), size

    def discard(self, size: int) -> None:
        """Eden is emptied as a whole, so its waste is not counted."""

    def _room(self, region: int) -> int:
        return self._regions.region_bytes - int(self._regions.top[region])

    def _bump(self, region: int, size: int) -> int:
        if self._room(region) - size < MIN_FREE_BYTES:
            self.open_regions.remove(region)
        return self._regions.bump(region, size)

    def _region_with(self, size: int) -> int | None:
        for region in self.open_regions:
            if self._room(region) >= size:
                return region
            self.searches += 1
        if self._eden.budget <= 0 or not self._regions.free:
            return None
        self.open_regions.append(self._acquire(OBJECTS))
        return self.open_regions[-1]

    def _acquire(self, state: int) -> int:
        self._eden.budget -= 1
        self._eden.used += 1
        return self._regions.acquire(self._node, 0, state)
