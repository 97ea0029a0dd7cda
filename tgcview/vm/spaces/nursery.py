"""Two semispaces, and the rules that tilt and size them."""

from tgcview.events.gc import Resize
from tgcview.vm.spaces.pool import Pool, whole_regions
from tgcview.vm_protocol.options import REGION_BYTES, VmOptions

_MIN_SURVIVOR_SHARE, _MAX_SURVIVOR_SHARE, _MAX_TILT_STEP = 0.1, 0.5, 0.1
_MIN_TIME_SHARE, _MID_TIME_SHARE, _MAX_TIME_SHARE = 0.01, 0.03, 0.05


class Nursery:
    def __init__(self, options: VmOptions) -> None:
        half = options.initial_nursery_bytes // 2
        self.pools = (Pool("Allocate/Survivor1", 3, half), Pool("Allocate/Survivor2", 4, half))
        self.allocate, self.survivor = self.pools
        self._options = options
        self._last_flipped = self._mean_flipped = self._mean_change = float(half)
        self._time_share = 0.0

    @property
    def size(self) -> int:
        return self.allocate.size + self.survivor.size

    @property
    def tilt_percent(self) -> int:
        return 100 * self.allocate.size // self.size

    def flip(self, flipped_bytes: int, failed_bytes: int) -> None:
        """Swap the semispaces after a scavenge, and leave the survivor what the next one should need."""
        self.allocate, self.survivor = self.survivor, self.allocate
        needed = flipped_bytes + failed_bytes
        weight = 1.0 if failed_bytes else 0.8 if needed > self._mean_flipped else 0.2
        self._mean_flipped += weight * (needed - self._mean_flipped)
        self._mean_change += weight * (abs(needed - self._last_flipped) - self._mean_change)
        self._last_flipped = needed

        total = self.size
        share = (self._mean_flipped + self._mean_change) * (1.04 + self._options.gc_threads / 100) / total
        share = max(share, _MIN_SURVIVOR_SHARE, self.allocate.size / total - _MAX_TILT_STEP)
        survivor = min(whole_regions(total * min(share, _MAX_SURVIVOR_SHARE)), self.survivor.size)
        self.allocate.grow(self.survivor.size - survivor)
        self.survivor.clear(survivor)

    def resize(self, time_share: float, headroom: int) -> Resize | None:
        """Straight after a flip: steer the share of time spent scavenging to between 1% and 5%."""
        if time_share <= self._time_share:
            weight = 0.05
        else:
            weight = 0.5 if time_share > _MAX_TIME_SHARE else 0.35 if time_share > _MID_TIME_SHARE else 0.2
        self._time_share += weight * (time_share - self._time_share)

        room = min(headroom, self._options.max_nursery_bytes - self.size)
        spare = self.size - self._options.initial_nursery_bytes
        if self._time_share > _MAX_TIME_SHARE and room > 0:
            factor = self._time_share - _MID_TIME_SHARE / 2
            self._time_share -= factor
            amount = min(room, 2 * whole_regions(self.size * factor / 2))
            survivor_part = self._survivor_part(amount)
            self.allocate.grow(amount - survivor_part)
            self.survivor.clear(self.survivor.size + survivor_part)
            return Resize("expand", "nursery", amount, reason="excessive time being spent scavenging")
        if self._time_share < _MIN_TIME_SHARE and spare > 0:
            factor = 2 * _MIN_TIME_SHARE - self._time_share
            self._time_share += factor
            amount = min(spare, whole_regions(self.size * factor))
            survivor_part = self._survivor_part(amount)
            amount = self.allocate.shrink(amount - survivor_part) + self.survivor.shrink(survivor_part)
            if amount:
                return Resize(
                    "contract", "nursery", amount, reason="insufficient time being spent scavenging"
                )
        return None

    def _survivor_part(self, amount: int) -> int:
        return amount * self.survivor.size // self.size // REGION_BYTES * REGION_BYTES
