"""heap-exhausted: the VM ran out of memory, or nearly did."""

from tgcview import units
from tgcview.analysis.finding import Severity
from tgcview.analysis.out_of_memory import Shortage
from tgcview.analysis.rules import nearly_full, refused_memory, shortages
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.analysis.rules.crash import circumstances
from tgcview.events.vm import NATIVE_MEMORY_CRASH, Incident


def check(data: RuleInput) -> Result | None:
    evidence, errors, failed = data.evidence, data.out_of_memory, data.totals.pauses.failed
    if (report := data.run.readings.crash) and report.refused:
        return refused_memory.explain(data, report, report.refused)
    for at, crash in data.run.readings.incidents:
        if crash.title == NATIVE_MEMORY_CRASH:
            return Result(
                "critical",
                "The JVM died for lack of native memory",
                "It reported insufficient memory to continue: the system refused it more. Its hs_err file has the"
                " request, and the memory that the host and the container had left.",
                shortages.outside_the_heap(data, Shortage.NATIVE),
                None if at is None else (at, at),
            )
    facts, spans = [], [(at, at) for at, _ in errors if at is not None]
    if errors:
        more = f", the first of {len(errors):,} such errors" if len(errors) > 1 else ""
        paths = dict.fromkeys(path for _, error in errors for path in error.paths)
        dumps = f" Dumps: {', '.join(list(paths)[:4])}." if paths else ""
        facts.append(f"{_when(data, *errors[0])}{more}.{dumps}")
    if errors and report and report.out_of_memory:
        used = f" The heap had {units.size(report.heap_used_bytes)} in use, of {units.size(data.heap_bytes)}."
        facts.append(f"{circumstances(report)}{used * bool(report.heap_used_bytes and data.heap_bytes)}")
        facts.append("-XX:+CrashOnOutOfMemoryError then ended the JVM.")
    if data.thrashed and evidence.pressure.thrashing_heap:
        series, heap = evidence.pressure.thrashing, evidence.pressure.thrashing_heap
        spans.append(series.span)
        facts.append(
            f"From {data.time(series.first)}, {series.count:,} global collections in a row freed little,"
            f" took {units.share(series.total_ms / 1000, series.last - series.first)} of the time and left"
            f" {units.size(heap.used_bytes)} of {units.size(heap.total_bytes)} in use."
        )
    for warning, times in evidence.excessive.items():
        spans.append(times.span)
        facts.append(f"The VM warned at {data.time(times.first)}: {warning}.")
    if failed:
        spans.append(failed.span)
        facts.append(f"{units.plural(failed.count, 'allocation')} still failed after a collection.")
    if (stalls := data.totals.allocation.stalls).count >= 3 and data.matters(stalls):
        spans.append(stalls.span)
        facts.append(
            f"Threads waited {stalls.count:,} times for the collector to free memory, {units.millis(stalls.total_ms)}"
            f" in all and {units.millis(stalls.most_ms)} at most."
        )
    if not facts:
        return _last_resort(data) or nearly_full.check(data)
    span = (min(start for start, _ in spans), max(end for _, end in spans)) if spans else None
    severity, title = _severity_and_title(data)
    return Result(severity, title, " ".join(facts), shortages.advice(data), span)


def _last_resort(data: RuleInput) -> Result | None:
    resorts = data.evidence.pressure.last_resorts
    look = "Look for an OutOfMemoryError in the application's output."
    if tries := resorts.get("metaspace"):
        return Result(
            "warning",
            f"Metaspace probably ran out at {data.time(tries.first)}",
            f"The VM made {units.plural(tries.count, 'last-resort collection')} to find room for classes.",
            shortages.outside_the_heap(data, Shortage.METASPACE).led_by(look),
            tries.span,
        )
    if tries := resorts.get("heap"):
        return Result(
            "warning",
            f"A very large allocation probably failed at {data.time(tries.first)}",
            f"The VM made {units.plural(tries.count, 'last-resort collection')} straight after a full one, and freed"
            " nothing more. The heap was not full, so the request was larger than the room left.",
            shortages.large_allocation(data).led_by(look),
            tries.span,
        )
    return None


def _severity_and_title(data: RuleInput) -> tuple[Severity, str]:
    evidence, series = data.evidence, data.evidence.pressure.thrashing
    if data.out_of_memory:
        return "critical", _when(data, *data.out_of_memory[0])
    if data.exhausted_at is None:
        return (
            "warning",
            f"The heap filled before the collector could free it: {data.totals.allocation.stalls.count:,} stalls",
        )
    when = data.time(data.exhausted_at)
    if evidence.excessive:
        return "critical", f"The heap was full at {when}: the VM reported excessive GC"
    if data.totals.pauses.failed:
        return "critical", f"The heap was full at {when}: an allocation failed"
    severe = series.count >= 5 and series.total_ms / 1000 >= (series.last - series.first) / 2
    severity: Severity = "critical" if severe else "warning"
    return severity, f"The heap was full at {when}: global collections freed little"


def _when(data: RuleInput, at: float | None, error: Incident) -> str:
    if at is None:
        return error.title
    late_s = at - max((end for _, end in data.run.stretches()), default=at)
    late = f" ({units.span(late_s)} after the GC log ends)" if late_s > 30 else ""
    return f"{error.title} {'after' if error.time_s is None else 'at'} {data.time(at)}{late}"
