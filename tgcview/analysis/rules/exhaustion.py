"""heap-exhausted: the VM ran out of memory, or nearly did."""

from tgcview import units
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules import leak
from tgcview.analysis.rules.base import Result, RuleInput, of_the_heap
from tgcview.events.vm import Incident


def check(data: RuleInput) -> Result | None:
    evidence, errors, failed = data.evidence, data.out_of_memory, data.totals.pauses.failed
    facts, spans = [], [(at, at) for at, _ in errors if at is not None]
    if errors:
        more = f", the first of {len(errors):,} such errors" if len(errors) > 1 else ""
        paths = dict.fromkeys(path for _, error in errors for path in error.paths)
        dumps = f" Dumps: {', '.join(list(paths)[:4])}." if paths else ""
        facts.append(f"{_when(data, *errors[0])}{more}.{dumps}")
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
        return _last_resort(data)
    span = (min(start for start, _ in spans), max(end for _, end in spans)) if spans else None
    severity, title = _severity_and_title(data)
    return Result(severity, title, " ".join(facts), _advice(data), span)


def _last_resort(data: RuleInput) -> Result | None:
    resorts = data.evidence.pressure.last_resorts
    look = "Look for an OutOfMemoryError in the application's output."
    if tries := resorts.get("metaspace"):
        return Result(
            "warning",
            f"Metaspace probably ran out at {data.time(tries.first)}",
            f"The VM made {units.plural(tries.count, 'last-resort collection')} to find room for classes.",
            f"{look} {_outside_the_heap(data, 'metaspace')}",
            tries.span,
        )
    if tries := resorts.get("heap"):
        return Result(
            "warning",
            f"A very large allocation probably failed at {data.time(tries.first)}",
            f"The VM made {units.plural(tries.count, 'last-resort collection')} straight after a full one, and freed"
            " nothing more. The heap was not full, so the request was larger than the room left.",
            f"{look} Its stack trace shows which code asked. If it needs that much, {data.larger_heap(2)}.",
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


def _advice(data: RuleInput) -> str:
    other = next((error.title.lower() for _, error in data.out_of_memory if not of_the_heap(error)), None)
    if other and data.exhausted_at is None:
        return _outside_the_heap(data, other)
    if data.exhausted_at is None and not data.out_of_memory:
        return (
            f"The collector needs more headroom for this rate of allocation: {data.larger_heap(1.5)}. More"
            " -XX:ConcGCThreads help too, if there are CPUs to run them."
        )
    dump = data.for_vm(
        "By default, OpenJ9 writes a heap dump at an OutOfMemoryError, which shows what holds the memory.",
        "-XX:+HeapDumpOnOutOfMemoryError writes a heap dump, which shows what holds the memory.",
    )
    grew = leak.check(data)
    first = (
        "Live data kept growing: see that finding first."
        if grew and grew.severity != "info"
        else "If live data kept growing, fix the leak."
    )
    return f"{first} If the work needs this much, {data.larger_heap(2)}. {dump}"


def _outside_the_heap(data: RuleInput, title: str) -> str:
    if "exceeds vm limit" in title:
        return "One array was longer than any heap allows. The error's stack trace shows which code asked for it."
    if "direct" in title:
        remedy = "Release direct buffers sooner, or raise -XX:MaxDirectMemorySize."
    elif "space" in title:
        remedy = "Look for class loaders that are never released, or raise -XX:MaxMetaspaceSize."
    elif "thread" in title:
        remedy = "Look for threads that never end, and check ulimit -u, the container's pids limit and -Xss."
    else:
        remedy = "The memory categories show what took it. A smaller -Xmx leaves more native memory."
    return f"It is not the Java heap that ran out, so a larger -Xmx will not help. {remedy}"
