"""Memory categories, each counted from a structure of the VM."""

from collections.abc import Sequence
from sys import getsizeof

from tgcview.ti import CategoriesTruncated, MemoryCategory
from tgcview.vm.collectors.base import Collector
from tgcview.vm.tooling.methods import MethodDictionary, name_bytes
from tgcview.vm.tooling.trace_engine import TraceEngine

CategoryRow = tuple[int, str, Sequence[int]]
"""Depth in the tree, name, and the size of each allocation."""


def category_rows(
    collector: Collector, trace: TraceEngine | None, methods: MethodDictionary | None
) -> list[CategoryRow]:
    objects, threads = collector.runtime.objects, collector.runtime.threads
    heap, own = collector.memory()
    found: list[CategoryRow] = [
        (0, "JRE", []),
        (1, "VM", []),
        (2, "Memory Manager (GC)", []),
        (3, "Java Heap", []),
        *((4, name, sizes) for name, sizes in heap.items()),
        (3, "Object Table", [column.nbytes for column in objects.columns if len(column)]),
        *((3, name, sizes) for name, sizes in own.items()),
        (2, "Threads", []),
        (3, "Java Stack", [roots.nbytes for thread in threads for roots in thread.roots if len(roots)]),
    ]
    if trace:
        found.append((2, "Trace", [getsizeof(part) for part in (trace.buffer, *trace.subscriptions)]))
    if methods:
        found.append(
            (2, "Method Dictionary", [name_bytes(entry) for entry in list(methods.entries.values())])
        )
    return found


def categories(found: Sequence[CategoryRow], limit: int | None) -> list[MemoryCategory]:
    written: list[MemoryCategory] = []
    path: list[MemoryCategory] = []
    for depth, name, sizes in found[:limit]:
        category = MemoryCategory(name, sum(sizes), len(sizes), path[depth - 1] if depth else None)
        if category.parent:
            category.parent.children.append(category)
        path[depth:] = [category]
        written.append(category)
    if len(written) < len(found):
        raise CategoriesTruncated(written, len(found))
    return written
