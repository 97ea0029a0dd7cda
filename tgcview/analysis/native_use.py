"""How much memory a process uses outside its heap."""

from collections.abc import Iterable

from tgcview.analysis.run import Run
from tgcview.events.vm import MemoryCategory

_RESERVED = ("Unused <32bit", "JIT Code Cache", "JIT Data Cache", "Shared Class Cache", "Native Stack")


def is_reserved(name: str) -> bool:
    """Whether the VM gives this category at its reserved size, of which little may ever be touched."""
    return name.startswith(_RESERVED) or name.endswith(": stacks")


def native_bytes(run: Run) -> int | None:
    readings, heap = run.readings, run.totals.heap.latest
    process = readings.process[-1] if readings.process else None
    # Resident size also counts mapped files, whose pages the kernel reclaims.
    resident = min(filter(None, (process.private_bytes, process.rss_bytes)), default=0) if process else 0
    committed = heap.total_bytes if heap else readings.heap[-1][1].total_bytes if readings.heap else None
    known = [resident - committed] if resident and committed else []
    # That is too little while part of the heap is untouched.
    known += [int(size) for _, size in run.off_heap.outside_heap.points[-1:]]
    if readings.memory:
        counted = _counted(readings.memory.roots)
        known.append(min(counted, resident) if resident else counted)
    return max(0, *known) if known else None


def _counted(categories: Iterable[MemoryCategory]) -> int:
    return sum(
        each.bytes_shallow + _counted(each.children)
        for each in categories
        if not each.name.startswith("Java Heap") and not is_reserved(each.name)
    )
