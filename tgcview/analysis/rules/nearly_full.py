"""The present state of the heap, for heap-exhausted. It needs no history, so it counts from the first second."""

from tgcview import units
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.rules.heap_remedies import larger_heap
from tgcview.events.counters import CounterSample
from tgcview.events.gc_history import GcHistory

_FULL = 0.85
_COLLECTS_OLD_EARLY = ("g1", "shenandoah", "zgc")
"""These begin a cycle long before the old generation is full, so little of a full one is garbage."""
_FREES_AFTER_THE_PAUSE = ("optavgpause", "metronome")
"""Their history gives the use before the sweep has ended."""
_READINGS = 5
_OLD = "old generation"
_Use = tuple[str, float, int]
"""What is measured, the bytes in use, and the most that it can hold."""


def check(data: RuleInput) -> Result | None:
    if not (limit := data.vm.max_heap_bytes):
        return None
    uses = _by_counters(data, limit) or _by_a_live_log(data, limit) or _by_javacores(data, limit)
    if not uses:
        return None
    if any(used < _FULL * most for _, used, most in uses):
        return None
    name, used, most = uses[-1]
    level, history = data.evidence.floor.level, _history(data)
    live = level[1] if level else history.after_global_bytes if history else None
    if live is not None and live < 0.7 * most:
        return None
    sure = (
        level is not None
        or (data.policy in _COLLECTS_OLD_EARLY and name == _OLD)
        or (live is not None and live >= _FULL * most and data.policy not in _FREES_AFTER_THE_PAUSE)
    )
    state = f"The {name} holds {units.size(used)}, and can grow to {units.size(most)}."
    span = data.run.extent()
    if not sure:
        last = (
            "No full collection was seen"
            if live is None
            else f"The last full collection left {units.size(live)}"
        )
        return Result(
            "info",
            f"The {name} is {units.share(used, most)} full",
            f"{state} {last}, so some of that may be garbage.",
            Advice(
                "Wait for the next full collection, or ask for one (the dashboard's key g)."
                " If use stays as high, it is live."
            ),
            span,
        )
    return Result(
        "warning",
        f"The heap is nearly full: {units.share(used, most)} of the {name}'s limit is in use",
        f"{state} At this level the collector runs almost without a break, or soon will.",
        Advice(
            "Find what holds it before the JVM fails: tgcview diagnose names the field, if you allow a"
            " heap dump.",
            larger_heap(data, 2),
            "If the work needs this much, try {}.",
        ),
        span,
    )


def _by_counters(data: RuleInput, limit: int) -> list[_Use]:
    return [_old_use(data, sample, limit) for sample in data.counters[-_READINGS:]]


def _old_use(data: RuleInput, sample: CounterSample, limit: int) -> _Use:
    old = next((space for space in sample.spaces if space.name == "old"), None)
    if old and len(sample.spaces) > 1:
        return _OLD, old.used_bytes, limit if data.policy in _COLLECTS_OLD_EARLY else old.max_bytes or limit
    # With one generation, use includes all that was allocated since the last cycle.
    level = data.evidence.floor.level
    return "heap", level[1] if level else sum(space.used_bytes for space in sample.spaces), limit


def _by_a_live_log(data: RuleInput, limit: int) -> list[_Use]:
    """OpenJ9 has no counters, so its latest collection stands for the present."""
    heap, level = data.heap, data.evidence.floor.level
    if data.vm.family != "openj9" or not data.vm.pid or not heap or not level or not data.grown(heap):
        return []
    if data.policy == "gencon" and heap.tenure_total_bytes:
        most = limit - (heap.nursery_total_bytes or 0)
        return [(_OLD, min(level[1], heap.tenure_used_bytes), most)]
    return [("heap", level[1], limit)]


def _by_javacores(data: RuleInput, limit: int) -> list[_Use]:
    """An OpenJ9 with no log. A javacore does not split the present use between the generations."""
    samples = [sample for _, sample in data.run.readings.heap[-_READINGS:]]
    if data.vm.family != "openj9" or data.heap or not samples:
        return []
    if not (nursery := samples[-1].nursery_total_bytes):
        return [("heap", sample.used_bytes, limit) for sample in samples]
    history = _history(data)
    tenure = history.tenure_used_bytes if history else None
    used = samples[-1].used_bytes - nursery if tenure is None else tenure
    return [(_OLD, used, limit - nursery)] if limit > nursery else []


def _history(data: RuleInput) -> GcHistory | None:
    readings = data.run.readings.others.get(GcHistory, ())
    return next((each for each in readings[-1:] if isinstance(each, GcHistory)), None)
