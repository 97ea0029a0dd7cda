"""Estimates live data, the floor under the heap's sawtooth, from the use after each collection."""

from tgcview.analysis.trend import BoundedSeries, Point, lower
from tgcview.events.gc import Collection, Heap

_SURVIVAL = 0.75
"""If a cycle keeps this share of the growth since the last floor, that growth counts as live."""
_GARBAGE = 0.55
"""If it keeps less than this, the growth counts as garbage. In between, it is scaled down."""
_SETTLING = 4
"""A concurrent cycle only marks. This many collections later, most of what it found dead is gone."""


class Floor:
    """Use after a young collection is only an upper bound, since it includes whatever died in tenure.

    A cycle over the whole heap confirms a floor: the least use between its end and that of the next.
    """

    def __init__(self) -> None:
        self.cycles = 0
        self.kept_cycles = self.freeing_cycles = 0
        """How many cycles found the growth since the previous one to be live, and how many freed it."""
        self.level: Point | None = None
        """The last confirmed floor."""
        self.first: Point | None = None
        self.latest: Point | None = None
        self.confirmed = BoundedSeries(lowest=True)
        """The floors, and the upper bounds between them that the next cycle showed to be mostly live."""
        self.since = BoundedSeries(lowest=True, most=64)
        """The upper bounds since the last confirmed floor."""
        self.freed_bytes = 0
        self.allocated = BoundedSeries(lowest=False)
        """The running total of allocation."""
        self.sweeps_late = False
        """The sweep goes on after the pause, so the last floor is too high until the next collection corrects it."""
        self._allocated = self._bound = self._dark = 0.0
        self._compacted: Point = (0, 0)
        self._lowest: Point | None = None
        self._peak = 0.0
        self._wait = 0
        self._freeing = self._freed_lately = False

    def begin_freeing(self) -> None:
        """G1 frees empty regions at its remark, and may have refilled them by the time that the cycle ends."""
        self._begin(_SETTLING)
        self._freeing = True

    def keep_freeing(self) -> None:
        """A mixed collection is still clearing what the last cycle found dead."""
        self._wait = max(self._wait, 2)

    def add_collection(self, collection: Collection, used_bytes: int) -> None:
        """Call it before `add`, for each collection. A global one can show that earlier floors were too high."""
        before, allocation = collection.before, collection.allocation
        if before and (freed := before.used_bytes - used_bytes) > 0:
            self.freed_bytes += freed
            self._freed_lately = True
        if collection.type != "global":
            return
        if collection.after:
            self._allow_for_waste(collection.after, collection.compaction is not None)
        if allocation and (level := self.level) and before and before.nursery_total_bytes is None:
            # Without a nursery, use after the last sweep is the present use minus the allocation since.
            left = before.used_bytes - allocation.total_bytes - (allocation.discarded_bytes or 0)
            self.sweeps_late = level == self.latest and 0 < left < 0.85 * level[1]
            if self.sweeps_late:
                self.level = (level[0], left)
                self.confirmed.points[-1] = lower(self.confirmed.points[-1], self.level)

    def add(self, at: float, used_bytes: float, allocated_bytes: int, ends_cycle: bool, swept: bool) -> None:
        """After a collection, which may end a cycle over the whole heap, and may have `swept` all of it too."""
        freed_some, self._freed_lately = self._freed_lately or not self.freed_bytes, False
        # Where the log does not count allocation, it is at least what was freed and what is left.
        least = self.freed_bytes + used_bytes
        if (allocated := least if least > allocated_bytes else allocated_bytes) > self._allocated:
            self._allocated = allocated
        self.allocated.add(at, self._allocated)
        point = self.latest = (at, used_bytes)
        self.first = self.first or point
        if self._freeing:
            self._lowest = lower(self._lowest or point, point)
            self._freeing, self._wait = not (ends_cycle or swept), 0 if swept else _SETTLING
        elif ends_cycle or swept:
            self._begin(0 if swept else _SETTLING)
            self._lowest = point
        elif self._lowest:
            self._lowest, self._wait = lower(self._lowest, point), self._wait - 1
        if self._lowest and self._wait <= 0:
            self._confirm(self._lowest)
        if not swept:
            self.since.add(at, used_bytes)
        # A collection that failed or only marked leaves an eden full of garbage.
        if freed_some or swept:
            self._bound = used_bytes

    def _allow_for_waste(self, after: Heap, compacted: bool) -> None:
        """Lowers earlier floors after a compaction, since the VM's dark matter is only part of a sweep's waste."""
        dark, self._dark = self._dark, after.dark_matter_bytes or 0
        if not compacted or not self.level:
            return
        (at, level), used = self.level, after.used_bytes - self._dark
        (since, base), self._compacted = self._compacted, (at, used)
        if 0 < level - used <= min(2 * dark, level / 4):
            self.confirmed.points = [
                (when, min(floor, max(base, floor * used / level)) if when > since else floor)
                for when, floor in self.confirmed.points
            ]

    def _begin(self, wait: int) -> None:
        if self._lowest:
            self._confirm(self._lowest)
        self._peak = self._bound
        self._wait = wait

    def _confirm(self, floor: Point) -> None:
        base = (self.level or self.first or floor)[1]
        between = [point for point in self.since.points if point[0] < floor[0]]
        self.cycles += 1
        kept, built_up = floor[1] - base, self._peak - base
        if between and kept < _GARBAGE * built_up:
            self.freeing_cycles += 1
        elif between and 0 < kept < _SURVIVAL * built_up:
            for at, used in between:
                self.confirmed.add(at, min(base + (used - base) * kept / built_up, floor[1]))
        elif between and floor[1] > base:
            self.kept_cycles += 1
            for at, used in between:
                self.confirmed.add(at, min(used, floor[1]))
        self.confirmed.add(floor[0], floor[1])
        self.level, self._lowest, self.since = floor, None, BoundedSeries(lowest=True, most=64)
