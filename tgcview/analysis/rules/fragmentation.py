"""fragmentation: a request does not fit, though there is room in total."""

from tgcview import units
from tgcview.analysis.advice.intents import Switch
from tgcview.analysis.pressure import LARGE_BYTES
from tgcview.analysis.rules import heap_remedies, remedies
from tgcview.analysis.rules.base import Advice, Result, RuleInput


def check(data: RuleInput) -> Result | None:
    forced, (request, free) = data.evidence.pressure.fragmented, data.evidence.pressure.worst_fragmented
    share = data.share(forced.total_ms)
    if forced.count < 3 or share < 0.02:
        return None
    example = (
        f"A request for {units.size(request)} did not fit, with {units.size(free)} free in all."
        if request >= LARGE_BYTES
        else f"As much as {units.size(free)} was free in all."
    )
    return Result(
        "warning" if share >= 0.1 and data.matters(forced) else "info",
        f"Humongous objects forced {forced.count:,} collections"
        if data.policy == "g1"
        else f"Fragmentation forced {forced.count:,} global collections",
        f"{example} These collections took {data.cost(forced.total_ms)}.",
        _advice(data, request),
        forced.span,
    )


def _advice(data: RuleInput, request: int) -> Advice:
    if data.hotspot or request >= LARGE_BYTES:
        return remedies.large_objects(data)
    return heap_remedies.lack_of_room(data) or Advice(
        "No large request was the cause: what survives is scattered.",
        (Switch.GENERATIONAL_COLLECTOR,),
        "A nursery moves survivors together: {}.",
    )
