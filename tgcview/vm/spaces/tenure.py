"""The old space: one range of addresses, whose top is the large object area."""

import numpy as np

from tgcview.events.gc import Resize
from tgcview.vm.heap.objects import Array
from tgcview.vm.spaces.pool import Pool, whole_regions
from tgcview.vm_protocol.options import REGION_BYTES

LARGE_OBJECT_BYTES = 64 << 10
INITIAL_LOA_SHARE = 0.05


class Tenure:
    """The boundary between the areas moves without regard to objects, so one may lie across it."""

    name = "Tenure"

    def __init__(self, size: int) -> None:
        self.soa, self.loa = self.pools = (Pool("SOA", 1, size), Pool("LOA", 1, 0))
        self.base = self.soa.base
        self.loa_share = INITIAL_LOA_SHARE
        self._divide(size, *self.soa.free_entries())

    @property
    def size(self) -> int:
        return self.soa.size + self.loa.size

    @property
    def free_bytes(self) -> int:
        return self.soa.free_bytes + self.loa.free_bytes

    @property
    def dark_bytes(self) -> int:
        return self.soa.dark_bytes + self.loa.dark_bytes

    @property
    def searches(self) -> int:
        return self.soa.searches + self.loa.searches

    @property
    def trimmed_bytes(self) -> int:
        return self.soa.trimmed_bytes + self.loa.trimmed_bytes

    @property
    def free_tail_bytes(self) -> int:
        starts, sizes = self._joined_entries()
        return int(sizes[-1]) if len(starts) and starts[-1] + sizes[-1] == self.loa.end else 0

    def holds(self, addresses: Array) -> Array:
        return (addresses >= self.base) & (addresses < self.loa.end)

    def free_entries(self) -> tuple[Array, Array]:
        (low_starts, low_sizes), (starts, sizes) = self.soa.free_entries(), self.loa.free_entries()
        return np.append(low_starts, starts), np.append(low_sizes, sizes)

    def fits(self, size: int) -> bool:
        return any(size <= pool.largest_free_bytes for pool in self._pools_for(size))

    def take(self, size: int) -> int | None:
        return next((at for pool in self._pools_for(size) if (at := pool.take(size)) is not None), None)

    def take_chunk(self, least: int, wanted: int) -> tuple[int, int] | None:
        return self.soa.take_chunk(least, wanted)

    def discard(self, size: int) -> None:
        self.soa.discard(size)

    def sweep(self, addresses: Array, sizes: Array) -> None:
        starts = np.append(self.base, addresses + sizes)
        self.soa.dark_bytes = self.loa.dark_bytes = 0
        self._divide(self.size, starts, np.append(addresses, self.loa.end) - starts)

    def expand(self, needed: float, headroom: int, reason: str) -> Resize | None:
        amount = min(headroom, whole_regions(needed))
        if amount <= 0:
            return None
        self.loa.grow(amount)
        self._divide(self.size, *self._joined_entries())
        return Resize("expand", "tenure", amount, reason=reason)

    def contract(self, wanted: int, reason: str) -> Resize | None:
        """Only the free space at the end can be given up."""
        amount = min(wanted, self.free_tail_bytes) // REGION_BYTES * REGION_BYTES
        if not amount:
            return None
        starts, sizes = self._joined_entries()
        sizes[-1] -= amount
        self._divide(self.size - amount, starts, sizes)
        return Resize("contract", "tenure", amount, reason=reason)

    def set_loa_share(self, share: float, reason: str) -> Resize | None:
        before, self.loa_share = self.loa.size, share
        if whole_regions(self.size * share) == before:
            return None
        self._divide(self.size, *self._joined_entries())
        action = "loa expand" if self.loa.size > before else "loa contract"
        return Resize(action, "tenure", abs(self.loa.size - before), reason=reason)

    def _pools_for(self, size: int) -> tuple[Pool, ...]:
        """The large object area is for large objects that do not fit in the other."""
        return self.pools if size >= LARGE_OBJECT_BYTES else (self.soa,)

    def _joined_entries(self) -> tuple[Array, Array]:
        """The free entries, with the two that meet at the SOA/LOA boundary merged."""
        starts, sizes = self.free_entries()
        above = int(starts.searchsorted(self.loa.base))
        if 0 < above < len(starts) and starts[above - 1] + sizes[above - 1] == starts[above]:
            sizes[above - 1] += sizes[above]
            return np.delete(starts, above), np.delete(sizes, above)
        return starts, sizes

    def _divide(self, size: int, starts: Array, sizes: Array) -> None:
        loa_bytes = whole_regions(size * self.loa_share)
        self.soa.cover(self.base, size - loa_bytes, starts, sizes)
        self.loa.cover(self.soa.end, loa_bytes, starts, sizes)
