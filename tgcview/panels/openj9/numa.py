"""Regions and threads by NUMA node."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.trace import NumaNode, NumaTrace
from tgcview.panels.hotspot import numa as hotspot
from tgcview.panels.pane import Pane, figures, remedy
from tgcview.widgets.blocks import Bar, Bars, Content, Table, nothing


def build(snapshot: Snapshot) -> Content:
    records = snapshot.totals.traces.of(NumaTrace)
    if not records:
        count = snapshot.vm.numa_nodes if snapshot.vm else None
        known = "No NUMA figures." if count is None else f"The VM uses {units.plural(count, 'NUMA node')}."
        return nothing(
            "The VM uses no NUMA nodes." if count == 0 else known,
            remedy(snapshot, "numa", gives="regions and threads"),
        )
    nodes = [node for node in records[-1].nodes if node.node or node.regions or node.threads][:64]
    regions = [
        Bar(
            _name(n),
            n.committed_regions - n.free_regions,
            f"{max(0, n.committed_regions - n.free_regions)} / {n.regions}",
            "first",
            n.regions,
        )
        for n in nodes
        if n.regions
    ]
    threads = [
        Bar(_name(n), n.threads, f"{n.threads} ({n.gc_threads} GC)", "second") for n in nodes if n.threads
    ]
    rows = [
        (
            _name(n),
            *map(units.count, (n.regions, n.committed_regions, n.free_regions, n.threads, n.gc_threads)),
        )
        for n in nodes
    ]
    totals = figures(
        ("nodes", units.count(sum(node.node > 0 for node in nodes))),
        ("regions", units.count(sum(node.regions for node in nodes))),
    )
    return Content(
        [totals, Bars("Regions in use", regions), Bars("Threads", threads)],
        [
            Table(
                "At the latest collection",
                ("Node", "Regions", "Committed", "Free", "Threads", "GC threads"),
                rows,
            )
        ],
    )


def _name(node: NumaNode) -> str:
    return f"node {node.node}" if node.node else "unbound"


PANE = Pane(
    "numa",
    "NUMA",
    build,
    "On a machine with several memory nodes, a thread reaches its own node's memory fastest. Regions and threads"
    " should be spread alike: a node with threads but no free regions makes them allocate far away. Unbound means"
    " tied to no node, which is all there is on most machines.",
    "5",
    ("numa",),
    hotspot.PANE,
)
