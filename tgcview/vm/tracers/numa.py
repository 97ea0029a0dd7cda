"""numa and allocationContext. Memory is split equally among the nodes, and threads are assigned round-robin."""

import numpy as np

from tgcview.events.trace import NumaNode, NumaTrace
from tgcview.events.trace_regions import AllocationContext, AllocationContextTrace
from tgcview.formats.tgc.writing.collector import numa as numa_text
from tgcview.formats.tgc.writing.regions import allocation_contexts
from tgcview.ti.hooks import GlobalGCEnd, HookEvent
from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.collectors.standard import Standard
from tgcview.vm.heap.objects import Array
from tgcview.vm.spaces.regions import FREE, LEAF, OBJECTS, UNCOMMITTED
from tgcview.vm.tracers.view import Report, Reports, VmView, split_evenly
from tgcview.vm_protocol.options import REGION_BYTES


def numa(view: VmView[Standard | Balanced], _: HookEvent) -> Reports:
    """OpenJ9's node 0 holds what is bound to no node, so it is empty here."""
    collector, options = view.collector, view.runtime.options
    nodes = options.numa_nodes
    if isinstance(collector, Balanced):
        node, state = collector.regions.node, collector.regions.state
        regions, committed, free = (
            np.bincount(chosen, minlength=nodes)
            for chosen in (node, node[state != UNCOMMITTED], node[state == FREE])
        )
    else:
        committed, free = _of_pools(collector, nodes)
        regions = committed + split_evenly((options.max_heap_bytes - collector.size) // REGION_BYTES, nodes)
    gc_threads = split_evenly(options.gc_threads, nodes)
    threads = split_evenly(len(collector.runtime.threads), nodes) + gc_threads
    rows = np.column_stack([regions, committed, free, threads, gc_threads]).tolist()
    record = NumaTrace(tuple(NumaNode(number, *row) for number, row in enumerate([[0] * 5, *rows])))
    yield Report(record, numa_text(record))


def contexts(view: VmView[Balanced], event: HookEvent) -> Reports:
    """A region that is emptied goes back to its node, so no context holds an idle one."""
    regions, rows = view.collector.regions, []
    threads = split_evenly(len(view.runtime.threads), view.runtime.options.numa_nodes).tolist()
    for index, mutators in enumerate(threads):
        own = np.isin(regions.state, (OBJECTS, LEAF)) & (regions.context == index)
        local, holding = regions.node == index, own & (regions.state == OBJECTS)
        row = AllocationContext(
            index=index,
            regions=int(holding.sum()),
            unmarked_regions=int((holding & (regions.age == 0)).sum()),
            idle_regions=0,
            marked_regions=int((holding & (regions.age > 0)).sum()),
            threads=mutators,
            numa_node=index + 1,
            local_regions=int((local & (own | (regions.state == FREE))).sum()),
            foreign_regions=int((own & ~local).sum()),
        )
        rows.append(row)
    at_end, in_use = isinstance(event, GlobalGCEnd), sum(row.regions for row in rows)
    record = AllocationContextTrace(at_end, in_use, regions.count, tuple(rows))
    yield Report(record, allocation_contexts(record))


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
