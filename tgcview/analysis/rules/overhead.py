"""gc-overhead: the share of time for which the application was paused."""

import math
from itertools import pairwise

from tgcview import units
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules import heap_remedies, remedies
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.stop_causes import Cause, label

_LEVELS: tuple[tuple[float, Severity], ...] = ((50, "critical"), (10, "warning"), (5, "info"))
_STRETCH_S = 60


def enough_data(pause_count: int | None, elapsed_ms: float | None) -> bool:
    return (pause_count or 0) >= 10 and (elapsed_ms or 0) >= 1000


def check(data: RuleInput) -> Result | None:
    summary = data.summary
    if not data.timed or not _enough_to_judge(
        summary.pause_count, summary.pause_total_ms, summary.elapsed_ms
    ):
        return None
    whole = 100 * ((summary.pause_total_ms or 0) - data.evidence.own_ms) / (summary.elapsed_ms or math.inf)
    whole = min(whole, summary.gc_overhead_percent or 0)
    overall = (
        f"{units.plural(summary.pause_count or 0, 'pause')} took {units.millis(summary.pause_total_ms)}"
        f" of {units.span((summary.elapsed_ms or 0) / 1000)}"
    )
    overall += ", since the JVM started" if data.run.earlier else ""
    if own_ms := data.evidence.own_ms:
        overall += f", with {units.millis(own_ms)} for tgcview's probes that the share leaves out"
    rule = f"Under 5% is fine, and over 10% is a concern.{_breakdown(data)}"
    for level, severity in _LEVELS:
        stretch = _watched(data, max(level, whole))
        if not stretch and whole > level:
            title = f"The application is paused {units.percent(whole)} of the time"
            return Result(severity, title, f"{overall}. {rule}", _advice(data), data.run.extent())
        if not stretch and severity != "info":
            stretch = _worst_stretch(data, level)
        if stretch:
            start, end, paused_ms = stretch
            share = units.share(min(paused_ms / 1000, end - start), end - start)
            return Result(
                severity,
                f"The application was paused {share} of the time for {units.span(end - start)}",
                f"From {data.time(start)} to {data.time(end)}, pauses took {units.millis(paused_ms)}."
                f" In all, {overall} ({units.percent(whole)}). {rule}",
                _advice(data),
                (start, end),
            )
    return None


def _enough_to_judge(pause_count: int | None, paused_ms: float | None, elapsed_ms: float | None) -> bool:
    return enough_data(pause_count, elapsed_ms) or (paused_ms or 0) >= 5000


def _watched(data: RuleInput, percent: float) -> tuple[float, float, float] | None:
    """The time that was watched, if its overhead is over `percent`. A live JVM's lifetime mean can hide that."""
    stretches, paused_ms = data.run.stretches(), data.totals.pauses.total_ms - data.evidence.own_ms
    if not data.run.earlier:
        return None
    start, end = stretches[0][0], stretches[-1][1]
    elapsed_ms = 1000 * (end - start)
    enough = _enough_to_judge(data.totals.pauses.count, paused_ms, elapsed_ms) or paused_ms >= max(
        2000, elapsed_ms / 2
    )
    return (start, end, paused_ms) if enough and 100 * paused_ms > percent * elapsed_ms > 0 else None


def _worst_stretch(data: RuleInput, percent: float) -> tuple[float, float, float] | None:
    """The stretch of a minute or more whose pause time is furthest above this share."""
    totals = data.evidence.paused.points
    best, excess, first, found = 0.0, 0.0, 0, None
    for place, ((before, paused), (at, total)) in enumerate(pairwise(totals)):
        if excess <= 0:
            excess, first = 0, place
        excess += (total - paused) / 1000 - (at - before) * percent / 100
        if excess > best and at - totals[first][0] >= _STRETCH_S:
            best, found = excess, (totals[first][0], at, total - totals[first][1])
    return found


def _causes(data: RuleInput) -> list[tuple[Cause, float]]:
    """Those within pauses, the largest first."""
    outside = (Cause.OWN, Cause.STOPPING, Cause.SAFEPOINT)
    return [(cause, each.total_ms) for cause, each in data.totals.stopped.ranked() if cause not in outside]


def _breakdown(data: RuleInput) -> str:
    causes = _causes(data)
    total_ms = sum(ms for _, ms in causes)
    shares = [
        f"{label(cause, data.policy)} {units.share(ms, total_ms)}"
        for cause, ms in causes
        if ms >= total_ms / 20
    ]
    return f" By cause: {', '.join(shares)}." if shares else ""


def _advice(data: RuleInput) -> Advice:
    causes = dict(_causes(data))
    if not causes:
        return Advice(
            "The pauses came before the watching began, so their cause is not known. Watch for longer."
        )
    starved_ms = causes.get(Cause.STARVED, 0)
    rest: dict[Cause, float] = {cause: ms for cause, ms in causes.items() if cause is not Cause.STARVED}
    # A busy host lengthens every pause, and must not hide a problem that would be there without it.
    if starved_ms == max(causes.values()) and sum(rest.values()) > max(
        starved_ms / 4, 100 * data.run.covered_s()
    ):
        return _for_the_largest(data, rest).led_by(
            "Much of it is GC threads that were kept from running, but the rest is too much by itself."
        )
    return _for_the_largest(data, causes)


def _for_the_largest(data: RuleInput, causes: dict[Cause, float]) -> Advice:
    cause = next(iter(causes))
    # Both kinds of ordinary collection have the same cures, so they count together.
    ordinary = {each: causes.get(each, 0) for each in (Cause.YOUNG, Cause.OLD)}
    if data.exhausted_at is not None and cause in (*ordinary, Cause.LARGE_OBJECTS):
        return heap_remedies.HEAP_WAS_FULL
    if causes[cause] > sum(ordinary.values()):
        return remedies.BY_CAUSE[cause](data)
    return heap_remedies.frequent_collections(data, max(ordinary, key=ordinary.__getitem__))
