"""Pauses that are known only as totals. A group of them is one row, whose duration is that of its longest."""

from array import array
from bisect import bisect_left

from msgspec.structs import replace

from tgcview.analysis.columns import Columns
from tgcview.analysis.tally import Tally
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause

_MAX_REPEATS = 100


def one_by_one(group: CountedPauses) -> list[Pause]:
    """For the findings, which add up and look for rows of pauses: the longest, after even shares of the rest."""
    repeats = min(group.count - 1, _MAX_REPEATS)
    share = Pause(
        group.time_s,
        tuple(replace(collection, copying=None) for collection in group.collections),
        duration_ms=(group.total_ms - group.longest_ms) / max(1, repeats),
        cause=group.cause,
    )
    # Which pause ends a concurrent cycle is not known, so any of them is taken to.
    cycles = group.cycles_ended or ("concurrent",)
    return [*[share] * repeats, replace(stand_in(group), cycles_ended=cycles)]


def stand_in(group: CountedPauses) -> Pause:
    """The group as one pause, for what looks at kinds, causes and sizes. Never count or time with it."""
    return Pause(
        group.time_s, group.collections, group.cycles_ended, duration_ms=group.longest_ms, cause=group.cause
    )


def tally_group(tally: Tally, at: float, group: CountedPauses) -> None:
    tally.add_work(at, group)
    tally.pause_count += group.count
    tally.pause_total_ms += group.total_ms
    cause = group.cause or "not given"
    count, total_ms, most_ms = tally.causes.get(cause, (0, 0, 0))
    tally.causes[cause] = (count + group.count, total_ms + group.total_ms, max(most_ms, group.longest_ms))


class CountedColumns(Columns):
    def __init__(self) -> None:
        super().__init__()
        self._counted = array("I")
        self._vague = array("I")
        """The rows whose duration is only a lower bound."""

    def add_group(self, at: float, group: CountedPauses, allocated: int, tenured: int) -> None:
        row = len(self)
        extra = (row, group.count - 1, group.total_ms - group.longest_ms, 0)
        for column, value in zip(self._groups, extra, strict=True):
            column.append(value)
        self._counted.append(row)
        if not group.longest_known:
            self._vague.append(row)
        self.add_pause(at, stand_in(group), allocated, tenured, group.cycles_ended)
        for collection in group.collections:
            if collection.before and not collection.after:
                self.total_bytes[row] = collection.before.total_bytes

    def any_counted(self, rows: range) -> bool:
        return _any_in(self._counted, rows)

    def longest_known(self, rows: range) -> bool:
        return not _any_in(self._vague, rows)


def _any_in(numbers: "array[int]", rows: range) -> bool:
    return bisect_left(numbers, rows.start) < bisect_left(numbers, rows.stop)
