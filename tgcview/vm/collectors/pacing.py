"""The balanced policy's choice of eden size and of when to start a global mark. Sizes are in regions."""

import math

import numpy as np

from tgcview.vm_protocol.options import VmOptions

INCREMENT_MS = 50
_MIN_SHARE, _MAX_SHARE = 0.02, 0.05
_TARGET_PAUSE_MS, _MIN_PAUSE_MS = 200, 5
_NEARLY_EXPANDED = 0.9
_REVIEW_PERIOD = 16
_AFTER_HEADROOM = 0.98


class Pacing:
    def __init__(self, options: VmOptions) -> None:
        self._min_eden = options.min_eden_bytes // options.region_bytes or 2 * options.numa_nodes
        self._max_eden = max(1, options.max_nursery_bytes // options.region_bytes)
        self._region_gb = options.region_bytes / 1e9
        self.ideal_eden = max(1, options.initial_nursery_bytes // options.region_bytes)
        self.survivors = 0.0
        self.consumption = 0.0
        """The mean growth of occupancy from one partial collection to the next."""
        self.mark_ms = 0.0
        """What the latest global mark phase took."""
        self._held: float | None = None
        self._pause_ms = self._interval_ms = self._last_end_s = 0.0
        self._since_sweep = self._between_sweeps = 0

    def collected(self, start_s: float, end_s: float, survivors: float, held: float, swept: bool) -> None:
        """`held` counts the regions that are neither free nor recoverable by defragmentation."""
        weight = 0.5 if self._last_end_s else 1.0
        self._pause_ms += weight * (1000 * (end_s - start_s) - self._pause_ms)
        self._interval_ms += weight * (1000 * (end_s - self._last_end_s) - self._interval_ms)
        self.survivors += weight * (survivors - self.survivors)
        if self._held is not None and not swept:
            self.consumption += 0.2 * (held - self._held - self.consumption)
        self._held, self._last_end_s = held, end_s
        self._since_sweep += 1
        if swept:
            self._between_sweeps, self._since_sweep = self._since_sweep, 0

    def collections_left(self, reclaimable: float) -> float:
        spare = max(0.0, reclaimable - self.ideal_eden - self.survivors)
        return spare // self.consumption if self.consumption > 0 else math.inf

    def should_mark(self, reclaimable: float, expected_mark_ms: float) -> bool:
        """Start when the remaining partial collections just suffice, with one increment after each."""
        increments = math.ceil(expected_mark_ms / INCREMENT_MS) + 1
        return self.collections_left(_AFTER_HEADROOM * reclaimable) <= increments

    def size_eden(self, expanded_share: float, reclaimable: float) -> None:
        """While the heap can grow, keep partial collections to 2% to 5% of the time. Then minimise overhead."""
        weight = min(1.0, max(0.0, expanded_share - _NEARLY_EXPANDED) / (1 - _NEARLY_EXPANDED))
        if weight and self._since_sweep % _REVIEW_PERIOD:
            return
        share = self._pause_ms / self._interval_ms
        # A pause near its target counts as a share that is too low, so that eden shrinks.
        for_pause = _MIN_SHARE + (_TARGET_PAUSE_MS - self._pause_ms) * (_MAX_SHARE - _MIN_SHARE) / 20
        share = (share + min(share, for_pause)) / 2
        step = min(10, max(2, math.ceil(0.05 * self.ideal_eden)))
        change: float = step if share > _MAX_SHARE else -step if share < _MIN_SHARE else 0
        if weight:
            best = math.floor(self._best_change(reclaimable) * (0.25 if self._since_sweep else 0.5))
            change += weight * (best - change)
        self.ideal_eden = min(self._max_eden, max(self._min_eden, self.ideal_eden + int(change)))

    def _best_change(self, reclaimable: float) -> float:
        """A larger eden means fewer partial collections, and less room between global mark phases."""
        eden = self.ideal_eden
        room = max(1e-6, 0.75 * _AFTER_HEADROOM * (reclaimable - eden - self.survivors))
        changes = np.append(0, np.linspace(room, -eden, 100, endpoint=False))
        count = max(self._between_sweeps, self._since_sweep) * (room - changes) / room
        # Pauses are taken to grow with the logarithm of eden's size in GB, plus one.
        growth = np.log1p((eden + changes) * self._region_gb) / math.log1p(eden * self._region_gb)
        pause_ms = min(self._pause_ms, _MIN_PAUSE_MS) + max(0.0, self._pause_ms - _MIN_PAUSE_MS) * growth
        busy_ms = (self.mark_ms or 20 * self._pause_ms) + count * pause_ms
        running_ms = count * (self._interval_ms - self._pause_ms) * (eden + changes) / eden
        penalty = (2.5 + 1.0156 ** (pause_ms - _TARGET_PAUSE_MS).clip(0, 300)) / 100
        overhead = busy_ms / (busy_ms + running_ms) + penalty
        return float(changes[overhead.argmin()]) if overhead.min() < 0.975 * overhead[0] else 0.0
