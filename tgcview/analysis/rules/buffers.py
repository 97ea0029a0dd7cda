"""buffer-growth: direct buffers pile up."""

from itertools import pairwise

from tgcview import units
from tgcview.analysis.advice.options import MIB
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.off_heap.piling import FEW, Pile, piling, rises_with
from tgcview.analysis.off_heap.tracker import OffHeapTracker
from tgcview.analysis.rules.base import Advice, Result, RuleInput, about
from tgcview.analysis.trend import between

MIN_GAIN = MIB
WARNING_GAIN = 4 * MIB
UNCOLLECTED_GAIN = 256 * MIB
"""This much is a burden on the machine even if it is garbage."""
_PROMOTE_ON_OVERFLOW = ("g1", "parallel", "serial", "cms")
_OVERFLOW = 4 * MIB
"""Far more than the buffers' own objects add to the old generation."""


def check(data: RuleInput) -> Result | None:
    tracker = data.run.off_heap
    if not (pile := _pile(tracker)) or not (latest := tracker.latest_buffers):
        return None
    collected, mark = tracker.buffer_collections.during(pile), "≈" * (latest.count is None)
    confirmed = collected and not _only_promoted(data, pile)
    count = "" if latest.count is None else f" There are {units.count(latest.count)}."
    evidence = (
        f"From {mark}{units.size(pile.first[1])} to {mark}{units.size(pile.last[1])} in {units.span(pile.seconds)}."
        + count
        + (
            " Collections did not free them."
            if confirmed
            else " Only young collections ran, and they promoted much, so these may be garbage in the old generation."
            if collected
            else " No collection was seen, so they may be garbage."
        )
        + " The figure is from native memory tracking, and includes Unsafe's memory." * latest.estimated
    )
    limit = units.last_size(data.vm.arguments, "-XX:MaxDirectMemorySize=") or data.vm.max_heap_bytes
    left_s = (limit - latest.size_bytes) / pile.per_s if limit and confirmed else 0
    advice = (
        "A direct buffer's memory is freed only when its small object is collected. Look for the collection or cache"
        " that keeps ByteBuffers, or for pooled buffers that are never released. -Xmx does not hold this memory;"
        " -XX:MaxDirectMemorySize caps it."
    )
    return Result(
        "warning" if pile.gain >= (WARNING_GAIN if confirmed else UNCOLLECTED_GAIN) else "info",
        f"Direct buffers grow {mark}{data.rate(pile.per_s)}"
        + f"; they would reach their limit in about {about(left_s)}" * (0 < left_s < 86_400),
        evidence,
        Advice(
            advice
            if confirmed
            else f"See whether they outlive a global collection (the dashboard's key g). {advice}"
        ),
        (pile.first[0], pile.last[0]),
        (Culprit("buffers", "Direct buffers", bytes=round(pile.gain), evidence=evidence),),
    )


def _only_promoted(data: RuleInput, pile: Pile) -> bool:
    """A young collection whose survivor space overflows promotes the buffers' cleaners, and so frees none."""
    marked = {sum(each.count for each in sample.pauses if each.kind != "young") for sample in data.counters}
    old = [
        sample.tenure_used_bytes
        for at, sample in data.run.readings.heap
        if pile.first[0] <= at <= pile.last[0] and sample.tenure_used_bytes is not None
    ]
    young_only = len(marked) == 1 and data.policy in _PROMOTE_ON_OVERFLOW
    return young_only and bool(old) and old[-1] - old[0] >= _OVERFLOW


def _pile(tracker: OffHeapTracker) -> Pile | None:
    points = tracker.buffers.points
    if (found := piling(points, MIN_GAIN)) and _resident_size_agrees(tracker, found):
        return found
    if not 1 < len(points) < FEW or any(after <= before for (_, before), (_, after) in pairwise(points)):
        return None
    # Where a javacore costs much, a diagnosis takes few. The resident size shows what happened between them.
    pile, resident = Pile(points[0], points[-1]), tracker.allocated.points
    if pile.gain < MIN_GAIN or not rises_with(resident, pile, pile.gain / 3):
        return None
    return (
        pile if between(resident, pile.last[0]) - between(resident, pile.first[0]) < 3 * pile.gain else None
    )


def _resident_size_agrees(tracker: OffHeapTracker, pile: Pile) -> bool:
    """A few javacores may catch garbage at rising levels. A leak also lifts the lows of the resident size."""
    sizes = [value for at, value in tracker.allocated.points if pile.first[0] <= at <= pile.last[0]]
    if len(tracker.buffers.points) >= FEW or len(sizes) < 2 * FEW:
        return True
    third = len(sizes) // 3
    # The compilers give back memory as a JVM warms up.
    freed = sizes[0] - min(sizes[:third])
    return min(sizes[-third:]) - min(sizes[:third]) + freed >= pile.gain / 4
