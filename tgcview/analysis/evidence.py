"""What the findings need beyond the tally, gathered as events come and of bounded size."""

from collections import deque

from tgcview.analysis.episodes import MAX_KEYS, Episodes, Keyed
from tgcview.analysis.floor import Floor
from tgcview.analysis.room import Room
from tgcview.analysis.trend import Thinned, later, lower
from tgcview.events import causes
from tgcview.events.gc import (
    DEGENERATED,
    EVACUATION_FAILURE,
    PROMOTION_FAILURE,
    Collection,
    Heap,
    Pause,
    Quanta,
    Work,
)
from tgcview.events.vm import MemoryCategory, MemorySample, ProcessSample

SLOW_MS = 50
"""Shorter waits than this are not worth anybody's attention."""
LONG_MS = 200
"""The default pause target of G1 and of the balanced policy."""
_SWEEPING = frozenset({"global", "global garbage collect", "full"})
_MARKING = frozenset({"global", "global mark phase", "concurrent"})
_OUT_OF_ROOM = frozenset({EVACUATION_FAILURE, PROMOTION_FAILURE, DEGENERATED})
_THROTTLE_SAMPLES = 10


class Evidence:
    def __init__(self) -> None:
        self.floor = Floor()
        self.paused = Thinned(later)
        """The running total of pause time."""
        self.paused_ms = 0.0
        self.heap: Heap | None = None
        self.freed_bytes = 0
        self.tenured_bytes = 0
        self.old_at_start: int | None = None
        """What the old generation held before any of that was tenured."""
        self.by_last_cycle = (0, 0)
        """The bytes freed and tenured, when the floor was last confirmed."""
        self.longest: tuple[float, float, Pause] | None = None
        """With the time to stop threads: how long, when and which."""
        self.long = Episodes()
        self.explicit = Episodes()
        self.by_tools_ms = 0.0
        """The part of that which was not System.gc()."""
        self.percolations = Keyed()
        self.failed = Episodes()
        self.excessive = Keyed()
        self.stalls = Episodes()
        self.room = Room()
        self.slow_stops = Keyed()
        self.starved = Episodes()
        self.starved_cpu_ms = 0.0
        self.throttled: tuple[float, float, float] | None = None
        """The highest mean percentage over a few samples, and their span."""
        self.fullest: tuple[float, ProcessSample] | None = None
        """When the container used the most."""
        self.categories: dict[tuple[str, ...], Thinned] = {}
        self._throttling: deque[tuple[float, float]] = deque(maxlen=_THROTTLE_SAMPLES)
        self._cycle_ended = False
        self._last_explicit: Pause | None = None

    def add_pause(self, at: float, pause: Pause, *, counted: bool = False) -> None:
        """A `counted` pause is one of a group from the counters, so its time is not its own."""
        ms = pause.duration_ms
        self.paused_ms += ms
        self.paused.add(at + ms / 1000, self.paused_ms)
        stop_ms = pause.safepoint.time_to_stop_ms if pause.safepoint else 0
        if stop_ms >= SLOW_MS and pause.safepoint:
            self.slow_stops.add(pause.safepoint.last_thread or "", at - stop_ms / 1000, stop_ms)
        if not self.longest or ms + stop_ms > self.longest[0]:
            self.longest = (ms + stop_ms, at, pause)
        if pause.cause in causes.EXPLICIT:
            self._add_explicit(at, pause)
        elif pause.cause == causes.HUMONGOUS:
            self.room.add_humongous(at, pause)
        if reason := pause.percolate_reason or (
            pause.warnings and min(_OUT_OF_ROOM.intersection(pause.warnings), default=None)
        ):
            self.percolations.add(reason, at, ms)
        if pause.satisfied is False:
            self.failed.add(at, ms)
        if ms >= SLOW_MS:
            self._check_cpu(at, pause)
            if ms >= LONG_MS:
                self.long.add(at, ms)
        if swept := self.add_work(at, pause):
            self.room.add_sweep(at, pause, swept)
            if swept.type == "full" and not counted:
                self.room.check_last_resort(at, pause, swept)
        elif reason == DEGENERATED and pause.collections:
            self.room.add_sweep(at, pause, pause.collections[-1])

    def add_work(self, at: float, work: Work) -> Collection | None:
        """Gives its last collection of the whole heap."""
        for warning in work.warnings:
            if warning.startswith("excessive gc"):
                self.excessive.add(warning, at, 0)
        for stall in work.stalls:
            if stall.kind == "allocation":
                self.stalls.add(at, stall.duration_ms)
        after = swept = kind = None
        used = 0
        for collection in work.collections:
            if collection.after:
                after, kind = collection.after, collection.type
                used = after.used_bytes
                if collection.before and (freed := collection.before.used_bytes - used) > 0:
                    self.freed_bytes += freed
                if kind in _SWEEPING:
                    swept = collection
                self.floor.add_allocation(collection)
            if (copying := collection.copying) and copying.tenured_bytes and not copying.aborted:
                self.tenured_bytes += copying.tenured_bytes
        self._cycle_ended |= not _MARKING.isdisjoint(work.cycles_ended) and kind != "concurrent young"
        if after:
            if not self.heap:
                young = (after.nursery_total_bytes or 0) - (after.survivor_total_bytes or 0)
                young_used = max(0, young - (after.nursery_free_bytes or 0))
                self.old_at_start = max(0, used - young_used - self.tenured_bytes)
            self.heap = after
            # An increment of marking frees nothing, so what it leaves includes an eden full of garbage.
            if kind == "global mark phase":
                return swept
            if kind == "remark":
                self.floor.begin_freeing()
            elif kind == "mixed":
                self.floor.keep_freeing()
            # Dark matter is no live data: it builds up from sweep to sweep, and a compaction drops it at once.
            used = after.live_bytes or (max(0, used - dark) if (dark := after.dark_matter_bytes) else used)
            self.add_use(at, used, swept=bool(swept or after.live_bytes))
        return swept

    def add_quanta(self, at: float, group: Quanta, heap_bytes: int | None) -> None:
        self.add_paused(at, group.count * group.mean_ms)
        if heap_bytes and group.free_bytes is not None:
            self.add_use(at, max(0, heap_bytes - group.free_bytes))

    def add_paused(self, at: float, ms: float) -> None:
        self.paused_ms += ms
        self.paused.add(at + ms / 1000, self.paused_ms)

    def add_use(self, at: float, used_bytes: int, *, swept: bool = False, ends_cycle: bool = False) -> None:
        """The heap's use after a collection."""
        floor, cycles = self.floor, self.floor.cycles
        floor.add(at, used_bytes, self.freed_bytes, ends_cycle=ends_cycle or self._cycle_ended, swept=swept)
        self._cycle_ended = False
        if floor.cycles > cycles:
            self.by_last_cycle = (self.freed_bytes, self.tenured_bytes)

    def add_sample(self, at: float, sample: MemorySample | ProcessSample) -> None:
        if isinstance(sample, MemorySample):
            for root in sample.roots:
                self._add_category(at, (), root)
            return
        used = sample.container_used_bytes
        if used and (not self.fullest or used > (self.fullest[1].container_used_bytes or 0)):
            self.fullest = (at, sample)
        if sample.throttled_percent is not None:
            self._throttling.append((at, sample.throttled_percent))
            mean = sum(percent for _, percent in self._throttling) / _THROTTLE_SAMPLES
            if not self.throttled or mean > self.throttled[0]:
                self.throttled = (mean, self._throttling[0][0], at)

    def _add_category(self, at: float, above: tuple[str, ...], category: MemoryCategory) -> None:
        path = (*above, category.name)
        if path not in self.categories and len(self.categories) < MAX_KEYS:
            self.categories[path] = Thinned(lower, 64)
        if path in self.categories:
            self.categories[path].add(at, category.bytes_shallow)
        for child in category.children:
            self._add_category(at, path, child)

    def _add_explicit(self, at: float, pause: Pause) -> None:
        last, self._last_explicit = self._last_explicit, pause
        self.explicit.add(at, pause.duration_ms)
        self.by_tools_ms += pause.duration_ms * (pause.cause in causes.BY_TOOL)
        # One call makes all the pauses of a concurrent cycle, and under Parallel a young pause before the full.
        if last and (
            pause.continues_cycle
            or [each.type for each in (*last.collections, *pause.collections)] == ["young", "full"]
        ):
            self.explicit.count -= 1

    def _check_cpu(self, at: float, pause: Pause) -> None:
        timed = [c for c in pause.collections if c.user_ms is not None]
        cpu_ms = sum((c.user_ms or 0) + (c.system_ms or 0) for c in timed)
        wall_ms = min(pause.duration_ms, sum(c.duration_ms or pause.duration_ms for c in timed))
        if wall_ms >= SLOW_MS and cpu_ms < 0.6 * wall_ms:
            self.starved.add(at, wall_ms)
            self.starved_cpu_ms += cpu_ms
