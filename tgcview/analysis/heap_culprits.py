"""The culprits `holder` and `growth`, from the summaries of a run's heap dumps."""

from collections.abc import Sequence
from functools import lru_cache

from tgcview import units
from tgcview.analysis.culprit import Culprit, CulpritKind
from tgcview.events.base import Reading
from tgcview.events.heap_contents import TOP, HeapContents
from tgcview.heap import holders
from tgcview.heap.matching import earlier_groups
from tgcview.heap.paths import Tree, simple

_LATE_SHARE = 0.1
"""A holder that made less than this share of its gain in the second half of the time has levelled off."""


def in_order(readings: Sequence[Reading]) -> list[HeapContents]:
    return sorted((each for each in readings if isinstance(each, HeapContents)), key=lambda each: each.time_s)


@lru_cache(maxsize=4)
def holders_of(heap: HeapContents) -> tuple[Culprit, ...]:
    tree = Tree(heap)
    return tuple(
        _culprit(
            "holder",
            tree,
            place,
            f"It holds {units.size(place.size_bytes)}, {units.share(place.size_bytes, heap.held_bytes)} of the"
            f" {units.size(heap.held_bytes)} that is live.",
        )
        for place in holders.holders(tree)
    )


@lru_cache(maxsize=4)
def growth_between(earlier: HeapContents, later: HeapContents) -> tuple[Culprit, ...]:
    tree, found = Tree(later), []
    for place in growing_places(earlier, later):
        group, content = tree.groups[place.group], tree.groups[place.content or place.group]
        more = f", with {place.more_objects:,} more {simple(content.class_name)}" * (place.more_objects > 0)
        evidence = (
            f"It gained {units.size(place.size_bytes)}{more}, and now holds {units.size(group.retained_bytes)}."
            f" All live data went from {units.size(earlier.held_bytes)} to {units.size(later.held_bytes)}."
        )
        if content.parent == TOP != content.via:
            evidence += (
                " Other paths lead to these objects too, so emptying this holder alone will not free them."
            )
        found.append(_culprit("growth", tree, place, evidence))
    return tuple(found)


def lasting_growth(heaps: Sequence[HeapContents]) -> tuple[Culprit, ...]:
    """From the first whole heap to the last. Given more than two, a holder that has levelled off is left out."""
    heaps = [heap for heap in heaps if heap.complete]
    if len(heaps) < 2:
        return ()
    halfway_s = (heaps[0].time_s + heaps[-1].time_s) / 2
    middle = [heap for heap in heaps[:-1] if heap.time_s <= halfway_s][-1]
    found = growth_between(heaps[0], heaps[-1])
    if not found or middle is heaps[0]:
        return found
    tree = Tree(heaps[-1])
    then = earlier_groups(Tree(middle), tree)

    def goes_on(place: holders.Place) -> bool:
        twin = then[place.group]
        late_bytes = tree.groups[place.group].retained_bytes - (twin.retained_bytes if twin else 0)
        return late_bytes >= _LATE_SHARE * place.size_bytes

    places = growing_places(heaps[0], heaps[-1])
    return tuple(culprit for culprit, place in zip(found, places, strict=True) if goes_on(place))


@lru_cache(maxsize=4)
def growing_places(earlier: HeapContents, later: HeapContents) -> Sequence[holders.Place]:
    """Those of `growth_between`, in its order."""
    return holders.growth(Tree(earlier), Tree(later))


def _culprit(kind: CulpritKind, tree: Tree, place: holders.Place, evidence: str) -> Culprit:
    return Culprit(
        kind,
        tree.name(place.group, place.content),
        round(place.size_bytes / max(1, place.size_bytes, tree.contents.held_bytes), 4),
        place.size_bytes,
        tree.chain(place.group)[0].thread,
        tree.path(place.group, place.content),
        evidence=evidence,
    )
