"""Snapshots as Prometheus metrics. docs/fleets.md lists them; none is ever removed or renamed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from prometheus_client import Metric
from prometheus_client.utils import floatToGoString

from tgcview.analysis.finding import SEVERITIES, Finding
from tgcview.analysis.snapshot import RunSummary, Snapshot
from tgcview.reports.gates import cycles
from tgcview.widgets.line import safe

BUCKETS_MS = (0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000)
MAX_TYPES = 12
MAX_CATEGORIES = 40
_MAX_LABEL = 100
_FAMILIES = {
    "source_up": ("gauge", "1 while the source is being read; 0 once it has failed or ended."),
    "source_state": ("gauge", "1 for the source's state: loading, running, ended or failed."),
    "skipped_lines": ("counter", "Lines of input that were not understood."),
    "vm_info": ("gauge", "The family, version and GC policy of the current VM."),
    "runs": ("counter", "VM lifetimes seen in the source."),
    "incidents": ("counter", "OutOfMemoryErrors, crashes and dumps that a VM announced."),
    "observed_seconds": ("counter", "VM time that the GC data covers."),
    "gc_pauses": ("counter", "Times that the collector stopped the application."),
    "gc_paused_seconds": ("counter", "Time for which the collector stopped the application."),
    "gc_pause_duration_seconds": ("histogram", "Lengths of pauses, where the source gives each one."),
    "gc_pause_max_seconds": ("gauge", "The longest pause of the current run."),
    "gc_overhead_ratio": ("gauge", "The share of the observed time that was spent in pauses."),
    "gc_time_to_stop_seconds": ("counter", "Time taken to stop threads before pauses."),
    "gc_collections": ("counter", "Finished collection cycles, by type."),
    "allocated_bytes": (
        "counter",
        "Bytes that the application allocated: an estimate (≈) from HotSpot's counters, where no log gives them.",
    ),
    "tenured_bytes": ("counter", "Bytes promoted to the old generation."),
    "heap_used_bytes": ("gauge", "Heap in use at the latest reading."),
    "heap_after_gc_bytes": ("gauge", "Heap in use after the latest collection."),
    "heap_committed_bytes": ("gauge", "Heap that the VM has taken from the system."),
    "heap_max_bytes": ("gauge", "The heap's limit."),
    "native_memory_bytes": ("gauge", "The VM's own bytes in each of its largest memory categories."),
    "resident_part_bytes": (
        "gauge",
        "The parts of the resident size. All but files and direct buffers are estimates.",
    ),
    "direct_buffer_bytes": ("gauge", "Memory of direct buffers, including those that wait to be collected."),
    "direct_buffers": ("gauge", "Direct buffers, including those that wait to be collected."),
    "classes": ("gauge", "Classes that are loaded now."),
    "classes_unloaded": ("counter", "Classes that the current VM has unloaded."),
    "class_loaders": ("gauge", "Class loaders, when they were last counted."),
    "threads": ("gauge", "Threads of the VM's process, the VM's own included."),
    "threads_of_kind": ("gauge", "Those threads, by what they are for."),
    "thread_cpu_cores": ("gauge", "CPU cores that each kind of thread used at the latest reading."),
    "threads_blocked": ("gauge", "Threads that waited for a lock in the latest thread dump."),
    "process_resident_memory_bytes": ("gauge", "Resident size of the VM's process."),
    "process_cpu_ratio": ("gauge", "The VM's share of all the machine's CPUs."),
    "container_memory_limit_bytes": ("gauge", "The memory limit of the VM's container."),
    "container_memory_used_bytes": (
        "gauge",
        "Memory that the VM's container uses, without reclaimable cache.",
    ),
    "findings": ("gauge", "Findings of the current run, by severity."),
    "finding": ("gauge", "1 for each finding of the current run."),
    "finding_age_seconds": ("gauge", "VM time from the end of a finding's span to the newest data."),
}


class Sample(NamedTuple):
    family: str
    value: float | None
    """None for a figure that the source lacks, which is left out."""
    labels: dict[str, str] | None = None
    suffix: str = ""


def families(sources: Iterable[tuple[str, Sequence[Sample]]]) -> list[Metric]:
    made = {name: Metric(f"tgcview_{name}", help, kind) for name, (kind, help) in _FAMILIES.items()}
    for source, samples in sources:
        for name, value, labels, suffix in samples:
            if value is not None:
                family = made[name]
                ending = "_total" if family.type == "counter" else suffix
                family.add_sample(family.name + ending, {"source": source, **(labels or {})}, value)
    return [family for family in made.values() if family.samples]


def of_state(state: str) -> list[Sample]:
    states = ("loading", "running", "ended", "failed")
    return [
        Sample("source_up", int(state in states[:2])),
        *(Sample("source_state", int(state == each), {"state": each}) for each in states),
    ]


def current_runs(snapshot: Snapshot) -> list[RunSummary]:
    """The run that started last, and then any others that were alive with it, as in a shared folder.

    Choosing by the latest end would switch between those from one scrape to the next.
    """
    runs = [run for run in snapshot.runs if run.summary.pause_count is not None] or list(snapshot.runs)
    runs.sort(key=lambda run: (run.summary.start or "", run.key), reverse=True)
    return runs[:1] + [run for run in runs[1:] if (run.summary.end or "") > (runs[0].summary.start or "")]


def of_all_runs(snapshot: Snapshot, up_to: Sequence[int]) -> Iterator[Sample]:
    """Sums over every run, so a JVM's restart resets nothing. `up_to` counts pauses for each bucket, then all."""
    overall = snapshot.overall
    yield Sample("skipped_lines", snapshot.skipped_lines)
    yield Sample("runs", len(snapshot.runs))
    incidents = Counter(incident.kind for run in snapshot.runs for _, incident in run.incidents)
    for kind in ("out-of-memory", "crash", "dump"):
        yield Sample("incidents", incidents[kind], {"kind": kind})
    yield Sample("observed_seconds", _over(overall.elapsed_ms, 1000))
    yield Sample("gc_pauses", overall.pause_count)
    yield Sample("gc_paused_seconds", _over(overall.pause_total_ms, 1000))
    yield Sample("gc_overhead_ratio", _over(overall.gc_overhead_percent, 100))
    yield Sample("gc_time_to_stop_seconds", _over(overall.time_to_stop_total_ms, 1000))
    yield Sample("allocated_bytes", _allocated_bytes(snapshot))
    yield Sample("tenured_bytes", overall.tenured_bytes)
    types: Counter[str] = Counter()
    for number, (name, count) in enumerate(sorted(cycles(snapshot).items(), key=lambda t: -t[1])):
        types[_label(name) if number < MAX_TYPES else "other"] += count
    yield from (Sample("gc_collections", count, {"type": name}) for name, count in types.items())
    # Where pauses come in groups, only the longest of each is known.
    if overall.pause_p50_ms is not None or overall.pause_count == 0:
        limits = [*(floatToGoString(ms / 1000) for ms in BUCKETS_MS), "+Inf"]  # type: ignore[no-untyped-call]
        for limit, count in zip(limits, up_to, strict=True):
            yield Sample("gc_pause_duration_seconds", count, {"le": limit}, "_bucket")
        yield Sample("gc_pause_duration_seconds", up_to[-1], None, "_count")
        yield Sample("gc_pause_duration_seconds", _over(overall.pause_total_ms, 1000), None, "_sum")


