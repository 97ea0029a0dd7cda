"""The simulated VM's live objects as a Graph, as a heap dump gives one."""

from collections.abc import Sequence

import numpy as np

from tgcview.agent.reachability import KINDS
from tgcview.heap.graph import NO_SLOT, WORD, Graph, ObjectType, Roots
from tgcview.heap.paths import simple
from tgcview.ti.heap import Column, HeapIterator, Root, Scan, SlotKind, Walk


def graph_of(heap: HeapIterator, addresses: Column, classes: Column, sizes: Column) -> Graph:
    """`addresses` ascend, and include whatever their objects and the strong roots refer to."""
    slots = heap.slot_batch(addresses, Walk.EXCLUDE_NULL_REFS)
    strong = slots.kinds == SlotKind.OBJECT
    counts = np.bincount(slots.holders[strong], minlength=len(addresses))
    roots = [root for root in heap.roots() if root.strong]
    labels = list(dict.fromkeys(map(_label, roots)))

    def columns(chosen: Sequence[Root]) -> Roots:
        objects = addresses.searchsorted([root.address for root in chosen]).astype(np.int32)
        return Roots(objects, np.array([labels.index(_label(root)) for root in chosen], np.uint16))

    lasting = [root for root in roots if root.name or root.kind is not Scan.THREADS]
    temporary = [root for root in roots if not root.name and root.kind is Scan.THREADS]
    return Graph(
        types=[
            ObjectType(each.name, tuple(f"{simple(each.name)}.{field}" for field in each.fields))
            for each in heap.classes
        ],
        type_of=classes.astype(np.int32),
        words=(sizes // WORD).astype(np.uint32),
        starts=np.append(0, counts.cumsum()).astype(np.uint32),
        targets=addresses.searchsorted(slots.targets[strong]).astype(np.int32),
        slots=np.minimum(slots.indexes[strong], NO_SLOT).astype(np.uint16),
        root_labels=labels,
        roots=columns(lasting),
        locals=columns(temporary),
        thread_names={int(addresses.searchsorted(r.address)): r.thread for r in roots if r.thread},
    )


def _label(root: Root) -> str:
    if root.name:
        return f"variable “{root.name}”"
    return "a local variable" if root.kind is Scan.THREADS else f"the {KINDS[root.kind]}"
