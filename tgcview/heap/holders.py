"""The few places where a heap gathers, and the places that grew between two heaps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tgcview.events.heap_contents import TOP
from tgcview.heap import kinds
from tgcview.heap.matching import earlier_groups
from tgcview.heap.paths import FAN_OUT, Tree, is_named, is_own

MOST = 5
_HOLDER_SHARE = 0.05
LEAST_GROWTH_BYTES = 1 << 20
CHURN_SHARE, _MOST_CHURN_BYTES = 0.02, 16 << 20


class Place(NamedTuple):
    group: int
    content: int | None
    """The largest of the groups that it collects, or what those wrap."""
    size_bytes: int
    """Retained, or gained, and not counted for another place."""
    more_objects: int = 0
    """Of `content`, or else of `group`."""


def churn_bytes(size_bytes: int) -> float:
    """A cache of this size that replaces its entries varies by less than this."""
    return min(_MOST_CHURN_BYTES, CHURN_SHARE * size_bytes)


def holders(tree: Tree) -> list[Place]:
    sizes = [each.retained_bytes for each in tree.groups]
    return _places(tree, sizes, max(1, _HOLDER_SHARE * tree.contents.held_bytes))[:MOST]


def growth(earlier: Tree, later: Tree) -> list[Place]:
    """The largest gain first."""
    if not (earlier.contents.complete and later.contents.complete):
        return []
    twins = earlier_groups(earlier, later)
    was = [twin.retained_bytes if twin else earlier.contents.floor_bytes for twin in twins]
    gains = [each.retained_bytes - size for each, size in zip(later.groups, was, strict=True)]
    more = [
        each.objects - (twin.objects if twin else 0) for each, twin in zip(later.groups, twins, strict=True)
    ]
    least = max(LEAST_GROWTH_BYTES, _HOLDER_SHARE * max(gains, default=0))
    return [
        place._replace(more_objects=more[place.content or place.group])
        for place in _places(later, gains, least, more)
        if place.size_bytes >= churn_bytes(was[place.group]) and _is_new(earlier, later, place, gains, more)
    ][:MOST]


def _places(tree: Tree, sizes: Sequence[int], least: float, more: Sequence[int] = ()) -> list[Place]:
    """Goes down while a child is large and no more numerous than its parent. With `more`, sizes are gains."""
    groups, found = tree.groups, []
    waiting = [number for number in tree.children[TOP] if sizes[number] >= least]
    while waiting:
        number = waiting.pop()
        children, most = tree.children[number], FAN_OUT * groups[number].objects
        deeper = [each for each in children if sizes[each] >= least and groups[each].objects <= most]
        # Many objects of one class, each with its own array, are one holder and not two.
        if groups[number].objects > FAN_OUT:
            deeper = [each for each in deeper if _collects(tree, each, sizes, least)]
        waiting += deeper
        if (rest := sizes[number] - sum(sizes[each] for each in deeper)) >= least:
            content = max(
                (each for each in children if each not in deeper), key=sizes.__getitem__, default=None
            )
            content = _content(tree, content, sizes, rest)
            if content is not None and not _is_the_item(tree, number, content, sizes, more):
                found.append(Place(number, _unwrapped(tree, content, sizes, more), rest))
            else:
                found.append(Place(number, None, rest))
    return sorted(found, key=lambda place: -place.size_bytes)


def _collects(tree: Tree, number: int, sizes: Sequence[int], least: float) -> bool:
    """Whether it, or a group below it, has a large child with many times its objects."""
    groups = tree.groups
    return any(
        groups[child].objects > FAN_OUT * groups[groups[child].parent].objects
        for child in _below(tree, number)
        if child != number and sizes[child] >= least
    )


def _content(tree: Tree, largest: int | None, sizes: Sequence[int], size: int) -> int | None:
    """The application's class says more than a larger one of the JDK's, such as a map's keys."""
    if largest is None:
        return None
    siblings = tree.children[tree.groups[largest].parent]
    own = [
        n for n in siblings if is_own(tree.groups[n].class_name) and size / 10 <= sizes[n] <= sizes[largest]
    ]
    return max(own, key=sizes.__getitem__, default=largest if sizes[largest] >= size / 10 else None)


def _is_the_item(tree: Tree, number: int, content: int, sizes: Sequence[int], more: Sequence[int]) -> bool:
    """Linked or shared objects have no collection above them, and their fields are not what is collected."""
    group = tree.groups[number]
    many = group.objects > FAN_OUT and tree.groups[content].objects <= FAN_OUT * group.objects
    return many and is_named(group.class_name) and not _grew_inside(tree, number, sizes, more)


def _grew_inside(tree: Tree, number: int, gains: Sequence[int], more: Sequence[int]) -> bool:
    """Its objects grew larger, rather than more."""
    group = tree.groups[number]
    return bool(more) and more[number] * group.retained_bytes < gains[number] * group.objects / 4


def _unwrapped(tree: Tree, number: int, sizes: Sequence[int], more: Sequence[int]) -> int:
    """Goes down to what became more, and through the JDK's lists and wrappers to the application's class."""
    best = number
    while children := tree.children[number]:
        name, child = tree.groups[number].class_name, max(children, key=sizes.__getitem__)
        inside = best == number and _grew_inside(tree, number, sizes, more)
        if sizes[child] < sizes[number] / 2 or (is_named(name) and not inside):
            break
        listed = best == number and kinds.kind_of(name) == kinds.COLLECTION
        if inside or listed or is_own(tree.groups[child].class_name):
            best = child
        number = child
    return best


def _below(tree: Tree, number: int) -> Iterator[int]:
    waiting = [number]
    while waiting:
        yield (number := waiting.pop())
        waiting += tree.children[number]


def _is_new(earlier: Tree, later: Tree, place: Place, gains: Sequence[int], more: Sequence[int]) -> bool:
    """Objects that only came to be held in another way are no growth: their classes must have grown too."""
    added: Counter[str] = Counter()
    for number in _below(later, place.group):
        if gains[number] >= place.size_bytes / 5:
            added[later.groups[number].class_name] += more[number]
    before, now = ({each.name: each.objects for each in tree.contents.classes} for tree in (earlier, later))
    # The larger counts decide, since a few objects of a common class tell nothing.
    counts = {name: n for name, n in added.items() if n > FAN_OUT and n >= max(added.values()) / 10}
    if not counts:
        return later.contents.held_bytes - earlier.contents.held_bytes >= place.size_bytes / 2
    return all(now.get(name, 0) - before.get(name, 0) >= count / 2 for name, count in counts.items())
