"""The Summary of a run, from its running totals, or of a window, from its columns."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tgcview.analysis.columns import Columns
from tgcview.analysis.run import Run
from tgcview.analysis.summary import LoggedPauses, Summary, known, overhead, percentile, rounded
from tgcview.events.counters import EarlierPauses
from tgcview.events.vm import CONCURRENT_POLICIES

_SAMPLE_S = 1.0
"""The counters are sampled this often, so a span may reach so far beyond their estimate."""


class _Sums(NamedTuple):
    pauses: int
    total_ms: float
    ascending_ms: Sequence[float]
    stops_ms: tuple[float, float] | None
    """Their sum and the longest."""
    allocated_bytes: int
    tenured_bytes: int
    cycles: dict[str, int]


def summarise(run: Run, window: tuple[float, float] | None = None) -> Summary:
    totals, columns = run.totals, run.columns
    start, end = _ends(run, window)
    if not run.counts_pauses:
        stops = totals.traces.stops
        total, most = (stops.total_ms, stops.most_ms) if stops else (None, None)
        return Summary(start, end, time_to_stop_total_ms=rounded(total), time_to_stop_max_ms=most)
    rows = columns.between(*window) if window else range(len(columns))
    sums = _of_rows(columns, rows) if window else _of_run(run)
    elapsed_ms = None if run.clock.kind == "none" else run.covered_s(window) * 1000
    if run.vm and run.vm.policy == "ZGC" and totals.cycles.ended and not totals.pauses.count:
        # Under plain -Xlog:gc, ZGC logs its cycles but not their pauses.
        return _of_cycles(run, window, Summary(start, end, rounded(elapsed_ms)))
    each_known = columns.grouped(rows) is None
    tenures = totals.young.tenured_bytes is not None or (run.vm is not None and run.vm.policy == "gencon")
    summary = Summary(
        start=start,
        end=end,
        elapsed_ms=rounded(elapsed_ms),
        gc_overhead_percent=overhead(sums.total_ms, elapsed_ms),
        pause_count=sums.pauses,
        pause_total_ms=rounded(sums.total_ms),
        pause_max_ms=percentile(sums.ascending_ms, 100) if columns.longest_known(rows) else None,
        pause_p50_ms=percentile(sums.ascending_ms, 50) if each_known else None,
        pause_p99_ms=percentile(sums.ascending_ms, 99) if each_known else None,
        time_to_stop_total_ms=rounded(sums.stops_ms[0]) if sums.stops_ms else None,
        time_to_stop_max_ms=rounded(sums.stops_ms[1]) if sums.stops_ms else None,
        allocated_bytes=sums.allocated_bytes if totals.allocation.known else None,
        tenured_bytes=sums.tenured_bytes if tenures else None,
        collections=dict(sums.cycles),
    )
    summary = _with_allocation(summary, run, window)
    earlier = None if window else run.earlier
    summary = _with_earlier(summary, run, earlier) if earlier else summary
    if columns.any_counted(rows) or (earlier and any(total.count for total in earlier.totals)):
        return _without_cycles(summary, run)
    return summary


def logged_pauses(run: Run, rows: range) -> LoggedPauses | None:
    """Those after the last counted one. None if there are none, or if no pause was only counted."""
    columns = run.columns
    if not (columns.any_counted(rows) or (run.earlier and any(each.count for each in run.earlier.totals))):
        return None
    logged = rows[bisect_left(rows, True, key=lambda row: not columns.any_counted(range(row, rows.stop))) :]
    if not logged:
        return None
    ascending = sorted(columns.duration_ms[logged.start : logged.stop])
    return LoggedPauses(len(logged), *(percentile(ascending, percent) for percent in (100, 50, 99)))


def _with_allocation(summary: Summary, run: Run, window: tuple[float, float] | None) -> Summary:
    """Uses the log if it has every pause of the span, and otherwise the estimate from the counters."""
    rows = run.columns.between(*window) if window else range(len(run.columns))
    logged = summary.allocation_rate
    if logged is not None and not (run.began_with_counters or run.columns.any_counted(rows)):
        return replace(summary, allocation_bytes_per_s=round(logged))
    estimate = run.estimated.over(window)
    if estimate is None:
        # A log with no clock has a total, though no rate.
        return replace(summary, allocated_bytes=None) if run.estimated.watched else summary
    rate, elapsed_s = estimate.total_bytes / estimate.seconds, (summary.elapsed_ms or 0) / 1000
    return replace(
        summary,
        allocated_bytes=round(rate * elapsed_s) if elapsed_s - estimate.seconds < _SAMPLE_S else None,
        allocation_bytes_per_s=round(rate),
        allocation_is_estimate=True,
        watched_allocated_bytes=estimate.total_bytes if window else run.live_allocation.so_far_bytes,
    )


def _without_cycles(summary: Summary, run: Run) -> Summary:
    """Counters do not count concurrent cycles, so the count from a part-time log would be too low."""
    if run.vm and run.vm.policy in CONCURRENT_POLICIES:
        return replace(summary, collections=None)
    counts = summary.collections or {}
    return replace(summary, collections={kind: n for kind, n in counts.items() if kind != "concurrent"})


def _of_cycles(run: Run, window: tuple[float, float] | None, span: Summary) -> Summary:
    cycles = run.columns.cycles
    sums = _of_rows(cycles, cycles.between(*window)) if window else _of_run(run)
    allocated_bytes = sums.allocated_bytes if run.totals.allocation.known else None
    summary = replace(span, allocated_bytes=allocated_bytes, collections=dict(sums.cycles))
    return _with_allocation(summary, run, window)


def _with_earlier(watched: Summary, run: Run, earlier: EarlierPauses) -> Summary:
    """Extends a summary back to the JVM's start. Only the totals of the earlier pauses are known."""
    unwatched_ms = max(0, run.stretches()[0][0] - earlier.started_s) * 1000
    elapsed_ms = (watched.elapsed_ms or 0) + unwatched_ms
    total_ms = (watched.pause_total_ms or 0) + sum(total.total_ms for total in earlier.totals)
    count = sum(total.count for total in earlier.totals)
    cycles = Counter({total.kind: total.count for total in earlier.totals if total.kind != "concurrent"})
    whole = Summary(
        run.clock.iso(earlier.started_s),
        watched.end,
        rounded(elapsed_ms),
        overhead(total_ms, elapsed_ms),
        (watched.pause_count or 0) + count,
        rounded(total_ms),
        collections=dict(cycles + Counter(watched.collections)),
        allocation_bytes_per_s=watched.allocation_bytes_per_s,
        allocation_is_estimate=watched.allocation_is_estimate,
        watched_allocated_bytes=watched.watched_allocated_bytes,
    )
    if count:
        return whole
    before, since = earlier.allocated_bytes, watched.allocated_bytes
    return replace(
        watched,
        start=whole.start,
        elapsed_ms=whole.elapsed_ms,
        gc_overhead_percent=whole.gc_overhead_percent,
        allocated_bytes=None if before is None or since is None else before + since,
    )


