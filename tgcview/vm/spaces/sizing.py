"""The rules that size tenure and its large object area, around each global collection."""

from collections import deque

from tgcview.events.gc import Resize
from tgcview.vm.spaces.pool import whole_regions
from tgcview.vm.spaces.tenure import INITIAL_LOA_SHARE, LARGE_OBJECT_BYTES, Tenure
from tgcview.vm_protocol.options import MIB

_MIN_FREE, _MAX_FREE = 0.3, 0.6
_MIN_GC_PERCENT, _MAX_GC_PERCENT = 5, 13
_LOA_MIN, _LOA_MAX, _LOA_STEP = 0.01, 0.5, 0.01
_SETTLING_COLLECTIONS = 3


class TenureSizing:
    def __init__(self, tenure: Tenure) -> None:
        self._tenure = tenure
        self._initial_bytes = tenure.size
        self._collections_since_growth = 0
        self._loa_free_shares = deque([0.0], maxlen=15)
        self._recent: deque[tuple[float, float]] = deque(maxlen=3)
        """When each of the latest global collections began and ended."""
        self._began_s: float | None = None
        self._gc_percent = 0

    def collection_began(self, time_s: float, explicit: bool) -> None:
        recent = self._recent
        if explicit:
            recent.clear()
        self._began_s = None if explicit else time_s
        self._collections_since_growth += 1
        busy_s = sum(end_s - start_s for start_s, end_s in recent)
        self._gc_percent = int(100 * busy_s / (time_s - recent[0][0])) if len(recent) == recent.maxlen else 0

    def collection_ended(self, time_s: float, compacted_to_shrink: bool) -> None:
        """The time that shrinking took must not count as a reason to grow."""
        if compacted_to_shrink:
            self._recent.clear()
        elif self._began_s is not None:
            self._recent.append((self._began_s, time_s))

    def excess(self, requested_bytes: int, over_limit: int) -> tuple[int, str]:
        """By how much tenure should shrink, and why."""
        tenure = self._tenure
        if not tenure.fits(requested_bytes):
            return 0, ""
        used = tenure.size - tenure.free_bytes + requested_bytes
        if over_limit > 0:
            return max(0, min(over_limit, tenure.size - whole_regions(used / 0.9) - MIB)), "satisfy softmx"
        least, most = self._free_bounds()
        idle = 0 < self._gc_percent < _MIN_GC_PERCENT
        free_share = least + 0.05 if idle else most + 0.01
        if self._collections_since_growth < _SETTLING_COLLECTIONS or free_share >= 1:
            return 0, ""
        spare = min(tenure.size - used / (1 - free_share), 0.05 * tenure.size)
        if spare < 0.01 * tenure.size:
            return 0, ""
        reason = "insufficient time being spent in gc" if idle else "excess free space following gc"
        return max(0, min(int(spare), tenure.size - self._initial_bytes)), reason

    def expand(self, requested_bytes: int, headroom: int) -> Resize | None:
        tenure, (least, most) = self._tenure, self._free_bounds()
        if (shortfall := least * tenure.size + requested_bytes - tenure.free_bytes) > 0:
            return self._grow(shortfall / (1 - least), headroom, "insufficient free space following gc")
        if self._gc_percent >= _MAX_GC_PERCENT and (room := most * tenure.size - tenure.free_bytes) > 0:
            amount = min(0.17 * tenure.size, room / max(1 - most, 0.01))
            return self._grow(amount, headroom, "excessive time being spent in gc")
        return None

    def expand_for(self, requested_bytes: int, headroom: int) -> Resize | None:
        """Grow enough that the request fits below the large object area, which grows in proportion."""
        tenure = self._tenure
        amount = (requested_bytes + tenure.loa.size + 2 * LARGE_OBJECT_BYTES) / (1 - tenure.loa_share)
        return self._grow(amount, headroom, "satisfy allocation request")

    def resize_loa(self, requested_bytes: int, aggressive: bool) -> Resize | None:
        """Resize the large object area, before a collection that an allocation caused."""
        tenure, loa = self._tenure, self._tenure.loa
        if aggressive:
            return tenure.set_loa_share(_LOA_MIN, "contract on aggressive gc")
        self._loa_free_shares.append(loa.free_bytes / loa.size)
        least_free, share = min(self._loa_free_shares), tenure.loa_share
        if requested_bytes >= LARGE_OBJECT_BYTES:
            if requested_bytes > loa.size / 5 or least_free < (0.3 if share >= INITIAL_LOA_SHARE else 0.5):
                return tenure.set_loa_share(min(_LOA_MAX, share + _LOA_STEP), "expand on failed allocate")
        elif least_free > _MAX_FREE:
            return tenure.set_loa_share(max(_LOA_MIN, share - _LOA_STEP), "contract underutilized loa")
        return None

    def shrink_loa_for_soa(self) -> Resize | None:
        """After a sweep: if the small object area is short of space, give it the large one's unused part."""
        tenure = self._tenure
        if tenure.soa.free_bytes >= _MIN_FREE * tenure.soa.size:
            return None
        share = max(_LOA_MIN, tenure.loa_share * (1 - min(self._loa_free_shares)))
        return tenure.set_loa_share(share, "contract to meet minimum soa")

    def _free_bounds(self) -> tuple[float, float]:
        """The least and most of tenure to keep free. Both rise with the share of time spent collecting."""
        load = (2 * self._gc_percent / (_MIN_GC_PERCENT + _MAX_GC_PERCENT)) ** 2
        return min(_MIN_FREE + int(load) / 100, 0.95), min(_MAX_FREE + int(6 * load) / 100, 1.0)

    def _grow(self, amount: float, headroom: int, reason: str) -> Resize | None:
        resize = self._tenure.expand(max(MIB, amount), headroom, reason)
        if resize:
            self._collections_since_growth = 0
        return resize
