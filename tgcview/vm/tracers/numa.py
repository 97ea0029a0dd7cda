"""-Xtgc:numa. Each pool is bound to the nodes in equal stretches, and threads to the nodes in turn."""

import numpy as np

from tgcview.events.trace import NumaNode, NumaTrace
from tgcview.ti.hooks import HookEvent
from tgcview.vm.collectors.standard import Standard
from tgcview.vm_options import REGION_BYTES


def numa(collector: Standard, _: HookEvent) -> NumaTrace:
    options = collector.runtime.options
    nodes = options.numa_nodes
    committed, free = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    for pool in collector.pools:
        cuts = np.arange(nodes + 1) * (pool.size // REGION_BYTES) // nodes
        starts, sizes = pool.free_entries()
        wide = sizes >= REGION_BYTES
        offsets = (starts[wide] - pool.base)[:, None]
        first = np.maximum(-(-offsets // REGION_BYTES), cuts[:-1])
        end = np.minimum((offsets + sizes[wide][:, None]) // REGION_BYTES, cuts[1:])
        committed += np.diff(cuts)
        free += np.maximum(end - first, 0).sum(axis=0)

    def share(count: int, node: int) -> int:
        return len(range(node, count, nodes))

    return NumaTrace(
        tuple(
            NumaNode(
                node=node + 1,
                regions=committed.item(node)
                + share((options.max_heap_bytes - collector.size) // REGION_BYTES, node),
                committed_regions=committed.item(node),
                free_regions=free.item(node),
                threads=share(len(collector.runtime.threads), node) + share(options.gc_threads, node),
                gc_threads=share(options.gc_threads, node),
            )
            for node in range(nodes)
        )
    )
