"""A range of addresses with an address-ordered free list."""

from collections import Counter
from typing import Protocol

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.options import MAX_HEAP_BYTES, REGION_BYTES

MIN_FREE_BYTES = 768
"""A smaller gap is not worth a free entry, and becomes dark matter."""


def whole_regions(size: float) -> int:
    return -int(-size // REGION_BYTES) * REGION_BYTES


class Source(Protocol):
    """Where a thread gets its TLHs, and room for the objects that are too large for one."""

    @property
    def searches(self) -> int: ...

    @property
    def trimmed_bytes(self) -> int: ...

    def take(self, size: int) -> int | None: ...

    def take_chunk(self, least: int, wanted: int) -> tuple[int, int] | None: ...

    def discard(self, size: int) -> None: ...


class Space(Protocol):
    """A range of addresses that is swept and compacted as one."""

    name: str
    base: int

    @property
    def size(self) -> int: ...

    @property
    def free_bytes(self) -> int: ...

    @property
    def dark_bytes(self) -> int: ...

    def holds(self, addresses: Array) -> Array: ...

    def free_entries(self) -> tuple[Array, Array]: ...

    def sweep(self, addresses: Array, sizes: Array) -> None: ...


class Pool:
    """Each `number` has an address range of its own, large enough for any heap."""

    def __init__(self, name: str, number: int, size: int) -> None:
        self.name = name
        self.base = number * MAX_HEAP_BYTES
        self.free_bytes = 0
        self.searches = 0
        """Free entries passed over as too small."""
        self.trimmed_bytes = 0
        """Remainders of free entries that were too small to keep."""
        self.large_sizes: Counter[int] = Counter()
        """Counts, by size, of objects allocated outside a TLH or copy cache since the previous collection."""
        self.clear(size)

    @property
    def end(self) -> int:
        return self.base + self.size

    @property
    def free_list_bytes(self) -> int:
        """The real memory that the free list takes."""
        return self._starts.nbytes + self._sizes.nbytes

    @property
    def largest_free_bytes(self) -> int:
        return int(self._sizes.max(initial=0))

    @property
    def unsearched(self) -> tuple[int, int]:
        """The size and free bytes of the part of the pool that no allocation has searched yet."""
        entry = max(self._head, self._furthest)
        if entry >= len(self._starts):
            return 0, 0
        return self.end - self._starts.item(entry), int(self._sizes[entry:].sum())

    def holds(self, addresses: Array) -> Array:
        return (addresses >= self.base) & (addresses < self.end)

    def free_entries(self) -> tuple[Array, Array]:
        """Their addresses and their sizes."""
        left = self._sizes > 0
        return self._starts[left], self._sizes[left]

    def clear(self, size: int) -> None:
        self.size = size
        self.sweep(np.empty(0, np.int64), np.empty(0, np.int64))

    def sweep(self, addresses: Array, sizes: Array) -> None:
        """Rebuild the free list from the gaps between the live objects, given in address order."""
        starts = np.append(self.base, addresses + sizes)
        self.dark_bytes = 0
        self._set_entries(starts, np.append(addresses, self.end) - starts)

    def cover(self, base: int, size: int, starts: Array, sizes: Array) -> None:
        """Move to this range, and take the parts of these free entries that lie in it."""
        self.base, self.size = base, size
        lows = starts.clip(base, self.end)
        self._set_entries(lows, (starts + sizes).clip(base, self.end) - lows)

    def discard(self, size: int) -> None:
        """Count bytes that were taken, and that no object will use."""
        self.dark_bytes += size

    def take(self, size: int) -> int | None:
        """The address of exactly `size` bytes, by first fit."""
        chunk = self.take_chunk(size, size)
        if chunk is None:
            return None
        self.dark_bytes += chunk[1] - size
        self.trimmed_bytes += chunk[1] - size
        self.large_sizes[size] += 1
        return chunk[0]

    def take_chunk(self, least: int, wanted: int) -> tuple[int, int] | None:
        """Address and size of `wanted` bytes, or fewer, from the first entry that has `least`.

        A remainder too small for the free list is included.
        """
        entry = self._first_fit(least)
        if entry is None:
            return None
        start, available = self._starts.item(entry), self._sizes.item(entry)
        size = wanted if available - wanted >= MIN_FREE_BYTES else available
        self._starts[entry] = start + size
        self._sizes[entry] = available - size
        self.free_bytes -= size
        self._last_taken = entry
        return start, size

    def give_back(self, size: int) -> None:
        """Return the end of the chunk that was taken last."""
        self._starts[self._last_taken] -= size
        self._sizes[self._last_taken] += size
        self.free_bytes += size

    def grow(self, amount: int) -> None:
        starts, sizes = self.free_entries()
        if len(starts) and starts[-1] + sizes[-1] == self.end:
            sizes[-1] += amount
        else:
            starts, sizes = np.append(starts, self.end), np.append(sizes, amount)
        self.size += amount
        self._set_entries(starts, sizes)

    def shrink(self, amount: int) -> int:
        """Give up whole free regions from the end, `amount` at most, and say how much that was."""
        starts, sizes = self.free_entries()
        if not len(starts) or starts[-1] + sizes[-1] != self.end:
            return 0
        amount = max(0, min(amount, int(sizes[-1]))) // REGION_BYTES * REGION_BYTES
        sizes[-1] -= amount
        self.size -= amount
        self._set_entries(starts, sizes)
        return amount

    def _set_entries(self, starts: Array, sizes: Array) -> None:
        usable = sizes >= MIN_FREE_BYTES
        self._starts: Array = starts[usable]
        self._sizes: Array = sizes[usable]
        self._head = self._furthest = self._last_taken = 0
        self.free_bytes = int(self._sizes.sum())
        self.dark_bytes += int(sizes.sum()) - self.free_bytes

    def _first_fit(self, size: int) -> int | None:
        if size > self.free_bytes:
            self._furthest = len(self._sizes)
            return None
        sizes = self._sizes
        while not sizes.item(self._head):
            self._head += 1
        if sizes.item(self._head) >= size:
            return self._head
        # Search in growing windows, so that an early match is cheap on a long list.
        low, width = self._head, 256
        while low < len(sizes):
            window = sizes[low : low + width]
            hit = int((window >= size).argmax())
            found = window.item(hit) >= size
            self.searches += int(np.count_nonzero(window[:hit] if found else window))
            self._furthest = max(self._furthest, low + (hit if found else len(window)))
            if found:
                return low + hit
            low, width = low + width, width * 8
        return None
