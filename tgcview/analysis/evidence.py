"""What the rules need beyond the totals. It is gathered as events come, and is of bounded size."""

import math

from msgspec.structs import replace

from tgcview.analysis.columns import longest_of
from tgcview.analysis.floor import Floor
from tgcview.analysis.pressure import HeapPressure
from tgcview.analysis.stop_causes import SLOW_MS
from tgcview.analysis.totals.combined import Totals
from tgcview.analysis.totals.sums import Occurrences, OccurrencesByName
from tgcview.analysis.trend import BoundedSeries
from tgcview.analysis.trends import Trends
from tgcview.events.causes import BY_TOOL, EXPLICIT, HUMONGOUS, OWN
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import (
    CONCURRENT_MODE_FAILURE,
    DEGENERATED,
    EVACUATION_FAILURE,
    GCLOCKER_GAVE_UP,
    PROMOTION_FAILURE,
    Collection,
    Pause,
    Quanta,
    Work,
)
from tgcview.events.vm import MemoryCategory, MemorySample, ProcessSample

LONG_MS = 200
"""The default pause target of G1 and of the balanced policy."""
_SWEEPING = frozenset({"global", "global garbage collect", "full"})
_MARKING = frozenset({"global", "global mark phase", "concurrent"})
_OUT_OF_ROOM = frozenset({EVACUATION_FAILURE, PROMOTION_FAILURE, CONCURRENT_MODE_FAILURE, DEGENERATED})
_ASKED_FOR = EXPLICIT | BY_TOOL
_ORDINARY = frozenset({("scavenge",), ("partial gc",), ("young",)})
_THROTTLE_SAMPLES = 10
_MAX_CATEGORIES = 200
_MAX_REPEATS = 100
_SAME_CALL_S = 0.1


