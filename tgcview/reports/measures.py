"""The figures by which two runs can be compared, however long each ran and however much it did."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from tgcview import units
from tgcview.analysis.summary import Summary

NOISE_PERCENT = 10
"""A smaller change is judged to be the same."""
_GIB = 1 << 30
_MAX_CYCLES = 12

Group = Literal["pauses", "time", "allocation", "totals"]
Judgement = Literal["better", "worse", "same", "changed"]


class Measure(NamedTuple):
    id: str
    group: Group
    label: str
    write: Callable[[float | None], str]
    of: Callable[[Summary], float | None]
    matters_from: float | None = None
    """The least difference that counts as better or worse. None for a figure that is neither good nor bad."""


class Change(NamedTuple):
    measure: Measure
    before: float | None
    after: float | None

    @property
    def percent(self) -> float | None:
        return 100 * (self.after / self.before - 1) if self.before and self.after is not None else None

    @property
    def judgement(self) -> Judgement | None:
        if self.before is None or self.after is None:
            return None
        least, difference = self.measure.matters_from, abs(self.after - self.before)
        if difference <= max(least or 0, self.before * NOISE_PERCENT / 100):
            return "same"
        return "changed" if least is None else "worse" if self.after > self.before else "better"


def changes(before: Summary, after: Summary) -> list[Change]:
    """A Change for each measure that at least one side has."""
    cycles = list({**(before.collections or {}), **(after.collections or {})})[:_MAX_CYCLES]
    estimated = before if before.allocation_is_estimate else after
    found = (
        Change(_marked(measure, estimated), measure.of(before), measure.of(after))
        for measure in _measures(cycles)
    )
    return [change for change in found if change.before is not None or change.after is not None]


def _marked(measure: Measure, summary: Summary) -> Measure:
    """Marks the figures that derive from allocation with ≈, if that is an estimate."""
    if measure.group != "allocation" and not measure.id.startswith("allocated_bytes"):
        return measure
    return measure._replace(write=lambda value: summary.marked(measure.write(value)))


def _measures(cycles: list[str]) -> list[Measure]:
    ms, number = units.millis, _number
    measures = [
        Measure("pause_p50_ms", "pauses", "p50 pause", ms, lambda s: s.pause_p50_ms, 0.5),
        Measure("pause_p99_ms", "pauses", "p99 pause", ms, lambda s: s.pause_p99_ms, 1),
        Measure("pause_max_ms", "pauses", "longest pause", ms, lambda s: s.pause_max_ms, 1),
        Measure(
            "time_to_stop_max_ms", "pauses", "longest time to stop", ms, lambda s: s.time_to_stop_max_ms, 1
        ),
        Measure(
            "gc_overhead_percent", "time", "time paused", units.percent, lambda s: s.gc_overhead_percent, 0.1
        ),
        Measure(
            "allocated_bytes_per_s",
            "time",
            "allocation",
            units.rate,
            lambda s: s.allocation_rate,
        ),
        Measure(
            "tenured_bytes_per_s", "time", "tenuring", units.rate, lambda s: s.per_second(s.tenured_bytes)
        ),
        Measure("pauses_per_min", "time", "pauses a minute", number, lambda s: _per_minute(s, s.pause_count)),
        Measure(
            "pause_ms_per_gib",
            "allocation",
            "paused per GiB",
            ms,
            lambda s: _per_gib(s, s.pause_total_ms),
            0.5,
        ),
        Measure(
            "tenured_bytes_per_gib",
            "allocation",
            "tenured per GiB",
            units.size,
            lambda s: _per_gib(s, s.tenured_bytes),
            1 << 20,
        ),
        Measure(
            "pauses_per_gib", "allocation", "pauses per GiB", number, lambda s: _per_gib(s, s.pause_count)
        ),
        Measure("elapsed_ms", "totals", "covers", ms, lambda s: s.elapsed_ms),
        Measure("pause_count", "totals", "pauses", units.count, lambda s: s.pause_count),
        Measure("pause_total_ms", "totals", "paused", ms, lambda s: s.pause_total_ms),
        Measure("allocated_bytes", "totals", "allocated", units.size, lambda s: s.allocated_bytes),
    ]
    return measures + [measure for cycle in cycles for measure in _of_cycle(cycle)]


def _of_cycle(cycle: str) -> tuple[Measure, Measure]:
    def count(summary: Summary) -> int | None:
        return None if summary.collections is None else summary.collections.get(cycle, 0)

    return (
        Measure(
            f"collections_per_min.{cycle}",
            "time",
            f"{cycle} cycles a minute",
            _number,
            lambda s: _per_minute(s, count(s)),
        ),
        Measure(
            f"collections_per_gib.{cycle}",
            "allocation",
            f"{cycle} cycles per GiB",
            _number,
            lambda s: _per_gib(s, count(s)),
        ),
    )


def _per_minute(summary: Summary, amount: float | None) -> float | None:
    return summary.per_second(None if amount is None else 60 * amount)


def _per_gib(summary: Summary, amount: float | None) -> float | None:
    return amount * _GIB / summary.allocated_bytes if amount is not None and summary.allocated_bytes else None


def _number(value: float | None) -> str:
    return units.count(value) if value is None or value >= 100 else f"{value:.3g}"
