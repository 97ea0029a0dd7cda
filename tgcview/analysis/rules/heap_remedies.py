"""What to do about collections that ordinary allocation brings on.

A larger heap is advised only on evidence that the heap is too small.
"""

from tgcview import units
from tgcview.analysis.advice.intents import Sizes, Switch
from tgcview.analysis.advice.log_options import log_option
from tgcview.analysis.advice.options import rounded_down, rounded_up
from tgcview.analysis.advice.sizing import MOST_YOUNG, YOUNG_LIMIT
from tgcview.analysis.rules.base import Advice, RuleInput
from tgcview.analysis.stop_causes import ONE_GENERATION, Cause

HEAP_WAS_FULL = Advice("The heap was full: see that finding first.")
_TIGHT = 0.4
"""Collectors are built for a heap of about three times the live data."""
_USUAL_YOUNG = 0.25
"""Of the heap: OpenJ9's default, and somewhat under HotSpot's."""
_FREQUENT_S = 5


def larger_heap(data: RuleInput, factor: float) -> tuple[Sizes, ...]:
    return (Sizes(rounded_up(factor * data.limit_bytes)),) if data.limit_bytes else ()


def lack_of_room(data: RuleInput) -> Advice | None:
    """The advice where live data leaves the collector little room."""
    level, limit, heap = data.evidence.floor.level, data.limit_bytes, data.heap
    if data.exhausted_at is not None:
        return HEAP_WAS_FULL
    if not level or not limit:
        return None
    live, old = (
        level[1],
        heap.tenure_total_bytes if heap and data.grown(heap) and data.policy != "g1" else None,
    )
    if live <= _TIGHT * limit and not (old and live > 0.7 * old):
        return None
    if data.warned("leak"):
        return Advice(
            "Live data keeps growing, which leaves the collector less and less room: see that finding first."
        )
    if live > _TIGHT * limit:
        return Advice(
            f"The heap stays {units.share(live, limit)} full after a collection of all of it, which leaves the"
            " collector little room.",
            (Sizes(rounded_up(3 * live)),),
        )
    return Advice(
        f"Live data of {units.size(live)} leaves no room in an old generation of {units.size(old)}, and the young one"
        " has the rest of the heap.",
        (Sizes(young=rounded_down(max(limit - 2.5 * live, limit / 8))),),
    )


def not_yet_grown(data: RuleInput) -> Advice | None:
    heap, limit = data.heap, data.vm.max_heap_bytes
    if not heap or not limit or data.grown(heap):
        return None
    initial = rounded_up(min(limit / 2, 8 * heap.total_bytes)) if heap.total_bytes < limit / 4 else limit
    return Advice(
        f"The heap has grown to only {units.size(heap.total_bytes)} of its {units.size(limit)}.",
        (Sizes(initial=initial),),
        "Start it larger, so that it is collected less often: {}.",
    )


def larger_young(data: RuleInput, lead: str, factor: float = 2) -> Advice:
    """Within the heap where it has room to spare, and with a larger heap only where it has none."""
    limit, now, level = data.setup.heap_bytes, young_bytes(data), data.evidence.floor.level
    name, fixed = data.for_vm("nursery", "young generation"), _young_is_fixed(data)
    if not fixed and (advice := not_yet_grown(data)):
        return advice.led_by(lead)
    if not limit or not now:
        return Advice(lead, otherwise=f"Enlarge the {name} (-Xmn).")
    live = level[1] if level else data.heap.used_bytes if data.heap else 0
    spare, lead = min(MOST_YOUNG * limit, limit - 2 * live), f"{lead} The {name} is now {units.size(now)}"
    by_itself = data.policy in ("g1", "balanced") and not fixed
    if by_itself and data.policy == "g1" and now < limit / 5 and spare > 2 * now:
        return Advice(
            f"{lead}, which G1 keeps small to meet its pause goal.",
            (Switch.LONGER_PAUSE_GOAL,),
            otherwise="Raise -XX:MaxGCPauseMillis, and leave out any -Xmn.",
        )
    if not (fixed or data.limit_bytes):
        return Advice(
            f"{lead}. If the heap may grow beyond its {units.size(limit)}, start it larger (-Xms). If not, raise -Xmx."
        )
    # Parallel's figure leaves out a survivor space, so it may be only two thirds of the -Xmn.
    if spare >= (2 if data.policy == "parallel" else 1.5) * now and not (by_itself and data.policy == "g1"):
        young = min(max(2 * factor * now, _USUAL_YOUNG * limit), spare)
        return Advice(f"{lead}.", (Sizes(young=rounded_down(young)),))
    if data.warned("gc-starved") and live <= _TIGHT * limit and too_many_threads(data):
        return Advice("The GC threads wait for each other: see that finding first.")
    heap = rounded_up(max(2 * limit if by_itself else limit + factor * now, 3 * live))
    return Advice(
        f"{lead}, and the heap has no more to spare.",
        (Sizes(heap, young=None if by_itself else rounded_down(max(factor * now, _USUAL_YOUNG * heap))),)
        if data.limit_bytes
        else (),
        otherwise="" if data.limit_bytes else "Raise -Xmx and -Xmn.",
    )