def of_chosen_run(snapshot: Snapshot) -> Iterator[Sample]:
    summary, after = snapshot.summary, snapshot.totals.heap.latest
    yield Sample("gc_pause_max_seconds", _over(summary.pause_max_ms, 1000))
    if vm := snapshot.vm:
        names = {"family": vm.family, "version": vm.version, "policy": vm.policy}
        yield Sample("vm_info", 1, {name: _label(value or "") for name, value in names.items()})
        yield Sample("heap_max_bytes", vm.max_heap_bytes)
        yield Sample("container_memory_limit_bytes", vm.container_limit_bytes)
    paused_at = (
        snapshot.totals.pauses.recent[-1][0] if snapshot.totals.pauses.recent and after else float("-inf")
    )
    if snapshot.counters and snapshot.present_use_is_unknown:
        yield Sample("heap_committed_bytes", snapshot.counters.committed_bytes)
    elif heap := next((sample for at, sample in snapshot.heap_samples[-1:] if at >= paused_at), after):
        yield Sample("heap_used_bytes", heap.used_bytes)
        yield Sample("heap_committed_bytes", heap.total_bytes)
    yield Sample("heap_after_gc_bytes", after.used_bytes if after else None)
    for process in snapshot.process[-1:]:
        yield Sample("process_resident_memory_bytes", process.rss_bytes)
        yield Sample("process_cpu_ratio", _over(process.cpu_percent, 100))
        yield Sample("container_memory_used_bytes", process.container_used_bytes)
    yield from _native_memory(snapshot)
    yield from _off_heap(snapshot)
    yield from _threads(snapshot)


