"""What a Snapshot lacks: the facts that were not seen, and the notices about its source."""

from tgcview.analysis.advice.log_options import log_option
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.diagnosis import Diagnosed
from tgcview.events.vm import Notice

_WHOLE_HEAP = frozenset({"global", "global garbage collect", "global mark phase", "full", "concurrent"})


def latest_diagnosis(snapshot: Snapshot) -> Diagnosed | None:
    return next(reversed(snapshot.readings_of(Diagnosed)), None)


def other_notices(snapshot: Snapshot) -> list[Notice]:
    """Without those that the account of a diagnosis repeats or has overtaken."""
    probes = diagnosed.probes if (diagnosed := latest_diagnosis(snapshot)) else ()
    names, problems = {probe.name for probe in probes}, {probe.problem for probe in probes}
    return [each for each in snapshot.notices if each.probe not in names and each.text not in problems]


def not_seen(snapshot: Snapshot) -> list[str]:
    """What the chosen run's findings could not take into account."""
    totals, summary = snapshot.totals, snapshot.summary
    if not snapshot.runs or snapshot.zoomed:
        return []
    if summary.pause_count is None and snapshot.heaps:
        alone = sum(heap.complete for heap in snapshot.heaps) < 2
        return ["pauses, which need a GC log", *["growth, which needs two whole heap dumps"] * alone]
    if summary.pause_count is None:
        return ["pauses and live data, which need a GC log"]
    safepoint_log = log_option(snapshot.vm, "safepoint")
    if snapshot.vm and snapshot.vm.flight_recorded:
        safepoint_log = f"a GC log with {safepoint_log} beside the flight recording"
    earlier = snapshot.counters and snapshot.overall.pause_count != snapshot.watched_pauses
    gaps = {
        "the pauses before the watching began, but for their total": earlier,
        "each pause's length, which needs a GC log": totals.pauses.count and summary.pause_max_ms is None,
        "live data, as no collection of the whole heap was seen": _WHOLE_HEAP.isdisjoint(totals.cycles.ended)
        and not snapshot.heaps,
        f"stops outside collections, which need {safepoint_log}": snapshot.hotspot
        and not totals.safepoints.stopped_ms_by_operation,
        "memory outside the heap": not snapshot.memory and not snapshot.process,
    }
    return [words for words, missing in gaps.items() if missing]
