"""gc-overhead: the share of time for which the application was paused."""

from itertools import pairwise

from tgcview import units
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules.base import Result, RuleInput, exact_size, flag_size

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
    whole = summary.gc_overhead_percent or 0
    overall = (
        f"{units.plural(summary.pause_count or 0, 'pause')} took {units.millis(summary.pause_total_ms)}"
        f" of {units.span((summary.elapsed_ms or 0) / 1000)}"
    )
    overall += ", since the JVM started" if data.run.earlier else ""
    rule = "Under 5% is fine, and over 10% is a concern."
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
    stretches, paused_ms = data.run.stretches(), data.totals.pauses.total_ms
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


def _advice(data: RuleInput) -> str:
    heap, level, limit = data.heap, data.evidence.floor.level, data.vm.max_heap_bytes
    if data.exhausted_at is not None:
        return "The heap was full: see that finding first."
    if data.share(data.evidence.explicit.total_ms) >= 0.5:
        return "Most of it is System.gc(): see that finding first."
    if data.share(data.evidence.starved.total_ms) >= 0.5 and "gc-starved" in data.found:
        return (
            "For most of it the GC threads were kept from running: see that finding before changing the heap."
        )
    tight = bool(level and limit and level[1] > 0.4 * limit)
    if tight and data.warned("leak"):
        return (
            "Live data keeps growing, which leaves the collector less and less room: see that finding first."
        )
    if level and limit and tight:
        return (
            f"The heap stays {units.share(level[1], limit)} full after a collection of all of it, which leaves the"
            f" collector little room. Try {data.sizes(3 * level[1])}."
        )
    if data.warned("premature-tenuring"):
        return "Objects are promoted only to die soon after: see that finding first."
    if heap and limit and not data.grown(heap):
        start = flag_size(limit / 2) if heap.total_bytes < limit / 4 else exact_size(limit)
        return (
            f"The heap has grown to only {units.size(heap.total_bytes)} of its {units.size(limit)}."
            f" Start it larger, so that it is collected less often: -Xms{start}."
        )
    rate = data.summary.allocation_rate
    written = data.summary.marked(units.rate(rate))
    less = f" Or allocate less than {written}: see the allocation pane." if rate else ""
    if data.policy == "gencon" and heap and heap.nursery_total_bytes:
        nursery, whole = heap.nursery_total_bytes, limit or heap.total_bytes
        larger = data.sizes(whole + nursery, 2 * nursery)
        return f"A larger nursery is collected less often: try {larger}.{less}"
    return f"A larger heap is collected less often: {data.larger_heap(2)}.{less}"
