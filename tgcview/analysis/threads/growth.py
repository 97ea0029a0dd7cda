"""The culprit `threads`: a family whose count keeps rising."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.threads.dumps import IndexedDump
from tgcview.events.frames import site_of, waits_for_a_task
from tgcview.events.thread_names import MAX_FAMILIES, family_of, stem_of
from tgcview.events.threads import ThreadFamily

MIN_GAIN = 6
MIN_S = 5
MIN_GAIN_BY_DUMPS = 10
MIN_GAIN_BY_TWO_DUMPS = 100
POOL_GAIN = 200
"""An executor starts a thread for each task until it has its core size, even while the others are idle.
Few are set to be larger than this."""
_MAX_CULPRITS = 3
_WAITING = (
    "java.lang.Object.",
    "java.lang.Thread.",
    "java.util.concurrent.locks.",
    "jdk.internal.misc.",
    "sun.misc.",
)


class Census(NamedTuple):
    time_s: float
    threads: int
    families: tuple[ThreadFamily, ...]


class _Growth(NamedTuple):
    family: str
    first: int
    last: int
    seconds: float | None
    stack: tuple[str, ...] = ()


def growth_culprits(windows: Sequence[Sequence[Census]], dumps: Sequence[IndexedDump]) -> list[Culprit]:
    """`windows` are stretches of samples that end now. A later one's figures win."""
    whole = [each for each in dumps if each.dump.complete]
    if any(len(window) >= 4 for window in windows):
        sampled = {growth.family: growth for window in windows for growth in _sampled(window)}
        found = [_with_whole_name(growth, whole) for growth in sampled.values()]
    else:
        found = _dumped(whole)
    leaks = [growth for growth in found if not _is_a_pool_filling(growth, whole)]
    if not leaks and len(whole) > 1 and any(_total_keeps_rising(window) for window in windows):
        leaks = _by_stack(whole[0], whole[-1])
    leaks.sort(key=lambda growth: growth.first - growth.last)
    total = sum(family.count for family in windows[0][-1].families) if windows and windows[0] else None
    return [_culprit(growth, whole, total) for growth in leaks[:_MAX_CULPRITS]]


def _count(families: tuple[ThreadFamily, ...], name: str) -> int:
    """A family that a full list leaves out is no larger than the last one there."""
    unlisted = families[-1].count if len(families) >= MAX_FAMILIES else 0
    return next((family.count for family in families if family.name == name), unlisted)


def _sampled(window: Sequence[Census]) -> list[_Growth]:
    if len(window) < 4 or (seconds := window[-1].time_s - window[0].time_s) < MIN_S:
        return []
    found = []
    for family in window[-1].families:
        if family.count - _count(window[0].families, family.name) >= MIN_GAIN:
            counts = [_count(census.families, family.name) for census in window]
            if _keeps_rising(counts):
                found.append(_Growth(family.name, counts[0], counts[-1], seconds))
    return found


def _keeps_rising(counts: list[int]) -> bool:
    third = len(counts) // 3
    early, middle, late = counts[:third], counts[third:-third], counts[-third:]
    highs, highest = [], counts[0]
    for place, count in enumerate(counts):
        if count > highest:
            highs.append(place)
            highest = count
    if (
        len(highs) < 3
        or min(late) <= max(max(early), min(middle))
        or highest - counts[-1] > (highest - counts[0]) / 4
    ):
        return False
    # A pool stops at its bound. A leak's next step is no later than its earlier ones were.
    longest_gap = max(later - earlier for earlier, later in pairwise(highs))
    quiet = len(counts) - 1 - highs[-1]
    return quiet <= longest_gap and quiet < third and highs[-1] - highs[0] >= len(counts) / 3


def _total_keeps_rising(window: Sequence[Census]) -> bool:
    return len(window) >= 4 and _keeps_rising([census.threads for census in window])


def _by_stack(first: IndexedDump, last: IndexedDump) -> list[_Growth]:
    """Threads that are named after users or random ids form no family, but they pile up in one stack."""
    before, now = (
        Counter({each.dump.frames_of(s): s.count for s in each.dump.stacks}) for each in (first, last)
    )
    for stack, gain in (now - before).most_common(1):
        names = [thread.name for thread in last.dump.threads if last.stack(thread) == stack]
        unlike = len(set(map(family_of, names))) > len(names) / 4
        if gain >= MIN_GAIN and unlike and not waits_for_a_task(stack):
            alike = takewhile(lambda pair: pair[0] == pair[1], zip(min(names), max(names), strict=False))
            name = "".join(letter for letter, _ in alike) + "*"
            return [_Growth(name, before[stack], now[stack], last.seconds_since(first), stack)]
    return []


def _dumped(dumps: Sequence[IndexedDump]) -> list[_Growth]:
    if len(dumps) < 2:
        return []
    least = MIN_GAIN_BY_DUMPS if len(dumps) > 2 else MIN_GAIN_BY_TWO_DUMPS
    found = []
    for family in dumps[-1].dump.families:
        counts = [_count(each.dump.families, family.name) for each in dumps]
        steps = [later - earlier for earlier, later in pairwise(counts)]
        if sum(steps) >= least and min(steps) >= 0 and all(steps[-2:]):
            found.append(_Growth(family.name, counts[0], counts[-1], dumps[-1].seconds_since(dumps[0])))
    return found


def _with_whole_name(growth: _Growth, dumps: Sequence[IndexedDump]) -> _Growth:
    """Of the dump's families that Linux cuts to this name, the one that grew most."""
    if not dumps:
        return growth
    first, last = dumps[0].dump.families, dumps[-1].dump.families
    alike = [each for each in last if stem_of(each.example) == growth.family]
    if growth.family in ("java", "main"):
        # An old VM does not name its threads for Linux.
        alike = [each for each in last if each.count > _count(first, each.name)]
    best = max(alike, key=lambda each: (each.count - _count(first, each.name), each.count), default=None)
    return growth._replace(family=best.name) if best and best.count > 1 else growth


def _is_a_pool_filling(growth: _Growth, dumps: Sequence[IndexedDump]) -> bool:
    seen = [family for each in dumps for family in each.dump.families if family.name == growth.family]
    if not seen or growth.last - growth.first >= POOL_GAIN:
        return False
    first, last = seen[0], seen[-1]
    gained = last.count - first.count
    if gained > 0:
        idle, pools = last.idle - first.idle, last.pools - first.pools
        return idle > gained / 2 and pools <= 1
    return last.idle > last.count / 2 and last.pools <= 1


def _culprit(growth: _Growth, dumps: Sequence[IndexedDump], total: int | None) -> Culprit:
    stack = growth.stack
    if dumps and not stack:
        dump = dumps[-1].dump
        places = {each.stack for each in dump.threads if family_of(each.name) == growth.family}
        stacks = (dump.stacks[place] for place in places if place is not None)
        if commonest := max(stacks, key=lambda each: each.count, default=None):
            stack = dump.frames_of(commonest)
    during = f" in {units.span(growth.seconds)}" if growth.seconds else ""
    evidence = (
        f"From {units.count(growth.first)} to {units.count(growth.last)} threads{during}, and still rising."
    )
    if waits_for_a_task(stack):
        evidence += " Most are idle workers, as when executors are made and never shut down."
    elif stack:
        callers = [frame for frame in stack if not frame.startswith(_WAITING)]
        evidence += f" Most are in {site_of(callers or stack)}."
    share = round(growth.last / total, 4) if total else dumps[-1].share(growth.last)
    return Culprit("threads", growth.family, min(1, share), stack=stack, evidence=evidence)
