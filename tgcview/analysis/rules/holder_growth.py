"""holder-growth: between the first heap dump and the last, one holder grew. Without dumps, a class did."""

from tgcview import units
from tgcview.analysis.class_growth import classes_that_grew, live_counts
from tgcview.analysis.heap_culprits import in_order, lasting_growth
from tgcview.analysis.rules import leak
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.events.heap_contents import HeapContents
from tgcview.events.vm import ClassHistogram

ADVICE = (
    "Find what adds to it, and what should take from it again. If it is a cache, give it a bound."
    " A larger heap only buys time."
)
_LEAST_S, _STEADY_SHARE = 2.5, 0.75
"""A simulated cache fills within this time, and ever more slowly."""
_HEAP_SHARE, _LARGE_BYTES = 0.1, 32 << 20
"""As for an unconfirmed leak."""


def check(data: RuleInput) -> Result | None:
    heaps = in_order(data.run.readings.others.get(HeapContents, ()))
    if len(heaps) < 2:
        return _by_class(data, heaps)
    if not (found := lasting_growth(heaps)):
        return None
    if data.vm.family == "simulated" and not _collections_agree(data, heaps, found[0].bytes or 0):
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


def _collections_agree(data: RuleInput, heaps: list[HeapContents], gain_bytes: int) -> bool:
    """The simulated VM is walked from its start, and in any phase of a batch, so two walks prove nothing."""
    if not (rise := leak.check(data)) or rise.severity != "info":
        return bool(rise)
    first, *between, last = heaps
    seconds = last.time_s - first.time_s
    if (
        not between
        or seconds < _LEAST_S
        or gain_bytes < min(_LARGE_BYTES, _HEAP_SHARE * (data.heap_bytes or 0))
    ):
        return False
    middle = min(between, key=lambda heap: abs(heap.time_s - first.time_s - seconds / 2))
    expected = (last.held_bytes - first.held_bytes) * (last.time_s - middle.time_s) / seconds
    return last.held_bytes - middle.held_bytes >= _STEADY_SHARE * expected


def _by_class(data: RuleInput, heaps: list[HeapContents]) -> Result | None:
    readings = data.run.readings.others.get(ClassHistogram, ())
    counts = live_counts([each for each in readings if isinstance(each, ClassHistogram)], heaps)
    if data.vm.family == "simulated" or len(counts) < 2 or not (found := classes_that_grew(counts)):
        return None
    worst, seconds = found[0], counts[-1].time_s - counts[0].time_s
    live = counts[0].live_only and counts[-1].live_only
    doubt = "" if live else " Nor do they say whether garbage was counted, as jmap -histo does without :live."
    return Result(
        "warning" if live else "info",
        f"Objects of {worst.name} grew by {units.size(worst.bytes)}{f' in {units.span(seconds)}' * (seconds >= 1)}",
        f"{worst.evidence} This is from class histograms, which do not show what holds them.{doubt}",
        Advice(
            "Find what keeps these objects. Two heap dumps name it, where disk and memory have room for them."
            " A larger heap only buys time."
        ),
        None,
        found,
    )
