"""Who blocks whom in one dump."""

import re
from collections import Counter
from typing import NamedTuple

from tgcview.analysis.threads.dumps import IndexedDump
from tgcview.analysis.threads.owners import likely_owners
from tgcview.analysis.threads.summary import Contention
from tgcview.events.frames import method_of, own_frames, site_of, waits_for_a_task
from tgcview.events.threads import DumpedThread

_MAX_LOCKS = 30
_NAMES = 8
_WAITS_FOR_WORK = re.compile(
    r"\.(?:accept0?|socketAccept)\(|Selector\w*\.(?:doSelect|select)\(|Blocking(?:Queue|Deque)\.take\("
    r"|SynchronousQueue\.take\(|Datagram\w+\.receive\("
)


class Blockage(NamedTuple):
    shown: Contention
    owner: DumpedThread | None
    waiters: list[DumpedThread]
    """Those that the dump lists."""
    held_up: int
    """Its waiters, and the threads that are blocked by those."""
    at_the_root: bool
    """Its owner is not blocked itself."""
    takes_turns: bool
    """A pool in which one thread waits for work while the others wait for their turn to do so."""


def blockages(indexed: IndexedDump) -> list[Blockage]:
    """The most wanted locks first."""
    dump = indexed.dump
    places = sorted(range(len(dump.locks)), key=lambda place: -dump.locks[place].waiters)
    roots = {place: _root(indexed, place) for place in places}
    held_up: Counter[int | None] = Counter()
    for place, root in roots.items():
        held_up[root] += dump.locks[place].waiters
    places.sort(key=lambda place: -held_up[place])
    return [
        _blockage(indexed, place, roots[place], held_up[place] or dump.locks[place].waiters)
        for place in places[:_MAX_LOCKS]
    ]


def behind_deadlock(indexed: IndexedDump, cycle: tuple[int, ...]) -> int:
    """How many threads outside the cycle it blocks."""
    locks, threads = indexed.dump.locks, indexed.dump.threads
    own = {threads[member].waits_for for member in cycle}
    blocked = sum(lock.waiters for at, lock in enumerate(locks) if own.intersection(_chain(indexed, at)))
    return max(0, blocked - len(cycle))


def _chain(indexed: IndexedDump, start: int) -> list[int | None]:
    """This lock, the one that its owner waits for, and so on. It ends with None, unless it is a cycle."""
    chain: dict[int | None, None] = {}
    place: int | None = start
    while place not in chain:
        chain[place] = None
        if place is not None:
            owner = indexed.dump.locks[place].owner
            place = None if owner is None else indexed.dump.threads[owner].waits_for
    return list(chain)


def _root(indexed: IndexedDump, place: int) -> int | None:
    """The last lock of the chain. None for a deadlock."""
    chain = _chain(indexed, place)
    return chain[-2] if chain[-1] is None else None


def _blockage(indexed: IndexedDump, place: int, root: int | None, held_up: int) -> Blockage:
    lock, waiters = indexed.dump.locks[place], indexed.waiters[place]
    known = lock.owner is not None or lock.ended_owner is not None
    suspects = [] if known else likely_owners(indexed, place)
    owner = indexed.dump.threads[lock.owner] if lock.owner is not None else None
    if len(suspects) == 1:
        owner = suspects.pop()
    stack = indexed.stack(owner) if owner else ()
    common = Counter(map(indexed.stack, waiters)).most_common(1)
    shown = Contention(
        lock.class_name,
        lock.address,
        lock.monitor,
        lock.waiters,
        tuple(waiter.name for waiter in waiters[:_NAMES]),
        common[0][0] if common else (),
        owner.name if owner else lock.ended_owner,
        bool(owner) and not known,
        owner.state if owner else None,
        stack,
        tuple(each.name for each in suspects) if len(suspects) <= _NAMES else (),
        deadlocked=root is None,
    )
    return Blockage(shown, owner, waiters, held_up, root == place, _takes_turns(stack, shown.waiter_stack))


def _takes_turns(owner: tuple[str, ...], waiter: tuple[str, ...]) -> bool:
    site = site_of(waiter)
    if not any(map(_WAITS_FOR_WORK.search, owner[:12])):
        return False
    # A worker that went back to its queue without unlocking has no turn to pass on.
    if waits_for_a_task(owner) and not waits_for_a_task(waiter):
        return False
    return method_of(site) in map(method_of, own_frames(owner)[:2] or owner)
