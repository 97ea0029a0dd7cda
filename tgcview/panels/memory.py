"""The VM's native memory by category."""

from collections.abc import Sequence

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.vm import MemoryCategory
from tgcview.panels.pane import Pane, figures
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Node, Tree, nothing


def build(snapshot: Snapshot) -> Content:
    first, latest = snapshot.first_memory, snapshot.memory
    if first is None or latest is None:
        if snapshot.vm and snapshot.hotspot:
            return _untracked(snapshot.vm.arguments, live=snapshot.status.traits.attached)
        if snapshot.status.traits.attached:
            return nothing("No reading yet.", "Press M to read them from a javacore, or A to load the agent.")
        if snapshot.status.traits.sampled:
            return nothing("No reading yet.")
        return nothing(
            "A GC log has no native memory.",
            "Give a javacore beside it (kill -3 PID writes one). Give two to see what grew.",
        )
    earlier = None if first is latest else first.roots
    headers = ("Category", "Total", *(() if earlier is None else ("Change",)), "Own", "Allocations")
    grown = sorted(_growth(latest.roots, first.roots), reverse=True)[:8]
    read_at, since = (
        units.ABSENT if time_s is None else snapshot.clock.stamp(time_s)
        for time_s in (latest.time_s, None if earlier is None else first.time_s)
    )
    detail: list[Block] = [
        figures(
            ("read at", read_at),
            ("change since", since),
            ("container limit", units.size(snapshot.vm.container_limit_bytes if snapshot.vm else None)),
        ),
        Bars(
            "What grew, without its children",
            [Bar(name, amount, units.change(amount), "third") for amount, name in grown],
        ),
    ]
    return Content([Tree(headers, _nodes(latest.roots, earlier))], detail)


def _untracked(arguments: Sequence[str], *, live: bool) -> Content:
    given = [option for option in arguments if option.startswith("-XX:NativeMemoryTracking=")]
    if not live:
        return nothing("This input has no native memory.", "tgcview PID reads it from a JVM that tracks it.")
    if given and not given[-1].endswith("=off"):
        return nothing("No reading yet.", "Press M for one, and again later to see what grew.")
    return nothing("Native memory tracking is off.", "Restart the JVM with -XX:NativeMemoryTracking=summary.")


def _nodes(categories: Sequence[MemoryCategory], earlier: Sequence[MemoryCategory] | None) -> list[Node]:
    before = {category.name: category for category in earlier or ()}
    nodes = []
    for category in sorted(categories, key=lambda category: -category.bytes_deep):
        old = before.get(category.name)
        change = (
            () if earlier is None else (units.change(category.bytes_deep - (old.bytes_deep if old else 0)),)
        )
        cells = (
            units.size(category.bytes_deep),
            *change,
            units.size(category.bytes_shallow),
            # HotSpot does not count its mappings.
            units.count(category.allocations_deep or (None if category.bytes_deep else 0)),
        )
        children = _nodes(category.children, None if earlier is None else old.children if old else ())
        nodes.append(Node(category.name, category.bytes_deep, cells, children))
    return nodes


def _growth(categories: Sequence[MemoryCategory], earlier: Sequence[MemoryCategory]) -> list[tuple[int, str]]:
    before = {category.name: category for category in earlier}
    grown = []
    for category in categories:
        old = before.get(category.name)
        if (amount := category.bytes_shallow - (old.bytes_shallow if old else 0)) > 0:
            grown.append((amount, category.name))
        grown += _growth(category.children, old.children if old else ())
    return grown


PANE = Pane(
    "memory",
    "Memory categories",
    build,
    "All the memory that the VM has asked the system for, by what it is for. Total includes a category's children,"
    " and Own does not. OpenJ9 counts what is reserved and HotSpot what is committed, touched or not,"
    " so the sum can exceed the resident size."
    " A category whose Change keeps rising is a native leak. Open the pane to fold and unfold branches.",
)
