"""The culprits `lock` and `deadlock`. Any dump may catch threads at a lock, so these need more than that."""

from collections import Counter
from collections.abc import Sequence

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.threads.contention import Blockage, behind_deadlock
from tgcview.analysis.threads.dumps import IndexedDump, cpu_between, key_of
from tgcview.analysis.threads.summary import DeadlockedThread
from tgcview.events.frames import site_of

QUEUE = 3
"""This many blocked threads are a queue. Fewer are often seen when a lock's owner has just lost its core."""
CROWD = 8
"""In a single dump, this many are a fault even if the owner is computing."""
STUCK_S = 2
_IDLE_CPU_S = 0.002
"""A blocked thread may wake to look at the lock. One that gets it and comes back uses more than this a second."""
_MAX_CULPRITS = 5

Sighting = tuple[IndexedDump, Blockage]


def lock_culprits(dumps: Sequence[tuple[IndexedDump, list[Blockage]]]) -> list[tuple[Culprit, Blockage]]:
    """The worst first, each with the sighting that it describes."""
    indexes = [indexed for indexed, _ in dumps]
    wrong = [history for history in _histories(dumps) if _is_wrong(history, indexes)]
    wrong.sort(key=lambda history: -sum(blockage.held_up for _, blockage in history))
    return [_culprit(history, len(dumps)) for history in wrong[:_MAX_CULPRITS]]


def _histories(dumps: Sequence[tuple[IndexedDump, list[Blockage]]]) -> list[list[Sighting]]:
    histories: list[list[Sighting]] = []
    for indexed, found in dumps:
        for blockage in found:
            if blockage.at_the_root and not blockage.takes_turns:
                free = (each for each in histories if each[-1][0] is not indexed)
                best = max(free, key=lambda each: _likeness(each[-1][1], blockage), default=None)
                if best and any(_likeness(best[-1][1], blockage)):
                    best.append((indexed, blockage))
                else:
                    histories.append([(indexed, blockage)])
    return histories


def _likeness(one: Blockage, other: Blockage) -> tuple[bool, ...]:
    """A collection moves the lock, so its address alone does not follow it from dump to dump."""
    if one.shown.lock != other.shown.lock:
        return (False,)
    same_site = site_of(one.shown.waiter_stack) == site_of(other.shown.waiter_stack)
    same_waiters = bool({*map(key_of, one.waiters)} & {*map(key_of, other.waiters)})
    return (
        bool(one.shown.address) and one.shown.address == other.shown.address,
        same_site and same_waiters,
        same_site,
    )


def _is_wrong(history: list[Sighting], dumps: list[IndexedDump]) -> bool:
    last_dump, last = history[-1]
    if last.shown.owner is not None and last.owner is None:
        return last_dump is dumps[-1]
    if len(dumps) == 1:
        return last.held_up >= (QUEUE if _is_slow(history[-1]) else CROWD)
    if last_dump not in dumps[-2:] or len(history) < 2:
        return False
    queues = [sighting for sighting in history if sighting[1].held_up >= QUEUE]
    return (
        (len(queues) >= 2 and 3 * len(queues) >= 2 * len(dumps))
        or sum(map(_is_slow, queues)) >= max(2, len(dumps) / 3)
        or (
            len(history) == len(dumps) >= 3
            and all(each[1].held_up >= 2 or _is_slow(each) for each in history)
        )
        or (len(history) == len(dumps) and _one_slow_owner(history))
        or _stays_blocked(history, dumps)
    )


def _one_slow_owner(history: list[Sighting]) -> bool:
    """Enough where only two dumps could be afforded: each time, it held up several threads from one place."""
    seconds = history[-1][0].seconds_since(history[0][0]) or 0
    places = {(each.owner and key_of(each.owner), each.shown.owner_stack) for _, each in history}
    return (
        seconds >= STUCK_S
        and len(places) == 1
        and all(_is_slow(each) and each[1].held_up >= 2 for each in history)
    )


def _is_slow(sighting: Sighting) -> bool:
    """The owner sleeps, waits or is in native code, such as I/O."""
    indexed, blockage = sighting
    return (
        blockage.owner is not None
        and bool(blockage.shown.owner_stack)
        and not indexed.runs_java(blockage.owner)
    )


def _stays_blocked(history: list[Sighting], dumps: list[IndexedDump]) -> bool:
    """One thread has waited for it through the latest dumps, without getting on."""
    run: list[Sighting] = []
    for sighting, indexed in zip(reversed(history), reversed(dumps), strict=False):
        if sighting[0] is not indexed:
            break
        run.insert(0, sighting)
        if len(run) >= 2 and _is_one_wait(run):
            return True
    return False