def of_findings(snapshot: Snapshot, ends: dict[int, float]) -> Iterator[Sample]:
    """`ends` has the newest time of each current run, by its key."""
    worst: dict[str, Finding] = {}
    for finding in snapshot.findings:
        if snapshot.runs[finding.run].key in ends:
            worst.setdefault(finding.id, finding)
    for severity in SEVERITIES:
        yield Sample("findings", sum(f.severity == severity for f in worst.values()), {"severity": severity})
    for finding in worst.values():
        labels = {"id": finding.id, "severity": finding.severity}
        yield Sample("finding", 1, labels)
        if finding.span:
            age_s = ends[snapshot.runs[finding.run].key] - finding.span[1]
            yield Sample("finding_age_seconds", round(max(0, age_s), 3), labels)


def _allocated_bytes(snapshot: Snapshot) -> int | None:
    """For an estimate, uses its running total, since a counter must never fall."""
    summaries = [run.summary for run in snapshot.runs]
    totals = [
        s.allocated_bytes if s.watched_allocated_bytes is None else s.watched_allocated_bytes
        for s in summaries
    ]
    known = [total for total in totals if total is not None]
    return sum(known) if known else None


def _native_memory(snapshot: Snapshot) -> Iterator[Sample]:
    """Own bytes, so that the categories add up to the whole."""
    own: Counter[str] = Counter()
    waiting = list(snapshot.memory.roots) if snapshot.memory else []
    while waiting:
        category = waiting.pop()
        own[_label(category.name)] += category.bytes_shallow
        waiting += category.children
    largest = Counter(dict((+own).most_common(MAX_CATEGORIES)))
    largest += Counter(other=own.total() - largest.total())
    yield from (Sample("native_memory_bytes", size, {"category": name}) for name, size in largest.items())


def _off_heap(snapshot: Snapshot) -> Iterator[Sample]:
    if not (found := snapshot.off_heap):
        return
    yield from (Sample("resident_part_bytes", part.size_bytes, {"part": part.name}) for part in found.parts)
    if found.buffers and found.buffers.count is not None:
        yield Sample("direct_buffer_bytes", found.buffers.size_bytes)
        yield Sample("direct_buffers", found.buffers.count)
    yield Sample("classes", found.classes.latest if found.classes else None)
    yield Sample("classes_unloaded", found.unloaded_classes)
    yield Sample("class_loaders", found.loaders.loaders if found.loaders else None)


def _threads(snapshot: Snapshot) -> Iterator[Sample]:
    if not (threads := snapshot.threads):
        return
    yield Sample("threads", threads.count)
    yield Sample("threads_blocked", threads.blocked)
    for kind in threads.kinds:
        yield Sample("threads_of_kind", kind.count, {"kind": kind.kind})
        yield Sample("thread_cpu_cores", _over(kind.cpu_percent, 100), {"kind": kind.kind})


def _over(value: float | None, divisor: int) -> float | None:
    return None if value is None else round(value / divisor, 9)


def _label(text: str) -> str:
    return safe(text[:_MAX_LABEL])
