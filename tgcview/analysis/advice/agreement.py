"""Settles what the findings of one run want, so that all their edits can be made together."""

from collections.abc import Callable, Sequence

from tgcview.analysis.advice.intents import (
    NEW_COLLECTOR,
    Area,
    FewerGcThreads,
    Intent,
    LargerRegions,
    MoreRoom,
    Setting,
    Sizes,
    Switch,
)
from tgcview.analysis.advice.options import rounded_down
from tgcview.analysis.advice.setup import Setup

Wishes = Sequence[Sequence[Intent]]
"""Those of each finding. The worst finding comes first, and wins a conflict."""
_FOR_THE_PRESENT_COLLECTOR = (
    Switch.CONCURRENT_COPYING,
    Switch.NO_EARLY_CYCLES,
    Switch.MORE_CONCURRENT_THREADS,
)


def agreed(setup: Setup, wishes: Wishes, has_effect: Callable[[Intent], object]) -> list[list[Intent]]:
    sizes = agreed_sizes(setup, wishes)
    wanted = [each for wish in wishes for each in wish if not isinstance(each, Sizes) and has_effect(each)]
    # A change of collector would drop a young generation's size that was just set.
    if sizes.young:
        wanted = [each for each in wanted if each not in NEW_COLLECTOR]
    if any(each in NEW_COLLECTOR for each in wanted):
        wanted = [each for each in wanted if each not in _FOR_THE_PRESENT_COLLECTOR]
    # The largest region that suits the heap as it is may be too large for a smaller one.
    if sizes.heap and sizes.heap < (setup.heap_bytes or 0):
        wanted = [each for each in wanted if not isinstance(each, LargerRegions)]
    winners = {_subject(each): each for each in reversed(wanted)}

    def granted(own: Intent) -> Intent | None:
        if isinstance(own, Sizes):
            return sizes if _same_way(setup, own, sizes) else None
        winner = winners.get(_subject(own))
        return winner if own in wanted and winner and _kind(winner) == _kind(own) else None

    return [list(filter(None, map(granted, wish))) for wish in wishes]


def agreed_sizes(setup: Setup, wishes: Wishes) -> Sizes:
    wanted, now = [each for wish in wishes for each in wish if isinstance(each, Sizes)], setup.heap_bytes or 0
    heaps = [each.heap for each in wanted if each.heap]
    # A heap that does not fit gets the JVM killed, which is worse than any pause.
    heap = min(heaps) if heaps and min(heaps) < now else setup.larger_heap(max(heaps)) if heaps else None
    first = next((each for each in wanted if each.young), Sizes())
    young = first.young
    if young and first.heap and (heap or now) < first.heap:
        # It counted on a larger heap than there is room for.
        grown = (heap or now) > now
        young = rounded_down(young * (heap or now) / first.heap) if grown else None
    return Sizes(heap, max((each.initial or 0 for each in wanted), default=0) or None, young)


def _same_way(setup: Setup, own: Sizes, sizes: Sizes) -> bool:
    heap_now, young_now = setup.heap_bytes or 0, setup.young_bytes or 0
    return bool(
        own.initial
        or (own.heap and sizes.heap and (own.heap > heap_now) == (sizes.heap > heap_now))
        or (own.young and sizes.young and (own.young > young_now) == (sizes.young > young_now))
    )


def _kind(setting: Setting) -> object:
    """The same for settings that differ only in their figure."""
    if isinstance(setting, Switch):
        return setting
    return setting.area if isinstance(setting, MoreRoom) else type(setting)


def _subject(setting: Setting) -> object:
    """The same for settings that change the same options."""
    kind = _kind(setting)
    if kind in NEW_COLLECTOR:
        return NEW_COLLECTOR
    rivals: dict[object, object] = {
        Switch.MORE_CONCURRENT_THREADS: FewerGcThreads,
        Switch.IGNORE_SYSTEM_GC: Switch.HEED_SYSTEM_GC,
        Area.CLASS_SPACE: Area.METASPACE,
    }
    return rivals.get(kind, kind)
