"""Series of bounded size, and whether one keeps rising."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

Point = tuple[float, float]
"""A place on the timeline, and a value."""

_SLICES = 16
_GRID = 32


class BoundedSeries:
    """One point for each slice of time. The slices widen as the series grows, and keep their lowest or last point."""

    def __init__(self, *, lowest: bool, most: int = 256) -> None:
        self.points: list[Point] = []
        self._lowest, self._most = lowest, most
        self._origin, self._width_s, self._slice_end = 0.0, 0.01, -math.inf

    def add(self, at: float, value: float) -> None:
        points = self.points
        if at < self._slice_end:
            if not self._lowest or value <= points[-1][1]:
                points[-1] = (at, value)
            return
        if not points:
            self._origin = at
        points.append((at, value))
        while len(self.points) > self._most:
            self._widen()
        self._slice_end = self._origin + (self._slice(at) + 1) * self._width_s

    def _slice(self, at: float) -> float:
        return (at - self._origin) // self._width_s

    def _widen(self) -> None:
        self._width_s *= 2
        merged: list[Point] = []
        for point in self.points:
            if merged and self._slice(merged[-1][0]) == self._slice(point[0]):
                merged[-1] = lower(merged[-1], point) if self._lowest else point
            else:
                merged.append(point)
        self.points = merged


def lower(one: Point, other: Point) -> Point:
    return other if other[1] <= one[1] else one


class Rise(NamedTuple):
    first: Point
    last: Point
    per_s: float
    factor: float
    """The level in the last quarter over that in the first."""
    troughs: int
    """How many slices of time have a point that supports it."""
    slowing: bool
    """The rise slows down, like that of a cache as it fills."""
    scatter: float
    """How far the furthest of all the points is from a straight line, as a share of the rise."""

    @property
    def straight(self) -> bool:
        return self.scatter <= 1 / 12

    @property
    def growth(self) -> float:
        return self.last[1] - self.first[1]


def rising(points: Sequence[Point], at_least: int = 4) -> Rise | None:
    """A steady rise that lasts to the end, over all the points, their last three quarters or their last half."""
    if len(points) < at_least:
        return None
    start, end, slowing = points[0][0], points[-1][0], None
    for skipped in (0, 0.25, 0.5):
        cut = bisect_left(points, (start + skipped * (end - start),))
        found = _steady(points[cut:], whole=not cut) if len(points) - cut >= at_least else None
        # If an earlier point was about as high, this is only one more tooth of a sawtooth.
        if found and all(value <= found.last[1] - found.growth / 2 for _, value in points[:cut]):
            if not found.slowing:
                return found
            slowing = slowing or found
    return slowing


def _steady(points: Sequence[Point], whole: bool) -> Rise | None:
    start, length = points[0][0], points[-1][0] - points[0][0]
    if length <= 0:
        return None
    slices = groupby(points, lambda point: (point[0] - start) * _SLICES // length)
    troughs = [min(part, key=lambda point: point[1]) for _, part in slices]
    # Points at both ends alone would make a perfect line out of any two levels.
    if len({min(3, (at - start) * 4 // length) for at, _ in points}) < 3:
        return None
    grid = [between(troughs, start + length * n / _GRID) for n in range(_GRID + 1)]
    quarters = [sorted(grid[n : n + _GRID // 4 + 1])[_GRID // 8] for n in range(0, _GRID, _GRID // 4)]
    steps = [after - before for before, after in pairwise(quarters)]
    mean = sum(steps) / 3
    highs = list(accumulate(grid, max))
    fall = max(high - value for high, value in zip(highs, grid, strict=True))
    if (
        mean <= 0
        or min(steps) < mean / 5
        or steps[-1] < mean / 2
        or fall > mean
        or _levelled(highs, mean * 4)
    ):
        return None
    # The tail of a curve that levels off is nearly straight.
    if not whole and steps[-1] < 0.6 * steps[0]:
        return None
    # Most of the rise was a jump at the start. The caller tries again without the start.
    if grid[-1] - grid[0] > 1.5 * mean * 4:
        return None
    slowing = steps[0] > steps[1] > steps[2] < (0.65 if whole else 0.8) * steps[0]
    (_, low), (_, high) = points[0], points[-1]
    off = max(abs(value - low - (high - low) * (at - start) / length) for at, value in points)
    scatter = off / (high - low) if whole and high > low else math.inf
    factor = quarters[-1] / max(quarters[0], 1)
    return Rise(troughs[0], troughs[-1], mean * 4 / length, factor, len(troughs), slowing, scatter)


def between(points: Sequence[Point], at: float) -> float:
    after = bisect_left(points, (at,))
    if not 0 < after < len(points):
        return points[min(after, len(points) - 1)][1]
    (start, low), (end, high) = points[after - 1], points[after]
    return low + (high - low) * (at - start) / (end - start)


def _levelled(highs: Sequence[float], growth: float) -> bool:
    """Whether it ends in a flat stretch that is longer than those between its earlier steps."""
    flat = [after - before < growth / _GRID / 3 for before, after in pairwise(highs)]
    spells = [len(list(spell)) for is_flat, spell in groupby(flat) if is_flat]
    return flat[-1] and spells[-1] > max(3, 1.5 * max(spells[:-1], default=0))
