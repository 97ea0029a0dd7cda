"""The headline figures, for a run, a window of it or several runs."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse
from typing import TypeVar

from tgcview.events.base import Record
from tgcview.units import ABSENT

N = TypeVar("N", int, float)


class Summary(Record, frozen=True):
    """The fields are those of a JSON report."""

    start: str | None = None
    end: str | None = None
    elapsed_ms: float | None = None
    gc_overhead_percent: float | None = None
    pause_count: int | None = None
    pause_total_ms: float | None = None
    pause_max_ms: float | None = None
    pause_p50_ms: float | None = None
    pause_p99_ms: float | None = None
    time_to_stop_total_ms: float | None = None
    time_to_stop_max_ms: float | None = None
    allocated_bytes: int | None = None
    tenured_bytes: int | None = None
    collections: dict[str, int] | None = None
    allocation_bytes_per_s: float | None = None
    """Over the time watched, so it may be known where `allocated_bytes` is not."""
    allocation_is_estimate: bool = False
    watched_allocated_bytes: int | None = None
    """Where the allocation is an estimate: its running total, without the time before the watching."""

    @property
    def allocation_rate(self) -> float | None:
        """A saved report may have only the total."""
        rate = self.allocation_bytes_per_s
        return self.per_second(self.allocated_bytes) if rate is None else rate

    def marked(self, allocation: str) -> str:
        """Puts ≈ before a formatted allocation figure, if it is an estimate."""
        return f"≈{allocation}" if self.allocation_is_estimate and allocation != ABSENT else allocation

    def per_second(self, amount: float | None) -> float | None:
        return None if amount is None or not self.elapsed_ms else amount * 1000 / self.elapsed_ms


class LoggedPauses(Record, frozen=True):
    """The pauses since a live JVM began to log each one, where the earlier ones were only counted."""

    pause_count: int
    pause_max_ms: float | None
    pause_p50_ms: float | None
    pause_p99_ms: float | None


def percentile(ascending: Sequence[float], percent: int) -> float | None:
    """By nearest rank."""
    return rounded(ascending[-(-len(ascending) * percent // 100) - 1]) if ascending else None


def rounded(ms: float | None) -> float | None:
    """To the microsecond, which is all that a log gives."""
    return None if ms is None else round(ms, 3)


def overhead(pause_total_ms: float | None, elapsed_ms: float | None) -> float | None:
    if pause_total_ms is None or not elapsed_ms:
        return None
    # Times are logged in whole milliseconds and durations more finely, so a pause can outlast its own span.
    return min(100.0, round(100 * pause_total_ms / elapsed_ms, 4))


def combine(parts: Sequence[Summary], durations: Sequence[Sequence[float]] | None) -> Summary:
    """`parts` are in order of their ends. `durations` is None where not every pause is known."""
    if len(parts) == 1:
        return parts[0]
    ascending = sorted(chain.from_iterable(durations or ()))
    elapsed_ms, total_ms = _total(p.elapsed_ms for p in parts), _total(p.pause_total_ms for p in parts)
    counted = [Counter(part.collections) for part in parts if part.collections is not None]
    # A run with no clock, or whose log leaves out its pauses, has no share in the overhead.
    timed = [part for part in parts if part.elapsed_ms is not None and part.pause_total_ms is not None]
    # If one run has a rate but no total, the sum would be too low, so it is left out.
    rated = [part for part in parts if part.elapsed_ms and part.allocation_rate is not None]
    partial = any(part.allocated_bytes is None for part in rated)
    weighted = sum((part.allocation_rate or 0) * (part.elapsed_ms or 0) for part in rated)
    return Summary(
        start=min((part.start for part in parts if part.start), default=None),
        end=next((part.end for part in reversed(parts) if part.end), None),
        elapsed_ms=rounded(elapsed_ms),
        gc_overhead_percent=overhead(
            _total(p.pause_total_ms for p in timed), _total(p.elapsed_ms for p in timed)
        ),
        pause_count=_total(part.pause_count for part in parts),
        pause_total_ms=rounded(total_ms),
        pause_max_ms=_most(part.pause_max_ms for part in parts),
        pause_p50_ms=percentile(ascending, 50),
        pause_p99_ms=percentile(ascending, 99),
        time_to_stop_total_ms=rounded(_total(part.time_to_stop_total_ms for part in parts)),
        time_to_stop_max_ms=_most(part.time_to_stop_max_ms for part in parts),
        allocated_bytes=None if partial else _total(part.allocated_bytes for part in parts),
        tenured_bytes=_total(part.tenured_bytes for part in parts),
        collections=dict(sum(counted, Counter())) if counted else None,
        allocation_bytes_per_s=round(weighted / sum(p.elapsed_ms or 0 for p in rated)) if rated else None,
        allocation_is_estimate=any(part.allocation_is_estimate for part in parts),
        watched_allocated_bytes=_total(part.watched_allocated_bytes for part in parts),
    )


def known(values: Iterable[float]) -> list[float]:
    return list(filterfalse(math.isnan, values))


def _total(values: Iterable[N | None]) -> N | None:
    given = [value for value in values if value is not None]
    return sum(given) if given else None


def _most(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)
