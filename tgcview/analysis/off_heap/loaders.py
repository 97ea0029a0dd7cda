"""Which classes of loader pile up."""

from itertools import pairwise
from typing import NamedTuple

from tgcview.analysis.off_heap.piling import FEW, Pile, piling, rises_with
from tgcview.analysis.off_heap.tracker import Collections, OffHeapTracker
from tgcview.analysis.trend import between
from tgcview.events.off_heap import MAX_LOADER_CLASSES, ClassLoaders, LoaderCount

MIN_GAIN = 20
MIN_GAIN_BY_TWO_LISTS = 500
MIN_GAIN_BESIDE_THE_FREED = 200
"""For two lists that also say how many loaders the collections freed."""
_LEAST_LOADER_BYTES = 2048
MIN_REFLECTION_GAIN = 1000
"""Up to Java 21, the JDK makes a loader for each method that is often called by reflection, as a program warms up."""
_REFLECTION = "reflect.DelegatingClassLoader"


class LoaderPile(NamedTuple):
    first: LoaderCount
    last: LoaderCount
    pile: Pile
    confirmed: bool
    """They have outlived a collection that unloads classes."""
    steady: bool
    """Two lists alone cannot tell a leak from a start-up."""


def loader_piles(tracker: OffHeapTracker) -> list[LoaderPile]:
    """The worst first."""
    lists, collections = tracker.loaders, Collections()
    for at, reading in lists:
        collections.add(at, reading.collections or 0)
    found = []
    for last in lists[-1][1].counts if lists else ():
        counts = {at: _count(reading, last.name) for at, reading in lists}
        points = [(at, count.loaders) for at, count in counts.items()]
        least = MIN_REFLECTION_GAIN if last.name.endswith(_REFLECTION) else MIN_GAIN
        pile = Pile(*points) if len(points) == 2 else piling(points, least)
        if not pile or pile.gain < least:
            continue
        steady = len(points) > 2 or _rose_between_the_lists(tracker, pile)
        freed_known = any(reading.freed_loaders is not None for _, reading in lists)
        if not steady and pile.gain < (MIN_GAIN_BESIDE_THE_FREED if freed_known else MIN_GAIN_BY_TWO_LISTS):
            continue
        first, collected = counts[pile.first[0]], collections.during(pile)
        if len(lists) < FEW and not _counters_agree(tracker, pile, last.classes - first.classes):
            continue
        since_s = lists[-1][1].since_collection_s
        # More than could have been made since the last collection.
        outlived = since_s is not None and last.loaders > 2 * pile.per_s * max(since_s, pile.seconds)
        if collected or outlived or not _freed_before(tracker, last, since_s):
            found.append(LoaderPile(first, last, pile, collected or outlived, steady))
    if len(lists) < FEW:
        found = _without_the_freed(found, [reading for _, reading in lists])
    return sorted(found, key=lambda each: (not each.confirmed, -each.pile.gain))


def _without_the_freed(found: list[LoaderPile], lists: list[ClassLoaders]) -> list[LoaderPile]:
    """A collection freed loaders of some class. If no class was seen to come and go, it is one of those that rose."""
    freed = max((each.freed_loaders or 0 for each in lists), default=0)
    suspects = [each for each in found if each.pile.gain <= 2 * freed]
    if not suspects:
        return found
    names = {each.name for reading in lists for each in reading.counts} - {each.last.name for each in found}
    for name in names:
        numbers = [_count(reading, name).loaders for reading in lists]
        if (
            any(after < before for before, after in pairwise(numbers))
            or max(numbers) - min(numbers) > freed / 10
        ):
            return found

    def unevenness(each: LoaderPile) -> int:
        steps = [b - a for a, b in pairwise(_count(reading, each.last.name).loaders for reading in lists)]
        return 100 * (max(steps) - min(steps)) // max(1, *steps)

    unsure = suspects if len(lists) == 2 else [max(suspects, key=unevenness)]
    return [each for each in found if each not in unsure]


def _rose_between_the_lists(tracker: OffHeapTracker, pile: Pile) -> bool:
    """With very many loaders, a list costs so much that a diagnosis takes only two."""
    if tracker.unloaded.points:
        return rises_with(tracker.classes.points, pile, pile.gain / 3)
    return rises_with(tracker.allocated.points, pile, pile.gain * _LEAST_LOADER_BYTES)


def _count(reading: ClassLoaders, name: str) -> LoaderCount:
    """A class that a full list leaves out has no more loaders than the last one there."""
    unlisted = reading.counts[-1].loaders if len(reading.counts) >= MAX_LOADER_CLASSES else 0
    return next((each for each in reading.counts if each.name == name), LoaderCount(name, unlisted, 0))


def _counters_agree(tracker: OffHeapTracker, pile: Pile, classes_gained: int) -> bool:
    """HotSpot's counters show what happened between a few lists: whether the classes stayed, and still came."""
    start, end = pile.first[0], pile.last[0]
    points = [point for point in tracker.classes.points if start <= point[0] <= end]
    if not tracker.unloaded.points or len(points) < 2 * FEW or classes_gained <= 0:
        return True
    third, unloaded = len(points) // 3, tracker.unloaded.points
    early, late = (min(value for _, value in part) for part in (points[:third], points[-third:]))
    lately = end - pile.seconds / 5
    loaded = sum(between(series, end) - between(series, lately) for series in (points, unloaded))
    # A collection that frees other loaders' classes takes the lows down by at most its own fall.
    fall = max(0, *(before - after for (_, before), (_, after) in pairwise(points)))
    stayed = late - early >= classes_gained / 3 or classes_gained > fall
    return stayed and loaded >= classes_gained / 15


def _freed_before(tracker: OffHeapTracker, count: LoaderCount, since_s: float | None) -> bool:
    """All of them may date from after the last collection, and earlier ones unloaded as many classes."""
    unloaded = tracker.unloaded.points
    return since_s is not None and bool(unloaded) and unloaded[-1][1] >= count.classes > 0
