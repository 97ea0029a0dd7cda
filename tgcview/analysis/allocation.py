"""Allocation as estimated from a live JVM's counters, which may cover only parts of the time."""

from typing import NamedTuple

Span = tuple[float, float]

_MAX_PERIODS = 1024
_LEAST_SEEN = 1 / 3
"""An estimate is given only if this share of it was measured. The rest is filled in at the same rate."""


class Period(NamedTuple):
    start: float
    end: float
    seconds: float
    """The measured part of the period."""
    total_bytes: float

    def share_in(self, start: float, end: float) -> float:
        return max(0, min(end, self.end) - max(start, self.start)) / (self.end - self.start)


class Estimate(NamedTuple):
    total_bytes: int
    seconds: float


class EstimatedAllocation:
    def __init__(self) -> None:
        self.watched: Span | None = None
        self.unseen_limit_bytes: int | None = None
        """The most that can have been allocated since the latest period, where that is known."""
        self._periods: list[Period] = []
        self._seen_bytes = self._seen_s = self._filled_in_bytes = 0.0

    def __bool__(self) -> bool:
        return bool(self._periods)

    @property
    def total_bytes(self) -> int:
        """Up to the end of the latest period. It never falls."""
        return round(self._seen_bytes + self._filled_in_bytes)

    def watch(self, at: float) -> None:
        start, end = self.watched or (at, at)
        self.watched = (start, max(end, at))

    def add(self, end: float, seconds: float, total_bytes: int) -> None:
        since = self._periods[-1].end if self._periods else self.watched[0] if self.watched else end - seconds
        start = max(since, end - seconds)
        if not start < end:
            return
        period = Period(start, end, end - start, total_bytes * (end - start) / seconds)
        self._periods.append(period)
        self._seen_bytes += period.total_bytes
        self._seen_s += period.seconds
        self._filled_in_bytes += (start - since) * self._seen_bytes / self._seen_s
        if len(self._periods) > _MAX_PERIODS:
            self._merge_shortest()

    def over(self, window: Span | None) -> Estimate | None:
        """For the part of the window that was watched."""
        if not self.watched or not self._periods:
            return None
        start, end = window or self.watched
        start, end = max(start, self.watched[0]), min(end, self.watched[1])
        shares = [(period, period.share_in(start, end)) for period in self._periods]
        seen_s = sum(period.seconds * share for period, share in shares)
        if not seen_s:
            return None
        seen_bytes = sum(period.total_bytes * share for period, share in shares)
        rate, since_s = seen_bytes / seen_s, max(0, end - self._periods[-1].end)
        since_bytes = rate * since_s
        if self.unseen_limit_bytes is not None:
            since_bytes = min(since_bytes, self.unseen_limit_bytes)
        total = rate * (end - start - since_s) + since_bytes
        enough = seen_bytes >= _LEAST_SEEN * total if total else seen_s >= _LEAST_SEEN * (end - start)
        return Estimate(round(total), end - start) if enough else None

    def within(self, window: Span) -> list[Period]:
        return [period for period in self._periods if period.share_in(*window)]

    def _merge_shortest(self) -> None:
        """Merges two periods of the older half, so that the recent past keeps its detail."""
        periods = self._periods
        place = min(range(_MAX_PERIODS // 2), key=lambda n: periods[n + 1].end - periods[n].start)
        first, second = periods[place : place + 2]
        seconds, total_bytes = first.seconds + second.seconds, first.total_bytes + second.total_bytes
        periods[place : place + 2] = [Period(first.start, second.end, seconds, total_bytes)]
