"""Where the process's memory is: the parts of its resident size, its classes, and the VM's own categories."""

from collections.abc import Sequence

from tgcview import units
from tgcview.analysis.off_heap.summary import OffHeapSummary, Part, PartName
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.trend import Point, between
from tgcview.events.off_heap import ResidentSample
from tgcview.panels import memory_categories
from tgcview.panels.pane import Pane, figures, history
from tgcview.widgets.blocks import Block, Content, Node, Note, Table, Tree, nothing

_LABELS: dict[PartName, str] = {
    "heap": "Heap",
    "metaspace": "Metaspace",
    "code": "Code",
    "stacks": "Stacks",
    "direct_buffers": "Buffers",
    "files": "Files",
    "other": "Other",
    "heap_and_other": "Heap, other",
}
"""Short, so that a narrow pane keeps the change."""
_REMARKS: dict[PartName, str] = {
    "code": "compiled methods",
    "direct_buffers": "direct buffers",
    "files": "mapped files",
    "other": "GC, JIT, libraries",
}
_FRESH_S = 5
_LOADER_ROWS = 8
_HISTORY_COLUMNS = 120
_NOT_IN_USE = "touched or not"


def build(snapshot: Snapshot) -> Content:
    found, first, latest = snapshot.off_heap, snapshot.first_memory, snapshot.memory
    categories = memory_categories.blocks(snapshot, first, latest) if first and latest else []
    if found and found.resident and found.first_resident:
        return _resident(snapshot, found, found.first_resident, found.resident, categories)
    if categories:
        caption = "" if snapshot.simulated else _NOT_IN_USE
        return Content(
            categories[:1], [*categories[1:], *(_classes(found) if found else ())], caption=caption
        )
    if snapshot.status.traits.attached:
        return nothing("No reading yet.", "It is read from /proc, as the JVM's user or root.")
    if snapshot.status.traits.sampled:
        return nothing("No reading yet.")
    if snapshot.hotspot:
        return nothing("This input has no native memory.", "tgcview PID reads it from a running JVM.")
    return nothing(
        "A GC log has no native memory.",
        "Give a javacore beside it (kill -3 PID writes one). Give two to see what grew.",
    )


def _resident(
    snapshot: Snapshot,
    found: OffHeapSummary,
    first: ResidentSample,
    latest: ResidentSample,
    categories: list[Block],
) -> Content:
    parts = [_node(snapshot, found, part) for part in sorted(found.parts, key=lambda part: -part.size_bytes)]
    swapped = f"{units.size(latest.swapped_bytes)} more in swap" if latest.swapped_bytes else ""
    cells = units.size(latest.total_bytes), units.change(latest.total_bytes - first.total_bytes), swapped
    tree = Tree(("RAM", "Size", "Change", ""), [Node("Resident", latest.total_bytes, cells, parts)])

    def detail() -> list[Block]:
        account = [
            Note(f"The JVM's own account, {_NOT_IN_USE}: it is not all in use.", "accent"),
            *categories,
        ]
        return [
            *_what_is_missing(snapshot, found),
            *_classes(found),
            *(account if categories else ()),
            history(
                "Outside the heap and files", _evenly(found.outside_heap), lambda size: f"≈{units.size(size)}"
            ),
        ]

    seconds = latest.time_s - first.time_s
    return Content([tree], detail, caption=f"change in {units.span(seconds)}" if seconds > 0 else "")


def _node(snapshot: Snapshot, found: OffHeapSummary, part: Part) -> Node:
    label = "Classes" if part.name == "metaspace" and not snapshot.hotspot else _LABELS[part.name]
    size = "≈" * part.estimated + units.size(part.size_bytes)
    return Node(
        label, part.size_bytes, (size, units.change(part.change_bytes), _remark(snapshot, found, part.name))
    )


def _remark(snapshot: Snapshot, found: OffHeapSummary, name: PartName) -> str:
    if name == "heap" and snapshot.counters and snapshot.counters.committed_bytes:
        return f"{units.size(snapshot.counters.committed_bytes)} committed"
    if name == "metaspace" and found.classes:
        return f"{units.count(found.classes.latest)} classes"
    if name == "stacks" and snapshot.threads:
        return units.plural(snapshot.threads.count, "thread stack")
    if name == "direct_buffers" and found.buffers and found.resident:
        if (age_s := found.resident.time_s - found.buffers.time_s) > _FRESH_S:
            return f"direct, {units.span(age_s)} ago"
        if found.buffers.count is not None:
            return units.plural(found.buffers.count, "direct buffer")
    return _REMARKS.get(name, "")


def _what_is_missing(snapshot: Snapshot, found: OffHeapSummary) -> list[Block]:
    live = snapshot.status.traits.attached
    if not snapshot.hotspot:
        if snapshot.memory:
            return []
        return [Note("Classes and direct buffers count as other." + " Press M to tell them apart." * live)]
    notes = []
    if not found.buffers:
        notes.append(
            "Direct buffers count as other: reading them needs the right to trace the JVM, which root has."
        )
    if live and not found.loaders:
        notes.append("Press C to count the class loaders.")
    if live and not snapshot.memory:
        notes.append("Under -XX:NativeMemoryTracking=summary, M adds the JVM's own categories.")
    return [Note(" ".join(notes))] if notes else []


def _classes(found: OffHeapSummary) -> list[Block]:
    classes, first, latest = found.classes, found.first_loaders, found.loaders
    blocks: list[Block] = [
        figures(
            ("classes", _with_change(*classes) if classes else units.ABSENT),
            ("unloaded", units.count(found.unloaded_classes)),
            ("loaders", _with_change(first.loaders, latest.loaders) if first and latest else units.ABSENT),
        )
    ]
    if first and latest:
        before = {each.name: each.loaders for each in first.counts}
        sized = any(each.size_bytes for each in latest.counts)
        rows = [
            (
                each.name,
                _with_change(before.get(each.name, 0), each.loaders),
                units.count(each.classes),
                *([units.size(each.size_bytes)] * sized),
            )
            for each in latest.counts[:_LOADER_ROWS]
        ]
        blocks.append(Table("Class loaders", ("Class", "Loaders", "Classes", *["Metaspace"] * sized), rows))
    return blocks


def _with_change(first: int, latest: int) -> str:
    change = f" ({'+' if latest > first else '−'}{abs(latest - first):,})"
    return units.count(latest) + change * (latest != first)


def _evenly(points: Sequence[Point]) -> list[float]:
    """Samples come less often as they get dearer, and columns stand for equal times."""
    count = min(len(points), _HISTORY_COLUMNS)
    if count < 2:
        return []
    start, seconds = points[0][0], points[-1][0] - points[0][0]
    return [between(points, start + seconds * n / (count - 1)) for n in range(count)]


PANE = Pane(
    "memory",
    "Memory categories",
    build,
    "For a live JVM, the parts of what the process holds in RAM, and their change while watched. Those marked ≈ are"
    " worked out from its mappings. Other is the collector's tables, the compilers' working memory and"
    " what libraries allocate; if its Change keeps rising, that is a native leak."
    " A javacore or native memory tracking adds the VM's own categories. There, Total includes a category's"
    " children, and Own does not. OpenJ9 counts what is reserved and HotSpot what is committed, touched or not,"
    " so the sum can exceed the resident size. Open the pane to fold and unfold branches.",
)
