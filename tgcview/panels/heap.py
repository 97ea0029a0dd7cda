"""Heap occupancy over time, and how full each space is now."""

from tgcview import units
from tgcview.analysis.series import merged
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.trend import Point
from tgcview.events.gc import Heap
from tgcview.events.vm import HeapSample
from tgcview.panels.pane import Pane, figures, way_to_collections
from tgcview.widgets.blocks import Bar, Bars, Block, Chart, Content, Role, Series, Table, nothing
from tgcview.widgets.scale import axis_top

_MARKS: dict[str, tuple[str, Role]] = {
    "dump": ("▼", "warning"),
    "crash": ("×", "critical"),
    "out-of-memory": ("×", "critical"),
}
_NAMES = {False: ("nursery", "tenure"), True: ("young", "old")}
"""The names of the generations, by whether the VM is HotSpot."""


def build(snapshot: Snapshot) -> Content:
    points, samples = snapshot.points, snapshot.heap_samples
    last_pause = next((point[0] for point in reversed(points.used) if point), float("-inf"))
    later = [(at, sample) for at, sample in samples if at > last_pause]
    # A javacore's sizes are drawn only after the log's last pause, since the log has its own until then.
    drawn = samples if snapshot.status.traits.sampled else later
    sampled_used: list[Point | None] = [(at, sample.used_bytes) for at, sample in drawn]
    sampled_total: list[Point | None] = [(at, sample.total_bytes) for at, sample in drawn]
    used, committed = merged(points.used, sampled_used), merged(points.committed, sampled_total)
    if not snapshot.window or not any(used):
        if snapshot.summary.pause_count != 0 and snapshot.runs:
            return _no_sizes(snapshot)
        why = "This JVM reports its heap's use only at collections. " * snapshot.present_use_is_unknown
        return nothing("No collection yet.", f"{why}The heap is drawn from the first one on.")
    limit = snapshot.vm.max_heap_bytes if snapshot.vm else None
    peak = max([point[1] for point in used if point])
    highest = max([peak, *[point[1] for point in committed if point]])
    top = limit if limit and highest <= limit <= 1.5 * highest else axis_top(highest, "bytes")
    name = "used at pauses" if snapshot.present_use_is_unknown and not any(points.floor) else "used"
    series = [
        Series("committed", committed, "muted", dashed=True, sample="⠂⠂"),
        Series(name, used, "first", sample="⡠⠊")
        if points.used or len(used) > 9
        else Series(name, used, "first", "●"),
        Series("after GC", points.floor, "second"),
    ]
    for kind, (mark, role) in _MARKS.items():
        marks = [(at, top) for at, incident in snapshot.incidents if incident.kind == kind and at is not None]
        series.append(
            Series(kind.replace("-", " "), marks, role, mark, short="OOM" * (kind == "out-of-memory"))
        )
    start, end = snapshot.window
    heap = snapshot.totals.heap.with_generations or snapshot.totals.heap.latest
    names = _NAMES[snapshot.hotspot]
    gauges = _sample_gauges(later[-1][1], names) if later else _heap_gauges(heap, names) if heap else []
    if snapshot.present_use_is_unknown:
        gauges = [bar._replace(label=f"{bar.label} at GC") for bar in gauges]
    floors = [point[1] for point in points.floor if point and start <= point[0] <= end]
    detail: list[Block] = [
        figures(
            ("limit", units.size(limit)),
            ("committed", units.size(next((point[1] for point in reversed(committed) if point), None))),
            ("peak used", units.size(peak)),
            ("lowest after GC", units.size(min(floors, default=None))),
            ("latest after GC", units.size(floors[-1] if floors else None)),
        ),
        Table(
            "Resizes",
            ("What and why", "Times", "In all"),
            [
                (why, units.count(times), units.size(total))
                for why, times, total, _ in snapshot.totals.heap.resized_bytes.by_total()[:20]
            ],
        ),
    ]
    # HotSpot's pane for the old generation has a gauge too, against the limit.
    bars = Bars("", gauges, "committed" if snapshot.hotspot else "")
    if is_one_moment(snapshot):
        return Content(
            [bars, figures(("limit", units.size(limit)))], caption=f"at {snapshot.clock.time(end)}"
        )
    chart = Chart(series, start, end, "bytes", snapshot.clock.ticks(start, end), top)
    return Content([chart, bars], detail)


def is_one_moment(snapshot: Snapshot) -> bool:
    """As of a single javacore, where a chart over time would be one dot."""
    extent = snapshot.extent
    return bool(extent and extent[0] == extent[1]) and snapshot.summary.pause_count is None


def _no_sizes(snapshot: Snapshot) -> Content:
    if snapshot.heaps and not snapshot.status.traits.attached:
        return nothing("A heap dump has no sizes over time.", "Key h shows what holds its heap.")
    if snapshot.status.traits.attached:
        return nothing("No heap sizes yet.", way_to_collections(snapshot))
    option = "-Xlog:gc*:gc.log" if snapshot.hotspot else "-Xverbosegclog"
    return nothing("This input has no heap sizes.", f"Give a log from {option} with it.")


def gauge(label: str, used: int | None, total: int | None, role: Role = "first") -> list[Bar]:
    if used is None or not total:
        return []
    return [Bar(label, used, _out_of(max(0, used), total), role, total)]


def _out_of(used: int, total: int) -> str:
    part, whole = units.size(used), units.size(total)
    return f"{part.removesuffix(' ' + whole.split()[1])} / {whole}"


def _sample_gauges(sample: HeapSample, names: tuple[str, str]) -> list[Bar]:
    young = gauge(
        names[0] if sample.tenure_total_bytes else "eden",
        sample.nursery_used_bytes,
        sample.nursery_total_bytes,
    )
    old = gauge(names[1], sample.tenure_used_bytes, sample.tenure_total_bytes, "second")
    return young + (old or gauge("heap", sample.used_bytes, sample.total_bytes, "second"))


def _heap_gauges(heap: Heap, names: tuple[str, str]) -> list[Bar]:
    spaces = []
    if heap.nursery_total_bytes and heap.nursery_free_bytes is not None:
        total = heap.nursery_total_bytes - (heap.survivor_total_bytes or 0)
        spaces += gauge(
            names[0] if heap.tenure_total_bytes else "eden", total - heap.nursery_free_bytes, total
        )
    if heap.tenure_total_bytes and heap.tenure_free_bytes is not None:
        return spaces + gauge(names[1], heap.tenure_used_bytes, heap.tenure_total_bytes, "second")
    if heap.total_is_estimate:
        return []
    return spaces + gauge("heap", heap.used_bytes, heap.total_bytes, "second")


PANE = Pane(
    "heap",
    "Heap",
    build,
    "Used memory climbs as the application allocates and drops at each collection. The line under it is what each"
    " collection left. If that floor keeps rising across full or global collections, live data is growing: a leak, or a"
    " cache that is still filling. Committed is what the VM has taken from the system. The gauges show each space"
    " against what is committed to it, at the latest reading. In a log that is just after a collection.",
)