class Evidence:
    def __init__(self, totals: Totals) -> None:
        """`totals` must be given each event first."""
        self._totals = totals
        self.floor = Floor()
        self.pressure = HeapPressure()
        self.trends = Trends()
        self.paused = BoundedSeries(lowest=False)
        """The running total of pause time, without `own_ms`."""
        self.own_ms = 0.0
        """The pauses that tgcview caused."""
        self.old_at_start: int | None = None
        """The old generation's use before the first tenuring that was seen."""
        self.by_last_cycle = (0, 0)
        """The bytes freed and tenured, when the floor was last confirmed."""
        self.long = Occurrences()
        self.explicit = Occurrences()
        """Calls of System.gc(), and a tool's requests. One may cause several pauses."""
        self.explicit_gaps_s = (math.inf, 0.0)
        """The shortest and the longest time between two."""
        self.gclocker_failures = Occurrences()
        self.escalations = OccurrencesByName()
        """Pauses that percolated or ran out of room to copy to, by reason."""
        self.excessive = OccurrencesByName()
        """OpenJ9's warnings of excessive GC."""
        self.slow_stops = OccurrencesByName()
        """By the thread that was last to stop."""
        self.throttled: tuple[float, float, float] | None = None
        """The highest mean percentage over a few samples, and their span."""
        self.fullest: tuple[float, ProcessSample] | None = None
        """The sample in which the container used the most memory."""
        self.categories: dict[tuple[str, ...], BoundedSeries] = {}
        self._throttling: list[tuple[float, float]] = []
        self._cycle_ended = False
        self._last_explicit: Pause | None = None
        self._unsized_fulls: tuple[float, CountedPauses] | None = None

    def add_pause(self, at: float, pause: Pause, counted: bool = False) -> None:
        """A `counted` pause is one of a group from the counters, so its time is not its own."""
        ms, cause, safepoint = pause.duration_ms, pause.cause, pause.safepoint
        if cause == OWN:
            self.add_work(at, pause)
            self.own_ms += ms
            return
        self.paused.add(at + ms / 1000, self._totals.pauses.total_ms - self.own_ms)
        if safepoint and (stop_ms := safepoint.time_to_stop_ms) >= SLOW_MS:
            self.slow_stops.add(safepoint.last_thread or "", at - stop_ms / 1000, stop_ms)
        if cause in _ASKED_FOR:
            self._add_explicit(at, pause)
        elif cause == HUMONGOUS:
            self.pressure.add_humongous(at, pause)
        if reason := pause.percolate_reason or (
            pause.warnings and min(_OUT_OF_ROOM.intersection(pause.warnings), default=None)
        ):
            self.escalations.add(reason, at, ms)
        elif pause.cycles_ended in _ORDINARY:
            self.trends.ordinary_pause_ms.add(at, ms)
        if ms >= LONG_MS:
            self.long.add(at, ms)
        swept = self.add_work(at, pause)
        if counted:
            return
        if swept:
            self.pressure.add_sweep(at, pause, swept)
            if swept.type == "full":
                self.pressure.check_last_resort(at, pause, swept)
        elif reason == DEGENERATED and pause.collections:
            self.pressure.add_sweep(at, pause, pause.collections[-1])

    def add_counted(self, at: float, group: CountedPauses) -> None:
        """Adds the longest pause, after even shares of the rest, for the rules that look for pauses in a row."""
        longest, repeats = longest_of(group), min(group.count - 1, _MAX_REPEATS)
        other = replace(longest, duration_ms=(group.total_ms - group.longest_ms) / max(1, repeats))
        # Which pause ends a concurrent cycle is not known, so assume that any group may.
        for pause in (
            *[other] * repeats,
            replace(longest, cycles_ended=group.cycles_ended or ("concurrent",)),
        ):
            self.add_pause(at, pause, counted=True)
        self._add_counted_fulls(at, group)

    def _add_counted_fulls(self, at: float, group: CountedPauses) -> None:
        """Two readings give the heap only before the first and after the last of the pauses between them.

        In a full heap, young and full collections alternate, so the sizes come from the neighbours.
        """
        if group.collections and group.collections[0].type == "full":
            self._unsized_fulls = (at, group)
        if not self._unsized_fulls or not (after := next((c.after for c in group.collections), None)):
            return
        (at, fulls), self._unsized_fulls = self._unsized_fulls, None
        full = replace(fulls.collections[0], before=fulls.collections[0].before or after, after=after)
        each = Pause(
            fulls.time_s, (full,), duration_ms=fulls.total_ms / max(1, fulls.count), cause=fulls.cause
        )
        for _ in range(min(fulls.count, _MAX_REPEATS)):
            self.pressure.add_sweep(at, each, full)

    def add_work(self, at: float, work: Work) -> Collection | None:
        """Returns its last collection of the whole heap."""
        for warning in work.warnings:
            if warning.startswith("excessive gc"):
                self.excessive.add(warning, at, 0)
            elif warning == GCLOCKER_GAVE_UP:
                self.gclocker_failures.add(at, 0)
        after = swept = kind = None
        used = 0
        for collection in work.collections:
            if collection.after:
                after, kind = collection.after, collection.type
                used = after.used_bytes
                if kind in _SWEEPING:
                    swept = collection
                self.floor.add_collection(collection, used)
                self.trends.add_heap(at, collection.before, after)
        for cycle in work.cycles_ended:
            if cycle in _MARKING and kind != "concurrent young":
                self._cycle_ended = True
        if after:
            if self.old_at_start is None:
                young = (after.nursery_total_bytes or 0) - (after.survivor_total_bytes or 0)
                young_used = max(0, young - (after.nursery_free_bytes or 0))
                self.old_at_start = max(0, used - young_used - (self._totals.young.tenured_bytes or 0))
            # An increment of marking frees nothing, so what it leaves includes an eden full of garbage.
            if kind == "global mark phase":
                return swept
            if kind == "remark":
                self.floor.begin_freeing()
            elif kind == "mixed":
                self.floor.keep_freeing()
            # Dark matter is not live data: it builds up from sweep to sweep, and a compaction drops it at once.
            used = after.live_bytes or (max(0, used - dark) if (dark := after.dark_matter_bytes) else used)
            self._add_use(at, used, bool(swept or after.live_bytes))
        return swept

    def add_quanta(self, at: float, group: Quanta, heap_bytes: int | None) -> None:
        self.paused.add(at + group.count * group.mean_ms / 1000, self._totals.pauses.total_ms)
        if heap_bytes and group.free_bytes is not None:
            self._add_use(at, max(0, heap_bytes - group.free_bytes), swept=False)

    def _add_use(self, at: float, used_bytes: int, swept: bool) -> None:
        floor, cycles = self.floor, self.floor.cycles
        floor.add(at, used_bytes, self._totals.allocation.total_bytes, self._cycle_ended, swept)
        self._cycle_ended = False
        if floor.cycles > cycles:
            self.by_last_cycle = (floor.freed_bytes, self._totals.young.tenured_bytes or 0)

    def add_sample(self, at: float, sample: MemorySample | ProcessSample) -> None:
        if isinstance(sample, MemorySample):
            for root in sample.roots:
                self._add_category(at, (), root)
            return
        used = sample.container_used_bytes
        if used and (not self.fullest or used > (self.fullest[1].container_used_bytes or 0)):
            self.fullest = (at, sample)
        if sample.throttled_percent is not None:
            self._throttling = [*self._throttling[1 - _THROTTLE_SAMPLES :], (at, sample.throttled_percent)]
            mean = sum(percent for _, percent in self._throttling) / _THROTTLE_SAMPLES
            if not self.throttled or mean > self.throttled[0]:
                self.throttled = (mean, self._throttling[0][0], at)

    def _add_category(self, at: float, above: tuple[str, ...], category: MemoryCategory) -> None:
        path = (*above, category.name)
        if path not in self.categories and len(self.categories) < _MAX_CATEGORIES:
            self.categories[path] = BoundedSeries(lowest=True, most=64)
        if path in self.categories:
            self.categories[path].add(at, category.bytes_shallow)
        for child in category.children:
            self._add_category(at, path, child)

    def _add_explicit(self, at: float, pause: Pause) -> None:
        last, self._last_explicit = self._last_explicit, pause
        gap_s = at - self.explicit.last
        self.explicit.add(at, pause.duration_ms)
        # One call makes all the pauses of a concurrent cycle, and under Parallel a young pause before the full.
        if last and (
            pause.continues_cycle
            or [each.type for each in (*last.collections, *pause.collections)] == ["young", "full"]
        ):
            self.explicit.count -= 1
        # OpenJ9 makes two global collections for one call.
        elif last and gap_s > last.duration_ms / 1000 + _SAME_CALL_S:
            self.explicit_gaps_s = (min(self.explicit_gaps_s[0], gap_s), max(self.explicit_gaps_s[1], gap_s))