def _ends(run: Run, window: tuple[float, float] | None) -> tuple[str | None, str | None]:
    clock = run.clock
    if clock.kind:
        return None, None
    if run.timeline.shuffled and not window:
        # The very end of a stretch is also the start of the next, which has another clock.
        times = [clock.iso(at) for start, end in run.stretches() for at in (start, max(start, end - 1e-5))]
        return min(times, default=None), max(times, default=None)
    extent = window or run.extent()
    return (clock.iso(extent[0]), clock.iso(extent[1])) if extent else (None, None)


def _of_run(run: Run) -> _Sums:
    totals = run.totals
    return _Sums(
        totals.pauses.count,
        totals.pauses.total_ms,
        run.columns.sorted_ms(),
        (totals.safepoints.to_stop_ms, totals.safepoints.max_to_stop_ms) if totals.safepoints.count else None,
        totals.allocation.total_bytes,
        totals.young.tenured_bytes or 0,
        totals.cycles.ended,
    )


def _of_rows(columns: Columns, rows: range) -> _Sums:
    part = slice(rows.start, rows.stop)
    ascending, stops = sorted(columns.duration_ms[part]), known(columns.time_to_stop_ms[part])
    more, more_ms, more_stop_ms = columns.grouped(rows) or (0, 0, 0)
    cycles: Counter[str] = Counter()
    for label, times in columns.label_counts(rows):
        for cycle in label.cycles:
            cycles[cycle] += times
    return _Sums(
        len(rows) + more,
        sum(ascending) + more_ms,
        ascending,
        (sum(stops) + more_stop_ms, max(stops)) if stops else None,
        int(sum(columns.allocated_bytes[part])),
        int(sum(columns.tenured_bytes[part])),
        cycles,
    )
