# cython: auto_pickle=True
"""All the time for which the application stood still, by cause."""

from copy import copy
from typing import NamedTuple

import cython

from tgcview.analysis import stop_causes
from tgcview.analysis.stop_causes import SLOW_MS, Cause
from tgcview.analysis.totals.sums import Occurrences
from tgcview.events.gc import Pause, Safepoint

if not cython.compiled:
    from tgcview.analysis.stop_causes import trigger

_TIDYING_MS = 1.0
"""A safepoint always outlasts its pause a little. Up to this much counts with the pause."""
_OWN, _STOPPING, _UNKNOWN = Cause.OWN, Cause.STOPPING, Cause.UNKNOWN
"""Looking up an enum's member is slow, and most pauses need these."""


class Stop(NamedTuple):
    """From the request to stop until the threads ran again."""

    length_ms: float
    at: float
    parts: dict[Cause, float]
    pause: Pause | None
    safepoint: Safepoint | None

    @property
    def cause(self) -> Cause:
        return max(self.parts, key=self.parts.__getitem__)


class ByCause(dict[Cause, Occurrences]):
    def __missing__(self, cause: Cause) -> Occurrences:
        return Occurrences()

    def __copy__(self) -> "ByCause":
        return ByCause({cause: copy(each) for cause, each in self.items()})


class StoppedTotals:
    def __init__(self) -> None:
        self.by_cause = ByCause()
        self.longest: Stop | None = None
        """Of those that tgcview did not cause."""
        self.longest_by_cause: dict[Cause, Stop] = {}
        """The slow stop in which each cause had its largest part."""
        self._cycle: Cause | None = None
        self._without_safepoint_ms = 0.0

    @property
    def total_ms(self) -> float:
        return sum(each.total_ms for each in self.by_cause.values())

    def ranked(self) -> list[tuple[Cause, Occurrences]]:
        return sorted(
            (item for item in self.by_cause.items() if item[1].total_ms), key=lambda i: -i[1].total_ms
        )

    def begin_cycle(self, reason: str) -> None:
        """The steps of a concurrent cycle count for whatever began it."""
        self._cycle = stop_causes.named(reason)

    def end_cycle(self) -> None:
        self._cycle = None

    def count(self, cause: Cause, at: float, ms: float, count: int = 1) -> None:
        # Compiled, this is faster than the subclass's method.
        known = dict.get(self.by_cause, cause)
        if known is None:
            known = self.by_cause[cause] = Occurrences()
        known.add(at, ms, count)

    def add_pause(self, at: float, pause: Pause) -> None:
        ms, safepoint = pause.duration_ms, pause.safepoint
        cause = trigger(pause, self._cycle)
        stopping_ms = safepoint.time_to_stop_ms if safepoint else 0
        if not safepoint:
            self._without_safepoint_ms += ms
        outlast_ms = self._unexplained_ms(safepoint) - ms if safepoint and safepoint.stopped_ms else 0
        if ms + stopping_ms + outlast_ms < SLOW_MS and outlast_ms <= _TIDYING_MS:
            self.count(cause, at, ms + outlast_ms if outlast_ms > 0 else ms)
            if stopping_ms:
                self.count(cause if cause is _OWN else _STOPPING, at, stopping_ms)
            return
        parts = stop_causes.split(pause, cause) if ms >= SLOW_MS else {cause: ms}
        if safepoint and outlast_ms > 0:
            rest = (
                stop_causes.of_safepoint(safepoint)
                if outlast_ms > _TIDYING_MS and cause is not _OWN
                else cause
            )
            parts[rest] = parts.get(rest, 0) + outlast_ms
        self._add(at, parts, pause, safepoint)

    def add_safepoint(self, ended_at: float, safepoint: Safepoint) -> None:
        """One with no pause of its own in the log."""
        ms = max(0.0, self._unexplained_ms(safepoint))
        cause = _UNKNOWN if safepoint.for_collector else stop_causes.of_safepoint(safepoint)
        self._add(ended_at - ms / 1000, {cause: ms}, None, safepoint)

    def add_group(self, at: float, typical: Pause, count: int, total_ms: float) -> None:
        """`typical` is the longest of them."""
        cause = trigger(typical, None)
        self._add(at, {cause: typical.duration_ms}, typical, None)
        if count > 1:
            self.count(cause, at, total_ms - typical.duration_ms, count - 1)

    def _unexplained_ms(self, safepoint: Safepoint) -> float:
        """Several pauses can share one safepoint, which is logged after the last of them."""
        earlier_ms, self._without_safepoint_ms = self._without_safepoint_ms, 0.0
        ms = (safepoint.stopped_ms or 0) - safepoint.time_to_stop_ms
        return ms - earlier_ms if earlier_ms <= ms else ms

    def _add(
        self, at: float, parts: dict[Cause, float], pause: Pause | None, safepoint: Safepoint | None
    ) -> None:
        if safepoint and safepoint.time_to_stop_ms:
            waiting = _OWN if _OWN in parts else _STOPPING
            parts[waiting] = parts.get(waiting, 0) + safepoint.time_to_stop_ms
        length_ms, stop = sum(parts.values()), None
        for cause, ms in parts.items():
            self.count(cause, at, ms)
            if (longest := self.longest_by_cause.get(cause)) is None or ms > longest.parts[cause]:
                stop = self.longest_by_cause[cause] = stop or Stop(length_ms, at, parts, pause, safepoint)
        if _OWN not in parts and (not self.longest or length_ms > self.longest.length_ms):
            self.longest = stop or Stop(length_ms, at, parts, pause, safepoint)
