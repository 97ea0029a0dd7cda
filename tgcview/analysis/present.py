"""The last few seconds of a VM that is running."""

from msgspec.structs import replace

from tgcview.analysis.run import Run
from tgcview.analysis.summarise import summarise
from tgcview.analysis.summary import Summary, overhead

PRESENT_S = 10.0


def present(run: Run) -> Summary | None:
    """None if the VM's pauses are not being seen."""
    if not (run.counts_pauses and run.timeline.is_open and (stretches := run.stretches())):
        return None
    began, end = stretches[-1]
    if run.readings.process and not run.simulated:
        # A log ends at its last pause, but the time since then has been watched too.
        end = max(end, run.readings.process[-1].time_s + run.timeline.ahead_s)
    start, columns = max(began, end - PRESENT_S), run.columns
    before = columns.between(start, end).start - 1
    if before >= 0 and columns.at[before] + columns.duration_ms[before] / 1000 > start:
        # A pause counts where it begins, so one that reaches into the window widens it.
        start = columns.at[before]
    summary, elapsed_ms = summarise(run, (start, end)), (end - start) * 1000
    summary = replace(
        summary, elapsed_ms=elapsed_ms, gc_overhead_percent=overhead(summary.pause_total_ms, elapsed_ms)
    )
    if summary.allocation_is_estimate or summary.allocation_rate is None:
        return summary
    return replace(summary, allocated_bytes=None, allocation_bytes_per_s=_logged_rate(run, began, start, end))


def _logged_rate(run: Run, began: float, start: float, end: float) -> float | None:
    """A log tells of allocation only at a collection, for all the time since the one before."""
    at, allocated = run.columns.at, run.columns.allocated_bytes
    rows = [row for row in run.columns.between(start, end) if allocated[row]]
    if not rows:
        return None
    earlier = next((row for row in reversed(range(rows[0])) if allocated[row]), None)
    seconds = at[rows[-1]] - (began if earlier is None else max(began, at[earlier]))
    return round(sum(allocated[row] for row in rows) / seconds) if seconds > 0 else None
