"""Growth of the resident size that neither the heap, classes, code, threads nor direct buffers account for."""

from itertools import accumulate
from typing import NamedTuple

from tgcview.analysis.off_heap.piling import Pile, piling
from tgcview.analysis.off_heap.tracker import OffHeapTracker
from tgcview.analysis.trend import BoundedSeries, between

MIN_GAIN = 16 << 20
_MIN_SAMPLES = 6
# What the JVM itself may allocate beside each byte that these gain.
_BESIDE_THE_HEAP = 0.2
"""Card tables, mark bitmaps and remembered sets."""
_BESIDE_CODE = 10
"""The compilers' working memory, which malloc keeps."""
_BESIDE_STACKS = 2
_BESIDE_METASPACE = 1
_BESIDE_A_CLASS_BYTES = 8 << 10
"""A loader's own chunks and tables, before a collection updates the size of metaspace."""


class Unexplained(NamedTuple):
    pile: Pile
    beyond_bytes: float
    """The gain, less what the JVM may have needed for the parts that grew meanwhile."""
    straight: bool
    """It grew at one rate. A warming JVM grows in bursts."""


def unexplained(tracker: OffHeapTracker) -> Unexplained | None:
    allocated = tracker.allocated.points
    if len(allocated) < _MIN_SAMPLES or allocated[-1][1] - min(value for _, value in allocated) < MIN_GAIN:
        return None
    # malloc keeps what freed buffers took, so their highest level so far counts.
    highest = list(accumulate(tracker.buffers.points, lambda most, point: (point[0], max(most[1], point[1]))))
    known = [points for points in (tracker.metaspace.points, highest) if points]
    points = [(at, value - sum(between(each, at) for each in known)) for at, value in allocated]
    if not (pile := piling(points, MIN_GAIN)):
        return None

    def gain(series: BoundedSeries) -> float:
        return (
            between(series.points, pile.last[0]) - between(series.points, pile.first[0])
            if series.points
            else 0
        )

    needs = (
        _BESIDE_THE_HEAP * gain(tracker.heap),
        _BESIDE_CODE * gain(tracker.code),
        _BESIDE_STACKS * gain(tracker.stacks),
        _BESIDE_METASPACE * gain(tracker.metaspace),
        _BESIDE_A_CLASS_BYTES * gain(tracker.classes),
        # Pages that come back from swap are not new.
        -gain(tracker.swapped),
    )
    beyond = pile.gain - sum(max(0, each) for each in needs)
    start, low = pile.first
    off = max(
        abs(value - low - pile.per_s * (at - start)) for at, value in points if start <= at <= pile.last[0]
    )
    return Unexplained(pile, beyond, off <= pile.gain / 5) if beyond >= MIN_GAIN else None
