"""The VM's own account of its native memory, by category."""

from collections.abc import Sequence

from tgcview import units
from tgcview.analysis.native_use import is_reserved
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.vm import MemoryCategory, MemorySample
from tgcview.panels.pane import figures
from tgcview.widgets.blocks import Bar, Bars, Block, Node, Tree


def blocks(snapshot: Snapshot, first: MemorySample, latest: MemorySample) -> list[Block]:
    """The tree, and then its detail."""
    earlier = None if first is latest else first.roots
    headers = ("Category", "Total", *(() if earlier is None else ("Change",)), "Own", "Allocations")
    grown = sorted(_growth(latest.roots, first.roots), reverse=True)[:8]
    read_at, since = (
        units.ABSENT if time_s is None else snapshot.clock.stamp(time_s)
        for time_s in (latest.time_s, None if earlier is None else first.time_s)
    )
    return [
        Tree(headers, _nodes(latest.roots, earlier)),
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
        # HotSpot's "Thread: stacks" is what is committed.
        label = category.name + " (reserved)" * (is_reserved(category.name) and ":" not in category.name)
        nodes.append(Node(label, category.bytes_deep, cells, children))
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
