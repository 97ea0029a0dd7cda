"""The old space: a small and a large object area, and the rules that size them."""

from collections import deque

from tgcview.events.gc import Resize
from tgcview.vm.spaces.pool import Pool, whole_regions
from tgcview.vm_options import MIB

LARGE_OBJECT_BYTES = 64 << 10
_MIN_FREE, _MAX_FREE = 0.3, 0.6
_MIN_TIME_SHARE, _MAX_TIME_SHARE = 0.05, 0.13
_LOA_INITIAL, _LOA_MIN, _LOA_MAX, _LOA_STEP = 0.05, 0.01, 0.5, 0.01
_SETTLING_COLLECTIONS = 3


class Tenure:
    def __init__(self, size: int) -> None:
        loa_bytes = whole_regions(size * _LOA_INITIAL)
        self.soa, self.loa = self.pools = (Pool("SOA", 1, size - loa_bytes), Pool("LOA", 2, loa_bytes))
        self._initial_bytes = size
        self._collections_since_growth = 0
        self._loa_free_shares: deque[float] = deque(maxlen=15)

    @property
    def size(self) -> int:
        return self.soa.size + self.loa.size

    @property
    def free_bytes(self) -> int:
        return self.soa.free_bytes + self.loa.free_bytes

    @property
    def dark_bytes(self) -> int:
        return self.soa.dark_bytes + self.loa.dark_bytes

    def pools_for(self, size: int) -> tuple[Pool, ...]:
        """The large object area is for large objects that do not fit in the other."""
        return self.pools if size >= LARGE_OBJECT_BYTES else (self.soa,)

    def expand(self, needed: float, headroom: int, reason: str) -> Resize | None:
        amount = min(headroom, max(MIB, whole_regions(needed)))
        if not amount:
            return None
        self.soa.grow(amount)
        self._collections_since_growth = 0
        return Resize("expand", "tenure", amount, reason=reason)

    def resize(self, time_share: float, headroom: int) -> Resize | None:
        """After a global collection: keep 30% to 60% free, and global collections under 13% of the time."""
        self._collections_since_growth += 1
        used = self.size - self.free_bytes
        shortfall, excess = used / (1 - _MIN_FREE) - self.size, self.size - used / (1 - _MAX_FREE)
        if shortfall > 0:
            return self.expand(shortfall, headroom, "insufficient free space following gc")
        if self._collections_since_growth <= _SETTLING_COLLECTIONS:
            return None
        if time_share > _MAX_TIME_SHARE and excess < 0:
            return self.expand(min(-excess, 0.17 * self.size), headroom, "excessive time being spent in gc")
        spare = min(excess, 0.05 * self.size, self.size - self._initial_bytes)
        if (
            time_share < _MIN_TIME_SHARE
            and spare >= 0.01 * self.size
            and (cut := self.soa.shrink(int(spare)))
        ):
            return Resize("contract", "tenure", cut, reason="excess free space following gc")
        return None

    def resize_loa(self, requested_bytes: int, aggressive: bool) -> Resize | None:
        """After a global collection: move free space to the area that is short of it."""
        loa, soa = self.loa, self.soa
        self._loa_free_shares.append(loa.free_bytes / loa.size)
        least_free = min(self._loa_free_shares)
        step = whole_regions(self.size * _LOA_STEP)
        spare = loa.size - whole_regions(self.size * _LOA_MIN)
        if aggressive and requested_bytes > max(
            pool.largest_free_bytes for pool in self.pools_for(requested_bytes)
        ):
            amount, reason = loa.shrink(spare), "contract on aggressive gc"
        elif requested_bytes >= LARGE_OBJECT_BYTES:
            # The request comes first: it may need the very end of the small object area.
            step = min(step, int(self.size * _LOA_MAX) - loa.size, soa.largest_free_bytes - requested_bytes)
            if (requested_bytes > loa.size / 5 or least_free < _MIN_FREE) and (amount := soa.shrink(step)):
                loa.grow(amount)
                return Resize("loa expand", "tenure", amount, reason="expand on failed allocate")
            return None
        elif soa.free_bytes < _MIN_FREE * soa.size:
            amount, reason = loa.shrink(int(spare * least_free)), "contract to meet minimum soa"
        elif least_free > _MAX_FREE:
            amount, reason = loa.shrink(min(step, spare)), "contract underutilized loa"
        else:
            return None
        soa.grow(amount)
        return Resize("loa contract", "tenure", amount, reason=reason) if amount else None
