"""holder-growth: between the first heap dump and the last, one holder grew."""

from tgcview import units
from tgcview.analysis.heap_culprits import in_order, lasting_growth
from tgcview.analysis.rules import leak
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.events.heap_contents import HeapContents

ADVICE = (
    "Find what adds to it, and what should take from it again. If it is a cache, give it a bound."
    " A larger heap only buys time."
)


def check(data: RuleInput) -> Result | None:
    heaps = in_order(data.run.readings.others.get(HeapContents, ()))
    if not (found := lasting_growth(heaps)):
        return None
    # The simulated VM is walked from its start and in any phase of its work, so its collections must agree.
    if data.vm.family == "simulated" and not leak.check(data):
        return None
    worst, seconds = found[0], heaps[-1].time_s - heaps[0].time_s
    return Result(
        "warning",
        f"{worst.name} grew by {units.size(worst.bytes)}{f' in {units.span(seconds)}' * (seconds >= 1)}",
        worst.evidence,
        Advice(ADVICE),
        None,
        found,
    )