def too_many_threads(data: RuleInput) -> bool:
    return bool(data.setup.cpus and (data.gc_threads or 0) >= 4 * data.setup.cpus)


def _young_is_fixed(data: RuleInput) -> bool:
    """Whether an option keeps it from growing with the heap. A HotSpot log shows that only by its size."""
    if data.options.known:
        return bool(data.options.given(YOUNG_LIMIT))
    now, sizes = young_bytes(data), data.evidence.trends.young_sizes
    if not now or not data.heap:
        return False
    share = now / data.heap.total_bytes
    if data.policy != "g1":
        return share < 0.15 or share > 0.5
    # G1 keeps it between 5% and 60% of the heap, and seldom at one size in between.
    return share < 0.04 or (
        len(sizes) == 1 and 0.06 < share < 0.55 and data.stopped_for(Cause.YOUNG).count >= 10
    )


def young_bytes(data: RuleInput) -> float | None:
    """A short HotSpot log does not give it, but what fills it from one collection to the next is close."""
    heap, count = data.totals.heap.with_generations or data.heap, data.stopped_for(Cause.YOUNG).count
    if heap and heap.nursery_total_bytes:
        return heap.nursery_total_bytes
    return 1.25 * data.totals.allocation.total_bytes / count if count >= 10 else None


def frequent_collections(data: RuleInput, cause: Cause) -> Advice:
    """For collections that cost too much in all."""
    if advice := lack_of_room(data):
        return advice
    if data.warned("premature-tenuring"):
        text = "Objects are promoted only to die soon after: see that finding first."
        return Advice(text, allocation="young" if cause is Cause.YOUNG else None)
    if data.policy == "shenandoah" and data.warned("percolation"):
        return Advice("The concurrent cycles do not keep up: see that finding first.")
    return _fewer_collections(data, cause)._replace(allocation="young")


def _fewer_collections(data: RuleInput, cause: Cause) -> Advice:
    rate = data.summary.allocation_rate
    less = f"less than {data.summary.marked(units.rate(rate))}: see the allocation pane." if rate else "less."
    if data.policy == "metronome":
        return Advice(
            f"Metronome takes up to 30% of the time while a cycle runs. For fewer cycles, allocate {less}"
        )
    if not (cause is Cause.YOUNG and _young_is_fixed(data)) and (advice := not_yet_grown(data)):
        return advice._replace(after=f"Or allocate {less}")
    if data.policy in ("shenandoah", "zgc"):
        return Advice(
            "This collector pauses for long only when a cycle does not finish before the heap is full, or when it lacks"
            f" CPUs. {log_option(data.vm, 'gc*')} shows which. It helps to allocate {less}"
        )
    if data.policy in ONE_GENERATION:
        return Advice(
            "The heap has room, but each collection goes through all live data.",
            (Switch.GENERATIONAL_COLLECTOR,),
            "A nursery avoids that: try {}.",
            after=f"It also helps to allocate {less}",
        )
    count = data.stopped_for(Cause.YOUNG).count
    if cause is Cause.YOUNG and count * _FREQUENT_S < data.run.covered_s():
        return Advice(
            "Young collections are few but long, so much survives them. Look for large structures that are built"
            f" and soon replaced, or allocate {less}"
        )
    lead = (
        "A larger young generation is collected less often."
        if data.hotspot
        else "A larger nursery is collected less often."
    )
    return larger_young(data, lead)._replace(after=f"Or allocate {less}")
