"""The present state of the heap, for heap-exhausted. It needs no history, so it counts from the first second."""

from tgcview import units
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.rules.heap_remedies import larger_heap
from tgcview.events.counters import CounterSample

_FULL = 0.85
_COLLECTS_OLD_EARLY = ("g1", "shenandoah", "zgc")
"""These begin a cycle long before the old generation is full, so little of a full one is garbage."""
_READINGS = 5


def check(data: RuleInput) -> Result | None:
    floor, limit = data.evidence.floor, data.vm.max_heap_bytes
    if not limit or not data.counters:
        return None
    uses = [_old_use(data, sample, limit) for sample in data.counters[-_READINGS:]]
    if any(used < _FULL * most for used, most in uses):
        return None
    used, most = uses[-1]
    if floor.level and floor.level[1] < 0.7 * most:
        return None
    sure = data.policy in _COLLECTS_OLD_EARLY or floor.level is not None
    name = "old generation" if len(data.counters[-1].spaces) > 1 else "heap"
    state = f"The {name} holds {units.size(used)}, and can grow to {units.size(most)}."
    span = data.run.extent()
    if not sure:
        return Result(
            "info",
            f"The {name} is {units.share(used, most)} full",
            f"{state} No full collection was seen, so some of that may be garbage.",
            Advice(
                "Wait for the next full collection, or ask for one with key g. If use stays as high, it is live."
            ),
            span,
        )
    return Result(
        "warning",
        f"The heap is nearly full: {units.share(used, most)} of the {name}'s limit is in use",
        f"{state} At this level the collector runs almost without a break, or soon will.",
        Advice(
            "Find what holds it before the JVM fails: a class histogram (key a) shows the largest classes.",
            larger_heap(data, 2),
            "If the work needs this much, try {}.",
        ),
        span,
    )


def _old_use(data: RuleInput, sample: CounterSample, limit: int) -> tuple[int, int]:
    old = next((space for space in sample.spaces if space.name == "old"), None)
    if old:
        return old.used_bytes, limit if data.policy in _COLLECTS_OLD_EARLY else old.max_bytes or limit
    # With one generation, use includes all that was allocated since the last cycle.
    level = data.evidence.floor.level
    return int(level[1]) if level else 0, limit
