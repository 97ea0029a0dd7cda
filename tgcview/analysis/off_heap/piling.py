"""Whether an amount piles up, where collections may free part of it. A few readings over seconds are enough."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from tgcview.analysis.trend import Point, between

MIN_S = 5
FEW = 5
"""With fewer readings than this, garbage that happens to be read at rising levels can look like a leak."""
_DENSE = 8


class Pile(NamedTuple):
    first: Point
    last: Point

    @property
    def gain(self) -> float:
        return self.last[1] - self.first[1]

    @property
    def seconds(self) -> float:
        return self.last[0] - self.first[0]

    @property
    def per_s(self) -> float:
        return self.gain / self.seconds

    def covered_by(self, points: Sequence[Point]) -> bool:
        """Whether another series was read near both its ends."""
        margin_s = self.seconds / 5
        return (
            bool(points)
            and points[0][0] <= self.first[0] + margin_s
            and points[-1][0] >= self.last[0] - margin_s
        )


def piling(points: Sequence[Point], least_gain: float) -> Pile | None:
    """A rise that still goes on at the end, over all the points or a later part of them."""
    if len(points) < 3:
        return None
    for skipped in (0, 1 / 3, 1 / 2, 3 / 4):
        cut = sum(at < points[0][0] + skipped * (points[-1][0] - points[0][0]) for at, _ in points)
        part = points[cut:]
        if len(part) < (FEW if cut else 3) or part[-1][0] - part[0][0] < MIN_S:
            return None
        found = _of_all(part, least_gain, whole=not cut)
        # If an earlier point was about as high, this is only one more tooth of a sawtooth.
        if found and all(value <= found.last[1] - found.gain / 2 for _, value in points[:cut]):
            return found
    return None


def rises_with(points: Sequence[Point], pile: Pile, least_gain: float) -> bool:
    """Whether a series that is read more often piles up over the same time."""
    part = [each for each in points if pile.first[0] <= each[0] <= pile.last[0]]
    if not (found := piling(part, least_gain)):
        return False
    # The resident size stays flat while malloc reuses what a collection freed. A leak has no such stretch.
    flat = [after - before < found.gain / len(part) / 10 for (_, before), (_, after) in pairwise(part)]
    return all(len(list(spell)) < max(4, len(part) / 5) for is_flat, spell in groupby(flat) if is_flat)


def _of_all(points: Sequence[Point], least_gain: float, whole: bool) -> Pile | None:
    found = Pile(points[0], points[-1])
    fall = max(before - after for (_, before), (_, after) in pairwise(points))
    if fall > 0 and fall > found.gain / 5:
        return _of_lows(points, least_gain, fall) if len(points) >= _DENSE else None
    return found if found.gain >= least_gain and _steady(points, whole) else None


def _of_lows(points: Sequence[Point], least_gain: float, fall: float) -> Pile | None:
    """In a sawtooth, only what is left after each fall counts."""
    steps = [after - before for (_, before), (_, after) in pairwise(points)]
    places = [
        n + 1
        for n, step in enumerate(steps)
        if step <= -fall / 4 and min(steps[n + 1 : n + 2], default=0) >= 0
    ]
    lows, whole = [points[place] for place in places], Pile(points[0], points[-1])
    if len(lows) < 2:
        lows.insert(0, points[0])
    found = Pile(lows[0], lows[-1])
    from statistics import median  # It takes milliseconds to import, and a log never gets here.

    # A low is read up to one step after the fall. Where falls come as often as readings, it may be any level.
    step_up = median([step for step in steps if step > 0] or [0])
    each_higher = all(after > before for (_, before), (_, after) in pairwise(lows))
    long_teeth = sum(step < 0 for step in steps) <= len(steps) / 4
    if long_teeth and fall > 3 * step_up:
        noise = step_up
    else:
        noise = max(1.5 * step_up, 0 if long_teeth or (each_higher and len(lows) >= 4) else fall)
    if found.gain < max(least_gain, noise) or found.seconds < whole.seconds / 3:
        return None
    if len(lows) > 2:
        longest_s = max(later - earlier for (earlier, _), (later, _) in pairwise(lows))
        highs = [points[place - 1] for place in places]
        # One low that was read late bends their line, so the highs are tried too.
        steady = _steady(lows, True) or (
            each_higher and highs[-1][1] - highs[0][1] > noise and _steady(highs, True)
        )
        return found if steady and whole.last[0] - found.last[0] <= 2 * longest_s else None
    # With so few lows, a pool that has stopped filling shows only in a last tooth that rises more slowly.
    start = places[-2] if len(places) > 1 else 0
    before, after = Pile(points[start], points[places[-1] - 1]), Pile(lows[-1], points[-1])
    return found if not (before.seconds and after.seconds) or after.per_s >= 0.8 * before.per_s else None


def _steady(points: Sequence[Point], whole: bool) -> bool:
    rise = Pile(points[0], points[-1])
    levels = [between(points, rise.first[0] + rise.seconds * n / 3) for n in range(4)]
    early, middle, late = ((after - before) / (rise.gain / 3) for before, after in pairwise(levels))
    # The tail of a curve that levels off is nearly straight.
    if min(middle, late) < 0.5 or late < (0.4 if whole else 0.75) * early:
        return False
    intervals = [Pile(*pair) for pair in pairwise(points)]
    if len(points) < FEW:
        return all(each.per_s >= 0.6 * rise.per_s for each in intervals if each.seconds > rise.seconds / 10)
    # A pool stops at its bound. A leak's next step is no later than its earlier ones were.
    times = [each.last[0] for each in intervals if each.gain > rise.per_s * each.seconds / 3]
    if len(times) < 3:
        return False
    longest_s = max(later - earlier for earlier, later in pairwise(times))
    allowed_s = max(0.12 * rise.seconds, 1.25 * longest_s if len(times) < len(intervals) * 0.6 else 0)
    return rise.last[0] - times[-1] <= allowed_s
