"""Finding room for the objects that a collector copies."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm.spaces.pool import MIN_FREE_BYTES, Pool

NO_ROOM = 0
_CACHE_BYTES = 128 << 10


@dataclass
class CopyCaches:
    """The chunks that one collection copies into, in one space."""

    discarded_bytes: int = 0
    remainder_reuses: int = 0
    small_allocations: int = 0
    large_allocations: int = 0
    """Chunks for one object that is larger than a cache."""

    def place(self, pool: Pool, sizes: Array) -> Array:
        """A new address for each object, or NO_ROOM."""
        addresses = np.full(len(sizes), NO_ROOM, np.int64)
        waiting = np.arange(len(sizes))
        while len(waiting):
            placed = self._place_until_full(pool, sizes[waiting])
            addresses[waiting[: len(placed)]] = placed
            waiting = waiting[len(placed) :]
            waiting = waiting[sizes[waiting] <= pool.largest_free_bytes]
        return addresses

    def _place_until_full(self, pool: Pool, sizes: Array) -> Array:
        offsets = np.cumsum(np.append(0, sizes))
        offset = offsets.data
        shifts, counts = [], []
        done = 0
        while done < len(sizes):
            start = offset[done]
            size = offset[done + 1] - start
            chunk = pool.take_chunk(size, max(size, _CACHE_BYTES))
            if chunk is None:
                break
            if size > _CACHE_BYTES:
                self.large_allocations += 1
                pool.large_sizes[size] += 1
            else:
                self.small_allocations += 1
            fit = bisect_right(offset, start + chunk[1], done) - 1
            rest = start + chunk[1] - offset[fit]
            if rest >= MIN_FREE_BYTES:
                pool.give_back(rest)
                self.remainder_reuses += 1
            else:
                pool.dark_bytes += rest
                self.discarded_bytes += rest
            shifts.append(chunk[0] - start)
            counts.append(fit - done)
            done = fit
        addresses: Array = np.array(shifts, np.int64).repeat(counts) + offsets[:done]
        return addresses
