"""slow-safepoint: threads that are slow to stop, or that are stopped for something other than a collection."""

import re

from tgcview import units
from tgcview.analysis.rules import remedies
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.analysis.stop_causes import SLOW_MS, Cause

_WATCHERS = re.compile(r"Attachment port|Attach API |tgcview (?:agent|sampler)$")
"""OpenJ9's threads that serve tools such as this one. On a busy host they can be the last to stop."""


def check(data: RuleInput) -> Result | None:
    stops = (item for item in data.evidence.slow_stops.items() if not _WATCHERS.match(item[0]))
    slow = sorted(stops, key=lambda item: -item[1].total_ms)
    if not slow:
        return _chronic(data) or _outside_collections(data)
    count, most_ms = sum(each.count for _, each in slow), max(each.most_ms for _, each in slow)
    name, worst = slow[0]
    how_often = "" if count == 1 else " in each" if worst.count == count else f" in {worst.count:,} of them"
    who = f" Thread “{name}” was the last to stop{how_often}." if name else ""
    return Result(
        "warning" if most_ms >= 200 or count >= 3 else "info",
        f"Threads took up to {units.millis(most_ms)} to stop"
        + (f"; the slowest was “{name}”" if name else ""),
        f"{units.plural(count, 'pause')} began with a wait of {SLOW_MS} ms or more,"
        f" {units.millis(sum(each.total_ms for _, each in slow))} in all, on top of the pauses themselves.{who}",
        remedies.stopping(data),
        (min(each.first for _, each in slow), max(each.last for _, each in slow)),
    )


def _chronic(data: RuleInput) -> Result | None:
    summary = data.summary
    stop_ms, elapsed_ms = summary.time_to_stop_total_ms or 0, summary.elapsed_ms or 0
    if (summary.pause_count or 0) < 10 or stop_ms < max(
        500, 0.01 * elapsed_ms, (summary.pause_total_ms or 0) / 2
    ):
        return None
    last = data.totals.safepoints.ms_by_last_thread.by_total()
    return Result(
        "warning" if stop_ms >= 0.05 * elapsed_ms else "info",
        f"Waiting for threads to stop takes {units.share(stop_ms, elapsed_ms)} of the time",
        f"The waits took {units.millis(stop_ms)}, and the pauses {units.millis(summary.pause_total_ms)}."
        + (
            f" Thread “{last[0][0]}” was the last to stop for {units.millis(last[0][2])} of it."
            if last
            else ""
        ),
        remedies.stopping(data),
        data.run.extent(),
    )


def _outside_collections(data: RuleInput) -> Result | None:
    """These stops are in no GC figure, so gc-overhead does not see them."""
    stopped, covered_ms = data.totals.stopped, 1000 * data.run.covered_s()
    ms = {cause: data.stopped_for(cause).total_ms for cause in (Cause.SAFEPOINT, Cause.TOOL)}
    ms[Cause.TOOL] *= "explicit-gc" not in data.found
    cause = max(ms, key=ms.__getitem__)
    stops, worst = data.stopped_for(cause), stopped.longest_by_cause.get(cause)
    if not worst or not worst.safepoint or ms[cause] - stops.most_ms < max(250, 0.02 * covered_ms):
        return None
    around = worst.pause and worst.pause.collections
    what = "outlast their collections for" if around else "outside any collection take"
    return Result(
        "warning" if ms[cause] >= 0.05 * covered_ms else "info",
        f"Safepoints {what} {units.share(ms[cause], max(ms[cause], covered_ms))} of the time",
        f"{stops.count:,} of them took {units.millis(ms[cause])}. The longest,"
        f" {worst.safepoint.operation or 'unnamed'}, took {units.millis(stops.most_ms)}.",
        remedies.BY_CAUSE[cause](data),
        stops.span,
    )
