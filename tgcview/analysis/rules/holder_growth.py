"""holder-growth: between two heap dumps, one holder grew."""

from tgcview import units
from tgcview.analysis.heap_culprits import growth_between, in_order
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.events.heap_contents import HeapContents


def check(data: RuleInput) -> Result | None:
    heaps = in_order(data.run.readings.others.get(HeapContents, ()))
    if len(heaps) < 2 or not (found := growth_between(heaps[0], heaps[-1])):
        return None
    worst, seconds = found[0], heaps[-1].time_s - heaps[0].time_s
    return Result(
        "warning",
        f"{worst.name} grew by {units.size(worst.bytes)}{f' in {units.span(seconds)}' * (seconds >= 1)}",
        worst.evidence,
        Advice(
            "Find what adds to it, and what should take from it again. If it is a cache, give it a bound."
            " A larger heap only buys time."
        ),
        None,
        found,
    )
