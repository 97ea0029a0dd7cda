"""Pauses that are known only as totals. A group of them is one row, whose duration is that of its longest."""

from array import array
from bisect import bisect_left

from tgcview.analysis.columns import Columns
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Pause

_MAX_REPEATS = 100


def all_but_longest(group: CountedPauses) -> list[Pause]:
    """Pauses of equal length in place of the others, for the rules that look for collections in a row."""
    repeats = min(group.count - 1, _MAX_REPEATS)
    ms = (group.total_ms - group.longest_ms) / max(1, repeats)
    return [Pause(group.time_s, group.collections, duration_ms=ms, cause=group.cause)] * repeats


def longest_of(group: CountedPauses) -> Pause:
    """It carries the sizes of the whole group, and its length may be only a lower bound."""
    return Pause(
        group.time_s, group.collections, group.cycles_ended, duration_ms=group.longest_ms, cause=group.cause
    )


class CountedColumns(Columns):
    def __init__(self) -> None:
        super().__init__()
        self._counted = array("I")
        self._lower_bounds = array("I")

    def add_group(self, at: float, group: CountedPauses, allocated: int, tenured: int) -> None:
        row = len(self)
        extra = (row, group.count - 1, group.total_ms - group.longest_ms, 0)
        for column, value in zip(self._groups, extra, strict=True):
            column.append(value)
        self._counted.append(row)
        if not group.longest_known:
            self._lower_bounds.append(row)
        self.add_pause(at, longest_of(group), allocated, tenured, group.cycles_ended)
        for collection in group.collections:
            if collection.before and not collection.after:
                self.total_bytes[row] = collection.before.total_bytes

    def any_counted(self, rows: range) -> bool:
        return _any_in(self._counted, rows)

    def longest_known(self, rows: range) -> bool:
        return not _any_in(self._lower_bounds, rows)


def _any_in(numbers: "array[int]", rows: range) -> bool:
    return bisect_left(numbers, rows.start) < bisect_left(numbers, rows.stop)
