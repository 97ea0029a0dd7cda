"""Estimates allocation from what the spaces gain between readings and at collections.

Between two readings, what counts as allocated is:
- with no collection, what eden and the old generation gained;
- with collections of a full eden, the rest of eden, a whole eden for each further one, and what eden holds now;
- with other collections (System.gc(), a humongous allocation, G1's full ones), the recent rate;
- where sizes change only in pauses, one eden from each collection of a full eden to the next.
The unused ends of TLABs, eden and G1's regions are subtracted. scripts/counter_allocation.py measures the error.
"""

import math
from collections import deque
from typing import NamedTuple

from tgcview.events.counters import Allocated, Space
from tgcview.sources.jvm.hotspot.state import State

_EDEN_WAS_FULL = frozenset(
    {"Allocation Failure", "Ergonomics", "GCLocker Initiated GC", "G1 Evacuation Pause"}
)
_HUMONGOUS = "G1 Humongous Allocation"
_G1_FILL = (0.85, 0.95, 1.0)
"""Eden's use at a collection over its capacity: least, likely and most. The capacity includes a reserve of 5%."""
_REGION_BYTES = (1 << 20, 1 << 29)
"""G1's smallest and largest region sizes."""
_RECENT = 12
"""How many intervals between readings give the recent rate."""


class Fill(NamedTuple):
    """How much eden held when it was collected."""

    least_bytes: float
    likely_bytes: float
    most_bytes: float


class _Gain(NamedTuple):
    seconds: float
    """Time outside pauses."""
    eden_bytes: float
    old_bytes: float | None
    """Allocated straight into the old generation. None where a collection hides that."""
    humongous: bool = False
    """A humongous allocation caused a collection."""


def eden_fill(old: State, new: State) -> Fill | None:
    """At the first collection between two readings. None unless eden was collected for being full."""
    young, full = _collections(old, new)
    if not new.has_eden or not (young or full) or new.cause not in _EDEN_WAS_FULL:
        return None
    eden = old.spaces["eden"]
    if new.policy == "G1":
        if full or not young:
            return None
        return Fill(*(max(eden.used_bytes, share * eden.committed_bytes) for share in _G1_FILL))
    unused = _unused_end_bytes(new, eden.committed_bytes, eden.committed_bytes)
    return Fill(*(max(eden.used_bytes, eden.committed_bytes - times * unused) for times in (2, 1, 0)))


