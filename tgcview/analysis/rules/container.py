"""container-limit: the heap's limit and native memory, against the memory that the JVM may use."""

from tgcview import units
from tgcview.analysis.advice.intents import Sizes
from tgcview.analysis.advice.options import MIB
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules.base import Advice, Result, RuleInput


def check(data: RuleInput) -> Result | None:
    limit, heap = data.setup.memory_bytes, data.vm.max_heap_bytes
    contained = limit == data.vm.container_limit_bytes
    if not limit or (data.vm.family == "simulated" and not contained):
        return None
    native, fullest = data.setup.native_bytes, data.evidence.fullest
    used = (fullest[1].container_used_bytes or 0) if fullest and contained else 0
    need = (heap or 0) + native
    whose = (
        f"the container's {units.size(limit)}"
        if contained
        else f"the {units.size(limit)} that the JVM may use"
    )
    severity: Severity
    if used >= 0.9 * limit:
        severity = "critical" if used >= 0.97 * limit else "warning"
        title = f"The container used {units.share(used, limit)} of its {units.size(limit)} limit"
    elif heap and (need > limit or heap > 0.9 * limit or (heap > 0.85 * limit and limit - heap < 512 * MIB)):
        severity = "warning"
        title = f"A full heap of {units.size(heap)} may not fit {whose}"
    elif heap and need > 0.9 * limit:
        severity = "info"
        title = f"A full heap leaves {units.size(limit - need)} of {whose}"
    else:
        return None
    facts = [f"The {'container' if contained else 'container or host'} has {units.size(limit)}"]
    facts += [f"the heap may grow to {units.size(heap)}"] if heap else []
    facts += [f"native memory takes {units.size(native)} more" if native else "native memory comes on top"]
    facts += [f"the container used {units.size(used)} at {data.time(fullest[0])}"] if fullest and used else []
    return Result(severity, title, f"{'; '.join(facts)}.", _advice(data), data.run.extent())


def _advice(data: RuleInput) -> Advice:
    fits, level = data.setup.fitting_heap_bytes or 0, data.evidence.floor.level
    # A heap that cannot hold the live data only swaps one failure for another.
    holds = data.exhausted_at is None and fits >= max(16 * MIB, 1.3 * level[1] if level else 0)
    return Advice(
        "Past that limit, the kernel kills the JVM with no OutOfMemoryError and no dump.",
        (Sizes(fits),) if holds and fits < (data.vm.max_heap_bytes or 0) else (),
        "Give it more memory, or lower the heap: {}.",
        "Give it more memory.",
    )
