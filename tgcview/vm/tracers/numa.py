"""-Xtgc:numa. Memory is bound to the nodes in equal stretches, and threads to the nodes in turn."""

import numpy as np

from tgcview.events.trace import NumaNode, NumaTrace
from tgcview.ti.hooks import HookEvent
from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.objects import Array
from tgcview.vm.spaces.regions import FREE, UNCOMMITTED
from tgcview.vm_options import REGION_BYTES


def numa(collector: Standard | Balanced, _: HookEvent) -> NumaTrace:
    options = collector.runtime.options
    nodes = options.numa_nodes
    if isinstance(collector, Balanced):
        node, state = collector.regions.node, collector.regions.state
        regions, committed, free = (
            np.bincount(chosen, minlength=nodes)
            for chosen in (node, node[state != UNCOMMITTED], node[state == FREE])
        )
    else:
        committed, free = _of_pools(collector, nodes)
        regions = committed + _in_turn((options.max_heap_bytes - collector.size) // REGION_BYTES, nodes)
    gc_threads = _in_turn(options.gc_threads, nodes)
    threads = _in_turn(len(collector.runtime.threads), nodes) + gc_threads
    rows = np.column_stack([regions, committed, free, threads, gc_threads]).tolist()
    return NumaTrace(tuple(NumaNode(number + 1, *row) for number, row in enumerate(rows)))


def _in_turn(count: int, nodes: int) -> Array:
    return (count + nodes - 1 - np.arange(nodes)) // nodes


def _of_pools(collector: Standard, nodes: int) -> tuple[Array, Array]:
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
    return committed, free
