"""Points for the heap and pause charts, reduced by minimum and maximum so that spikes survive."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, compress, pairwise
from typing import NamedTuple, TypeVar

from tgcview.analysis.columns import Columns, Kind
from tgcview.analysis.trend import Point

BUCKETS = 256
"""A window has between this many buckets and twice as many."""
_FEW = 2
"""A bucket with no more pauses than this keeps them all."""
_IS_KIND = {kind: bytes(int(byte == kind) for byte in range(256)) for kind in Kind}


class Step(NamedTuple):
    """What happened from the step before this one up to `at`."""

    at: float
    allocated_bytes: float
    tenured_bytes: float
    longest_stop_ms: float | None
    least_free_bytes: float | None


Timed = TypeVar("Timed", Point, Step)


@dataclass
class Points:
    used: list[Point | None] = field(default_factory=list)
    floor: list[Point | None] = field(default_factory=list)
    committed: list[Point | None] = field(default_factory=list)
    steps: list[Step | None] = field(default_factory=list)
    pauses: dict[Kind, list[Point]] = field(default_factory=dict)

    def extend(self, more: "Points") -> None:
        self.used += more.used
        self.floor += more.floor
        self.committed += more.committed
        self.steps += more.steps
        for kind, points in more.pauses.items():
            self.pauses.setdefault(kind, []).extend(points)


def merged(first: list[Timed | None], second: list[Timed | None]) -> list[Timed | None]:
    """Merges two lines by time. A break in a line stays just before the point that follows it."""
    keyed: list[tuple[float, int, Timed | None]] = []
    for line in (first, second):
        at = math.inf
        places = [(at := item[0] if item else at) for item in reversed(line)]
        keyed += [(place, bool(item), item) for place, item in zip(reversed(places), line, strict=True)]
    return [item for _, _, item in sorted(keyed, key=lambda entry: entry[:2])]


class Reducer:
    """Buckets have fixed edges, so a growing run recomputes only its last one."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._buckets: dict[tuple[int, int], Points] = {}
        self._of_cycles = None if columns.cycles is columns else Reducer(columns.cycles)

    def points(
        self, rows: range, stretches: list[tuple[float, float]], window: tuple[float, float] | None = None
    ) -> Points:
        """Lines break between stretches. They include the concurrent cycles in the window."""
        found, cycles = self._points(rows, stretches), self._columns.cycles
        if self._of_cycles is None or not len(cycles):
            return found
        within = cycles.between(*window) if window else range(len(cycles))
        more = self._of_cycles.points(
            range(max(0, within.start - 1), min(len(cycles), within.stop + 1)), stretches
        )
        # The next pause's step already includes what a cycle allocated, so do not count that twice.
        steps = [step and step._replace(allocated_bytes=0, tenured_bytes=0) for step in more.steps]
        return Points(
            merged(found.used, more.used),
            merged(found.floor, more.floor),
            merged(found.committed, more.committed),
            merged(found.steps, steps) if rows else more.steps,
            found.pauses,
        )

    def _points(self, rows: range, stretches: list[tuple[float, float]]) -> Points:
        at, found = self._columns.at, Points()
        if not rows:
            return found
        width = 2.0 ** math.floor(math.log2(max(at[rows[-1]] - at[rows[0]], 0.001) / BUCKETS))
        resumptions = [start for (_, end), (start, _) in pairwise(stretches) if start - end > width]
        buckets, first = {}, rows.start
        while first < rows.stop:
            edge = (at[first] // width + 1) * width
            if resumptions and resumptions[0] <= at[first]:
                resumptions = [start for start in resumptions if start > at[first]]
                found.extend(Points([None], [None], [None], [None]))
            last = max(first + 1, bisect_left(at, edge, first, rows.stop))
            bucket = buckets[first, last] = self._buckets.get((first, last)) or self._reduce(first, last)
            found.extend(bucket)
            first = last
        self._buckets = buckets
        return found

    def _reduce(self, first: int, last: int) -> Points:
        columns, points = self._columns, Points()
        if 1 < last - first <= _FEW:
            for row in range(first, last):
                points.extend(self._reduce(row, row + 1))
            return points
        at = columns.at[(first + last) // 2]
        if (before := _most(columns.used_before_bytes[first:last])) is not None:
            points.used.append((at, before))
        if (after := _least(columns.used_after_bytes[first:last])) is not None:
            points.used.append((at, after))
            points.floor.append((at, after))
        if (total := _most(columns.total_bytes[first:last])) is not None:
            points.committed.append((at, total))
        points.steps.append(
            Step(
                columns.at[last - 1],
                sum(columns.allocated_bytes[first:last]),
                sum(columns.tenured_bytes[first:last]),
                _most(columns.time_to_stop_ms[first:last]),
                _least(columns.free_bytes[first:last]),
            )
        )
        kinds, durations = columns.kind[first:last], columns.duration_ms[first:last]
        for kind, table in _IS_KIND.items():
            if kind in kinds:
                own = list(compress(durations, kinds.translate(table)))
                points.pauses[kind] = [
                    (at, ms) for ms in dict.fromkeys((min(own), own[len(own) // 2], max(own)))
                ]
        return points


def _most(values: Iterable[float]) -> float | None:
    """Of those that are known. NaN is neither more nor less than anything, so it is never chosen."""
    return None if (most := max(chain([-math.inf], values))) == -math.inf else most


def _least(values: Iterable[float]) -> float | None:
    return None if (least := min(chain([math.inf], values))) == math.inf else least
