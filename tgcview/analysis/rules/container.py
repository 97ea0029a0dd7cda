"""container-limit: the heap's limit and native memory, against the container's limit."""

from collections.abc import Iterable

from tgcview import units
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules.base import MIB, Result, RuleInput
from tgcview.events.vm import MemoryCategory

_NOT_COUNTED = ("Java Heap", "Unused <32bit", "JIT Code Cache", "JIT Data Cache", "Shared Class Cache")
"""The heap, and what OpenJ9 reports at its reserved size, which is mostly untouched."""


def check(data: RuleInput) -> Result | None:
    limit, heap = data.vm.container_limit_bytes, data.vm.max_heap_bytes
    if not limit:
        return None
    native, fullest = _native_bytes(data), data.evidence.fullest
    used = (fullest[1].container_used_bytes or 0) if fullest else 0
    need = (heap or 0) + (native or 0)
    severity: Severity
    if used >= 0.9 * limit:
        severity = "critical" if used >= 0.97 * limit else "warning"
        title = f"The container used {units.share(used, limit)} of its {units.size(limit)} limit"
    elif heap and (need > limit or heap > 0.9 * limit or (heap > 0.85 * limit and limit - heap < 512 * MIB)):
        severity = "warning"
        title = f"A full heap of {units.size(heap)} may not fit the container's {units.size(limit)}"
    elif heap and need > 0.9 * limit:
        severity = "info"
        title = f"A full heap leaves {units.size(limit - need)} of the container's {units.size(limit)}"
    else:
        return None
    facts = [f"The container's limit is {units.size(limit)}"]
    facts += [f"the heap may grow to {units.size(heap)}"] if heap else []
    facts += [f"native memory takes {units.size(native)} more" if native else "native memory comes on top"]
    facts += [f"the container used {units.size(used)} at {data.time(fullest[0])}"] if fullest else []
    fits = int(min(0.75 * limit, 0.9 * limit - (native or 0))) // MIB
    smaller = f"Lower the heap to -Xmx{fits}m, or raise" if 0 < fits * MIB < (heap or 0) else "Raise"
    return Result(
        severity,
        title,
        f"{'; '.join(facts)}.",
        f"{smaller} the container's limit. Past it, the kernel kills the JVM with no OutOfMemoryError and no dump.",
        data.run.extent(),
    )


def _native_bytes(data: RuleInput) -> int | None:
    readings, heap = data.run.readings, data.heap
    process = readings.process[-1] if readings.process else None
    # Resident size also counts mapped files, whose pages the kernel reclaims.
    resident = min(filter(None, (process.private_bytes, process.rss_bytes)), default=0) if process else 0
    committed = heap.total_bytes if heap else readings.heap[-1][1].total_bytes if readings.heap else None
    known = [resident - committed] if resident and committed else []
    known += [_counted(readings.memory.roots)] if readings.memory else []
    return max(0, *known) if known else None


def _counted(categories: Iterable[MemoryCategory]) -> int:
    return sum(
        each.bytes_shallow + _counted(each.children)
        for each in categories
        if not each.name.startswith(_NOT_COUNTED)
    )
