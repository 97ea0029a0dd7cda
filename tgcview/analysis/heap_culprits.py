"""The culprits `holder` and `growth`, from the summaries of a run's heap dumps."""

from collections.abc import Sequence
from functools import lru_cache

from tgcview import units
from tgcview.analysis.culprit import Culprit, CulpritKind
from tgcview.events.base import Reading
from tgcview.events.heap_contents import HeapContents
from tgcview.heap import holders
from tgcview.heap.paths import Tree, simple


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
    for place in holders.growth(Tree(earlier), tree):
        group, content = tree.groups[place.group], tree.groups[place.content or place.group]
        more = f", with {place.more_objects:,} more {simple(content.class_name)}" * (place.more_objects > 0)
        evidence = (
            f"It gained {units.size(place.size_bytes)}{more}, and now holds {units.size(group.retained_bytes)}."
            f" All live data went from {units.size(earlier.held_bytes)} to {units.size(later.held_bytes)}."
        )
        found.append(_culprit("growth", tree, place, evidence))
    return tuple(found)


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
