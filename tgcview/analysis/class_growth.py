"""The classes that grew between two counts of the live objects. It stands in where there are not two dumps."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.events.heap_contents import HeapContents
from tgcview.events.vm import ClassCount, ClassHistogram
from tgcview.heap import holders
from tgcview.heap.paths import is_own, simple

_NOISE_FACTOR = 2
"""A class must gain this many times what two counts in a row differ by, which is mostly garbage."""
_LEAST_OWN_OBJECTS = 100
"""An application's class is named from so many more objects, as the bytes are often in their arrays."""
_LEAST_UNSIZED_OBJECTS = 1000
"""Where arrays have no sizes, so many more objects count as growth by themselves."""


def histogram_of(heap: HeapContents) -> ClassHistogram:
    classes = tuple(ClassCount(each.name, each.objects, each.shallow_bytes) for each in heap.classes)
    return ClassHistogram(heap.time_s, classes, heap.objects, heap.size_bytes, live_only=True)


def live_counts(histograms: Sequence[ClassHistogram], heaps: Sequence[HeapContents]) -> list[ClassHistogram]:
    """In order of time. A dump counts too, as the room for a second may have run out."""
    counts = [each for each in histograms if each.live_only is not False]
    if counts:
        counts += map(histogram_of, heaps)
    return sorted(counts, key=lambda each: each.time_s)


def classes_that_grew(counts: Sequence[ClassHistogram]) -> tuple[Culprit, ...]:
    """From the first count to the last. The application's own come first, since they lead to its code."""
    (earlier, first_noise), (later, last_noise) = _settled(counts[:2]), _settled(counts[:-3:-1])
    if later.time_s <= earlier.time_s or (_in_pairs(counts) and len(counts) < 4):
        return ()
    sized, noise = _is_sized(earlier) and _is_sized(later), first_noise + last_noise
    before = {each.name: each for each in earlier.classes}
    gains = [
        (ClassCount(now.name, now.objects - was.objects, now.size_bytes - was.size_bytes), was)
        for now in later.classes
        if (sized or not _is_array(now)) and (earlier.whole or now.name in before)
        for was in [before.get(now.name, ClassCount(now.name, 0, 0))]
        if abs(now.objects - was.objects) >= _NOISE_FACTOR * noise[now.name]
    ]
    totalled = sized and earlier.whole and later.whole
    total_bytes = later.total_bytes - earlier.total_bytes if totalled else sum(g.size_bytes for g, _ in gains)
    much = total_bytes >= holders.LEAST_GROWTH_BYTES
    least_objects = _LEAST_OWN_OBJECTS if much else _LEAST_UNSIZED_OBJECTS
    if not much and (sized or sum(gain.objects for gain, _ in gains) < least_objects):
        return ()
    grown = [
        (gain, was)
        for gain, was in gains
        if gain.size_bytes >= max(holders.LEAST_GROWTH_BYTES, holders.churn_bytes(was.size_bytes))
        or (is_own(gain.name) and gain.objects >= max(least_objects, holders.CHURN_SHARE * was.objects))
    ]
    grown.sort(key=lambda pair: (not is_own(pair[0].name), -pair[0].size_bytes))
    live = bool(earlier.live_only and later.live_only)
    return tuple(_culprit(gain, was, sized, live) for gain, was in grown[: holders.MOST])


def _settled(counts: Sequence[ClassHistogram]) -> tuple[ClassHistogram, Counter[str]]:
    """The first of them. OpenJ9's come in pairs: then each class's lower count, and by how many the two differ."""
    if len(counts) < 2 or not _in_pairs(counts):
        return counts[0], Counter()
    one, other = ({row.name: row for row in each.classes} for each in counts)
    pairs = [
        sorted((rows.get(name, ClassCount(name, 0, 0)) for rows in (one, other)), key=lambda row: row.objects)
        for name in one | other
    ]
    noise = Counter({low.name: high.objects - low.objects for low, high in pairs})
    return replace(counts[0], classes=tuple(low for low, _ in pairs)), noise


def _in_pairs(counts: Sequence[ClassHistogram]) -> bool:
    """As tgcview takes them from OpenJ9. Those from files are single."""
    return all(each.live_only and each.whole and not _is_sized(each) for each in counts)


def _is_sized(count: ClassHistogram) -> bool:
    """OpenJ9's histogram has no sizes of arrays."""
    return any(map(_is_array, count.classes))


def _is_array(row: ClassCount) -> bool:
    return row.name.endswith("[]")


def _culprit(gain: ClassCount, was: ClassCount, sized: bool, live: bool) -> Culprit:
    evidence = (
        f"Its {'live ' * live}objects went from {was.objects:,} to {was.objects + gain.objects:,}, and gained"
        f" {units.size(gain.size_bytes)} without what they hold.{' OpenJ9 does not measure arrays.' * (not sized)}"
    )
    return Culprit("growth", simple(gain.name), bytes=gain.size_bytes, evidence=evidence)
