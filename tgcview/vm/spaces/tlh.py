"""Thread-local heaps: a thread bumps a pointer through a chunk of its own."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm.spaces.pool import MIN_FREE_BYTES, Source

_INITIAL_BYTES = 2 << 10
_INCREMENT_BYTES = 4 << 10
_MAX_BYTES = 1 << 20
"""OpenJ9 raises OMR's 128 KiB to this."""


@dataclass
class AllocationStats:
    """Since the previous collection."""

    tlh_bytes: int = 0
    tlh_count: int = 0
    reused_count: int = 0
    discarded_bytes: int = 0
    non_tlh_bytes: int = 0
    non_tlh_count: int = 0
    non_tlh_searches: int = 0
    non_tlh_discarded_bytes: int = 0
    reused_bytes: int = 0
    requested_bytes: int = 0

    @property
    def total_bytes(self) -> int:
        return self.tlh_bytes - self.discarded_bytes + self.non_tlh_bytes

    def __add__(self, other: "AllocationStats") -> "AllocationStats":
        return AllocationStats(*(value + vars(other)[name] for name, value in vars(self).items()))


class Tlh:
    def __init__(self) -> None:
        self.stats = AllocationStats()
        self.earlier = AllocationStats()
        """The counts from before the latest global mark increment. Add `stats` for all since the last GC."""
        self.refresh_bytes = _INITIAL_BYTES
        self._next = self._end = 0
        self._abandoned: list[tuple[int, int]] = []
        self.most_abandoned = 0
        """The peak length of the list of abandoned TLHs, which are reused for small objects."""

    @property
    def remaining_bytes(self) -> int:
        return self._end - self._next

    @property
    def unused(self) -> list[tuple[int, int]]:
        """The start and the end of each range that the thread holds and has yet to fill."""
        return [(start, end) for start, end in [(self._next, self._end), *self._abandoned] if end > start]

    def place(self, pool: Source, sizes: Array) -> Array:
        """The addresses of the objects, up to the first for which `pool` has no room."""
        offsets = np.zeros(len(sizes) + 1, np.int64)
        offsets[1:] = sizes
        offset = offsets.cumsum(out=offsets).data
        shifts, counts = [], []
        done, refreshed = 0, False
        while done < len(sizes):
            start = offset[done]
            fit = bisect_right(offset, start + self._end - self._next, done) - 1
            if fit > done:
                address = self._next
                self._next += offset[fit] - start
            else:
                size = offset[done + 1] - start
                if not refreshed and self._refresh(pool, size):
                    refreshed = True
                    continue
                if (outside := self.place_outside(pool, size)) is None:
                    break
                address, fit = outside, done + 1
            shifts.append(address - start)
            counts.append(fit - done)
            done, refreshed = fit, False
        addresses: Array = np.array(shifts, np.int64).repeat(counts)
        addresses += offsets[:done]
        return addresses

    def place_outside(self, pool: Source, size: int) -> int | None:
        searches, trimmed_bytes = pool.searches, pool.trimmed_bytes
        address = pool.take(size)
        self.stats.non_tlh_searches += pool.searches - searches
        if address is not None:
            self.stats.non_tlh_bytes += size
            self.stats.non_tlh_count += 1
            self.stats.non_tlh_discarded_bytes += pool.trimmed_bytes - trimmed_bytes
        return address

    def set_aside(self) -> None:
        self.stats, self.earlier = AllocationStats(), self.earlier + self.stats
        self._abandoned.clear()

    def flush(self, pool: Source) -> None:
        """Give up the chunks and restart, as a collection begins."""
        pool.discard(sum(end - start for start, end in self.unused))
        self._next = self._end = self.most_abandoned = 0
        self._abandoned.clear()
        self.stats, self.earlier = AllocationStats(), AllocationStats()
        self.refresh_bytes = -(-self.refresh_bytes // 2 // _INITIAL_BYTES) * _INITIAL_BYTES

    def _refresh(self, pool: Source, size: int) -> bool:
        if size > max(MIN_FREE_BYTES, self.refresh_bytes // 2):
            if size < _MAX_BYTES:
                self._raise_refresh_size()
            return False
        stats, rest = self.stats, self._end - self._next
        stats.discarded_bytes += rest
        if rest >= MIN_FREE_BYTES:
            self._abandoned.append((self._next, self._end))
            self.most_abandoned = max(self.most_abandoned, len(self._abandoned))
        else:
            pool.discard(rest)
        self._next = self._end = 0
        if self._abandoned and size <= MIN_FREE_BYTES:
            self._next, self._end = self._abandoned.pop()
            stats.discarded_bytes -= self._end - self._next
            stats.reused_bytes += self._end - self._next
            stats.reused_count += 1
        elif chunk := pool.take_chunk(MIN_FREE_BYTES, self.refresh_bytes):
            self._next, self._end = chunk[0], chunk[0] + chunk[1]
            stats.tlh_bytes += chunk[1]
            stats.tlh_count += 1
            stats.requested_bytes += self.refresh_bytes
        else:
            return False
        self._raise_refresh_size()
        return True

    def _raise_refresh_size(self) -> None:
        self.refresh_bytes = min(_MAX_BYTES, self.refresh_bytes + _INCREMENT_BYTES)