def _is_one_wait(run: list[Sighting]) -> bool:
    (first, _), (last, _) = run[0], run[-1]
    seconds = last.seconds_since(first)
    owners = {blockage.owner and key_of(blockage.owner) for _, blockage in run}
    if (seconds is not None and seconds < STUCK_S) or len(owners - {None}) > 1:
        return False
    for key in set.intersection(*({*map(key_of, blockage.waiters)} for _, blockage in run)):
        used_s = cpu_between(first.by_key[key], last.by_key[key])
        if used_s == 0 or (len(run) >= 3 and (used_s or 0) <= _IDLE_CPU_S * (seconds or 1)):
            return True
    return False


def _culprit(history: list[Sighting], dumps: int) -> tuple[Culprit, Blockage]:
    owned = [each for each in history if each[1].shown.owner is not None]
    owned = [each for each in owned if not each[1].shown.owner_inferred] or owned
    turns = Counter(blockage.shown.owner for _, blockage in owned)
    indexed, blockage = max(reversed(owned or history), key=lambda each: turns[each[1].shown.owner])
    shown, most = blockage.shown, max(each.held_up for _, each in history)
    seen = f" in {len(history)} of {dumps} dumps" if dumps > 1 else ""
    amount = ("Up to " if any(each.held_up < most for _, each in history) else "") + units.plural(
        most, "thread"
    )
    place = f", at {site_of(shown.waiter_stack)}" if shown.waiter_stack else ""
    evidence = (
        f"{amount} waited for {lock_name(shown.lock)}{seen}{place}. {_owner_text(blockage, len(turns))}"
    )
    stack = shown.owner_stack if shown.owner is not None else shown.waiter_stack
    return Culprit(
        "lock",
        shown.lock if shown.owner is None else shown.owner,
        indexed.share(most),
        thread=shown.owner,
        stack=stack,
        evidence=evidence,
        inferred=shown.owner_inferred,
    ), blockage


def lock_name(class_name: str) -> str:
    if class_name.startswith("java.util.concurrent.locks."):
        return f"a {class_name.rpartition('.')[2].partition('$')[0]}"
    return class_name if class_name.startswith("the ") else f"a {class_name}"


def _owner_text(blockage: Blockage, owners: int) -> str:
    shown = blockage.shown
    if shown.owner is None:
        suspects = f" By the stacks, one of: {', '.join(shown.suspects)}." if shown.suspects else ""
        return f"The dump does not say who holds it.{suspects}"
    if blockage.owner is None:
        return f"{shown.owner} ended without releasing it."
    place = f" in {site_of(shown.owner_stack)}" if shown.owner_stack else ""
    text = f"{shown.owner} holds it, {shown.owner_state}{place}."
    text += " It passes from thread to thread." if owners > 1 else ""
    return f"Inferred from the stacks: {text}" if shown.owner_inferred else text


def deadlocks(dumps: Sequence[IndexedDump]) -> list[tuple[tuple[DeadlockedThread, ...], Culprit]]:
    """Those of the latest dump, and of the ones before it if it is not whole. The worst first."""
    found: dict[object, tuple[tuple[DeadlockedThread, ...], Culprit]] = {}
    for place in reversed(range(len(dumps))):
        indexed = dumps[place]
        for cycle in indexed.dump.deadlocks:
            members = _members(indexed, cycle)
            # A tryLock gives up, so its cycle counts only if the dump before had it too.
            timed = place and any(indexed.dump.threads[member].timed for member in cycle)
            before = dumps[place - 1]
            if not timed or members in (_members(before, each) for each in before.dump.deadlocks):
                found.setdefault(members, _deadlock(indexed, cycle))
        if indexed.dump.complete:
            break
    return sorted(found.values(), key=lambda each: -(each[1].share or 0))


def _members(indexed: IndexedDump, cycle: tuple[int, ...]) -> frozenset[object]:
    return frozenset(key_of(indexed.dump.threads[member]) for member in cycle)


def _deadlock(indexed: IndexedDump, cycle: tuple[int, ...]) -> tuple[tuple[DeadlockedThread, ...], Culprit]:
    dump, behind = indexed.dump, behind_deadlock(indexed, cycle)
    threads = tuple(
        DeadlockedThread(
            each.name,
            "lock" if each.waits_for is None else dump.locks[each.waits_for].class_name,
            indexed.stack(each),
        )
        for each in (dump.threads[member] for member in cycle)
    )
    steps = [
        f"{each.name} waits for {lock_name(each.waits_for)} that {after.name} holds"
        for each, after in zip(threads, threads[1:] + threads[:1], strict=True)
    ]
    more = f" It blocks {units.plural(behind, 'other thread')}." if behind else ""
    return threads, Culprit(
        "deadlock",
        ", ".join(each.name for each in threads),
        indexed.share(len(cycle) + behind),
        thread=threads[0].name,
        stack=threads[0].stack,
        evidence=f"{'; '.join(steps)}.{more}",
    )