class AllocationMeter:
    """`add` must be called with every reading of the counters."""

    def __init__(self) -> None:
        self._last: State | None = None
        self._recent: deque[_Gain] = deque(maxlen=_RECENT)
        self._edens: deque[Space] = deque(maxlen=_RECENT)
        self._bytes = self._seconds = 0.0
        self._until_s = self._began_s = 0.0
        self._region_bytes = _REGION_BYTES[1]
        self._filled_share = 1.0
        """How full G1's eden regions really are. The counters report each one as full."""

    def add(self, new: State) -> None:
        # ZGC and Shenandoah free memory concurrently, and no counter says how much.
        if new.policy in ("ZGC", "Shenandoah") or not new.spaces or new.in_collection:
            return
        old, self._last = self._last, new
        if new.policy == "G1" and new.has_eden:
            self._measure_regions(old, new)
        elif new.has_eden:
            self._edens.append(new.spaces["eden"])
        if old is None:
            self._began_s = new.time_s
        elif new.time_s <= old.time_s:
            return
        elif new.sizes_are_stale:
            self._add_fills(old, new)
        elif gain := self._gain(old, new):
            self._recent.append(gain)
            old_bytes = self._hidden_old_bytes(gain) if gain.old_bytes is None else gain.old_bytes
            total = gain.eden_bytes * self._filled_share + old_bytes - _wasted_bytes(old, new)
            self._count(total, new.time_s - old.time_s, new.time_s)

    def take(self) -> Allocated | None:
        """The allocation since the previous call."""
        if not self._seconds:
            return None
        taken = Allocated(self._until_s, self._seconds, max(0, round(self._bytes)))
        # TLAB waste is reported after it was counted as allocated, so carry a negative balance forward.
        self._bytes, self._seconds = min(0, self._bytes), 0
        return taken

    def _count(self, gained_bytes: float, seconds: float, until_s: float) -> None:
        self._bytes += gained_bytes
        self._seconds += seconds
        self._until_s = until_s

    def _add_fills(self, old: State, new: State) -> None:
        """For stale sizes: assumes that eden filled once between one collection and the next."""
        fill = eden_fill(old, new)
        if fill is None or new.eden_holds_live_data:
            return
        total = fill.likely_bytes + _later_fills_bytes(old, new, fill) - _wasted_bytes(old, new)
        until_s = min(new.time_s, max(old.time_s, new.collected_s))
        since_s = min(old.time_s, old.collected_s)
        if (watched_s := until_s - max(since_s, self._began_s)) > 0:
            self._count(total * watched_s / (until_s - since_s), watched_s, until_s)

    def _gain(self, old: State, new: State) -> _Gain | None:
        paused_ms = sum(now.total_ms for now in new.collectors) - sum(was.total_ms for was in old.collectors)
        seconds = max(0, new.time_s - old.time_s - paused_ms / 1000)
        was, now = _eden_bytes(old), _eden_bytes(new)
        if not any(_collections(old, new)):
            # The old generation shrinks when a concurrent cycle frees some of it.
            grown = new.used_bytes - old.used_bytes - (now - was)
            freed = grown < -self._region_bytes if new.policy == "G1" else grown < 0
            return _Gain(seconds, now - was, None if freed else grown) if now >= was else None
        humongous = new.cause == _HUMONGOUS
        if new.eden_holds_live_data or not new.has_eden:
            return None
        lately_humongous = humongous or any(gain.humongous for gain in self._recent)
        if lately_humongous and not self._old_gains():
            # Every interval holds a collection, so what the old generation gains is never seen.
            self._recent.append(_Gain(0, 0, None, humongous))
            return None
        recent_s = sum(gain.seconds for gain in self._recent)
        expected = sum(gain.eden_bytes for gain in self._recent) / recent_s * seconds if recent_s else None
        fill, several = eden_fill(old, new), max(_collections(old, new)) > 1
        if fill is None or (several and lately_humongous):
            return None if expected is None else _Gain(seconds, max(now, expected), None, humongous)
        if several and expected is not None and new.policy == "G1" and _resized(old, new):
            # G1 sizes eden anew at each collection, and the sizes in between were not seen.
            return _Gain(seconds, max(fill.least_bytes - was + now, expected), None)
        capacity = old.spaces["eden"].committed_bytes
        fullest = max(
            (eden.used_bytes for eden in self._edens if eden.committed_bytes == capacity), default=0
        )
        fill = Fill(*(max(fullest, size) for size in fill))
        first = fill.likely_bytes
        if expected is not None and not several and self._old_gains():
            first = min(fill.most_bytes, max(fill.least_bytes, was + expected - now))
        return _Gain(seconds, first - was + _later_fills_bytes(old, new, fill) + now, None)

    def _old_gains(self) -> list[tuple[float, float]]:
        return [(gain.seconds, gain.old_bytes) for gain in self._recent if gain.old_bytes is not None]

    def _hidden_old_bytes(self, gain: _Gain) -> float:
        """Allocation into the old generation that a collection hid: the recent rate, or one humongous object."""
        gains = self._old_gains()
        seconds = sum(seconds for seconds, _ in gains)
        expected = sum(grown for _, grown in gains) / seconds * gain.seconds if seconds else 0
        one_object = min((grown for _, grown in gains if grown >= self._region_bytes / 2), default=0)
        return max(expected, one_object * gain.humongous)

    def _measure_regions(self, old: State | None, new: State) -> None:
        # No counter has a region's size, but each capacity is a whole number of regions.
        sizes = (space.committed_bytes for space in new.spaces.values())
        self._region_bytes = max(_REGION_BYTES[0], math.gcd(self._region_bytes, *sizes, _eden_bytes(new)))
        if old is None or any(_collections(old, new)):
            fill = eden_fill(old, new) if old else None
            eden_bytes = fill.likely_bytes if fill else new.spaces["eden"].committed_bytes
            if eden_bytes and (fill or (old is None and new.cause in _EDEN_WAS_FULL)):
                self._filled_share = 1 - _unused_end_bytes(new, eden_bytes, self._region_bytes) / eden_bytes


def _collections(old: State, new: State) -> tuple[int, int]:
    """The numbers of young and of full collections between two readings."""
    counts = {
        now.kind: now.count - was.count for was, now in zip(old.collectors, new.collectors, strict=False)
    }
    return counts.get("young", 0), 0 if new.in_cms_cycle else counts.get("full", 0)


def _eden_bytes(state: State) -> int:
    return state.spaces["eden"].used_bytes if state.has_eden else 0


def _resized(old: State, new: State) -> bool:
    smaller, larger = sorted(state.spaces["eden"].committed_bytes for state in (old, new))
    return smaller < _G1_FILL[0] * larger


def _later_fills_bytes(old: State, new: State, first: Fill) -> float:
    """Eden's content at each collection after the first. A full one follows a young one or replaces it."""
    was, now = (state.spaces["eden"].committed_bytes for state in (old, new))
    return (max(_collections(old, new)) - 1) * first.likely_bytes * (was + now) / max(1, 2 * was)


def _wasted_bytes(old: State, new: State) -> int:
    """The unused parts of TLABs, which eden counts as used."""
    return new.tlabs.wasted_bytes * max(_collections(old, new)) if new.tlabs else 0


def _unused_end_bytes(new: State, eden_bytes: float, region_bytes: float) -> float:
    """Large objects leave the end of eden, or of each of its regions, unused: half an object on average."""
    tlabs = new.tlabs
    if not tlabs or not tlabs.slow_allocations or not region_bytes:
        return 0
    outside_bytes = max(0, eden_bytes - tlabs.allocated_bytes - tlabs.wasted_bytes)
    if new.policy == "G1":
        outside_bytes = min(outside_bytes, tlabs.slow_allocations * region_bytes / 2)
    ends = outside_bytes / region_bytes if new.policy == "G1" else 1
    return outside_bytes * ends / (2 * tlabs.slow_allocations + ends)
