"""Whether the heap's floor keeps rising, judged against what was allocated as well as against time.

A JVM speeds up as it warms and slows down as its heap fills. Against time alone, that straightens the curve
of a cache and bends the line of a leak.
"""

from collections.abc import Sequence
from itertools import accumulate

from tgcview.analysis.floor import Floor
from tgcview.analysis.trend import Point, Rise, between, rising

STARTING_S = 600
"""A rise that is shorter than this may be a start-up."""


def growth(floor: Floor, points: Sequence[Point], at_least: int, *, nearly_full: bool = False) -> Rise | None:
    """With `nearly_full`, the heap is so full that the application makes little progress."""
    by_time = None
    # A leak that a timer drives grows with time, whatever the load.
    if not floor.freed_bytes or (points and points[-1][0] - points[0][0] >= STARTING_S):
        by_time = rising(points, at_least)
        if by_time and not nearly_full and _stopped(by_time, floor.since.points, 0.4):
            by_time = None
    if not floor.freed_bytes or (by_time and not by_time.slowing):
        return by_time
    return _by_allocation(floor, points, at_least, nearly_full) or by_time


def _by_allocation(floor: Floor, points: Sequence[Point], at_least: int, nearly_full: bool) -> Rise | None:
    moved = _against_allocation(floor, points)
    found = rising(moved, at_least)
    if not found or (
        not nearly_full and _stopped(found, _against_allocation(floor, floor.since.points), 0.6)
    ):
        return None
    first, last = points[moved.index(found.first)], points[moved.index(found.last)]
    if last[0] <= first[0]:
        return None
    # The rate is that of the later half, unless a lack of room has slowed it.
    middle = first[0] if nearly_full else (first[0] + last[0]) / 2
    allocated = found.last[0] - between(floor.allocated.points, middle)
    per_s = found.per_s * allocated / (last[0] - middle)
    rise = found._replace(first=first, last=last, per_s=per_s)
    if nearly_full:
        return rise if per_s > 0 else None
    # An application that has gone idle allocates nothing, and so seems never to level off.
    lately = last[1] - between(points, last[0] - (last[0] - first[0]) / 3)
    idle = per_s * (last[0] - first[0]) < rise.growth / 4 or (len(points) > 12 and lately <= 0)
    return None if idle or _stopped(rise, floor.since.points, 0.15) else rise


def _against_allocation(floor: Floor, points: Sequence[Point]) -> list[Point]:
    """A byte is added for each point, so that no two share a place."""
    return [(between(floor.allocated.points, at) + n, used) for n, (at, used) in enumerate(points)]


def _stopped(rise: Rise, since: Sequence[Point], share: float) -> bool:
    """Whether use since the last floor, garbage included, has grown by less than this share of the forecast."""
    if not since or since[-1][0] - rise.last[0] < (rise.last[0] - rise.first[0]) / 5:
        return False
    at, used = min(since[-max(1, len(since) // 4) :], key=lambda point: point[1])
    return used - rise.last[1] < share * rise.per_s * (at - rise.last[0])


def rising_lows(points: Sequence[Point]) -> list[Point]:
    """The points with no lower one after them. It suits floors that may be far too high, but never too low."""
    lows = list(accumulate((used for _, used in reversed(points)), min))
    return [point for point, low in zip(points, reversed(lows), strict=True) if point[1] <= low]
