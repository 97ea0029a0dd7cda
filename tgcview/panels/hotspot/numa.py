"""Whether the heap is placed by NUMA node."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.panels.hotspot.common import pane
from tgcview.panels.pane import figures
from tgcview.widgets.blocks import Bar, Bars, Content, nothing


def build(snapshot: Snapshot) -> Content:
    totals, nodes = snapshot.totals, snapshot.vm.numa_nodes if snapshot.vm else None
    latest_first = (c for _, pause in reversed(totals.pauses.recent) for c in pause.collections)
    edens = next((c.eden_by_node for c in latest_first if c.eden_by_node), ())
    if edens and totals.heap.with_generations:
        bars = [Bar(f"node {node}", regions, units.count(regions)) for node, regions in edens]
        total = sum(regions for _, regions in edens)
        top = figures(("nodes", units.count(len(edens))), ("eden regions", units.count(total)))
        return Content([top, Bars("Eden before the latest collection", bars)])
    if nodes == 0:
        return nothing(
            "NUMA support is off.",
            "On a machine with several memory nodes, -XX:+UseNUMA turns it on.",
            brief="Off. -XX:+UseNUMA turns it on.",
        )
    known = f"The VM uses {units.plural(nodes, 'NUMA node')}." if nodes else "No NUMA figures."
    if snapshot.policy not in (None, "G1"):
        return nothing(known, f"{snapshot.policy} does not log its heap by node.")
    if snapshot.vm and snapshot.vm.before_java_9:
        return nothing(known, "G1 logs its regions by node from Java 14 on.")
    return nothing(
        known,
        "G1 logs its regions by node with -XX:+UseNUMA and -Xlog:gc+heap,gc+heap+numa=debug.",
        brief="Needs G1 with -XX:+UseNUMA, and gc+heap+numa=debug.",
    )


PANE = pane(
    "numa",
    "NUMA",
    "5",
    build,
    "On a machine with several memory nodes, a thread reaches its own node's memory fastest. With -XX:+UseNUMA, G1"
    " takes eden regions from the node of the thread that allocates, so they show where the work is done.",
)
