"""Who is blocked on what, who owns it, and the cycles in that."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tgcview.events.frames import class_of, site_of
from tgcview.formats.threads.parsed import LockId, ParsedThread

_LOCK_CLASS = re.compile(r"\.(?:ReentrantLock\$|ReentrantReadWriteLock\$|StampedLock$)")
_LOCKING = re.compile(
    r"(java\.util\.concurrent\.locks\.(?:Reentrant(?:ReadWrite)?Lock|StampedLock))[\w$]*\.\w*[lL]ock"
)


@dataclass(eq=False)
class ParsedLock:
    id: LockId
    monitor: bool
    waiters: list[ParsedThread] = field(default_factory=list)
    owner: ParsedThread | None = None


def wanted_locks(threads: Sequence[ParsedThread]) -> list[ParsedLock]:
    """Also marks their waiters as blocked, and takes from `holds` what a thread does not hold just now."""
    holders: dict[LockId, ParsedThread] = {}
    for thread in threads:
        given_up = (thread.released, thread.entering)
        thread.holds = [lock for lock in dict.fromkeys(thread.holds) if lock not in given_up]
        for held in thread.holds:
            # HotSpot may list a monitor as locked by a thread that is still blocked on it.
            if held not in holders or holders[held].state == "blocked":
                holders[held] = thread
    by_id = {thread.vm_id: thread for thread in threads if thread.vm_id is not None}
    locks: dict[object, ParsedLock] = {}
    for thread in threads:
        if not (wanted := thread.entering or _concurrent_lock(thread, holders)):
            continue
        # Without an address, assume that one class uses one lock.
        key = wanted if wanted.address else (wanted, class_of(site_of(thread.frames)))
        lock = locks.setdefault(key, ParsedLock(wanted, monitor=thread.entering is not None))
        lock.waiters.append(thread)
        named = None if thread.owner_id is None else by_id.get(thread.owner_id)
        lock.owner = named or lock.owner or holders.get(wanted)
        thread.state = "blocked"
    return sorted(locks.values(), key=lambda lock: -len(lock.waiters))


def _concurrent_lock(thread: ParsedThread, holders: dict[LockId, ParsedThread]) -> LockId | None:
    if parked := thread.parked_on:
        owned = thread.owner_id is not None or thread.ended_owner is not None or parked in holders
        return parked if owned or _LOCK_CLASS.search(parked.class_name) else None
    if thread.state == "waiting" and thread.frames and ".park(" in thread.frames[0]:
        # OpenJ9's Thread.print does not say what a thread is parked on.
        return next((LockId(found[1], "") for found in map(_LOCKING.match, thread.frames[:8]) if found), None)
    return None


def cycles(locks: Iterable[ParsedLock]) -> list[list[ParsedThread]]:
    """Each starts at its first name, so that it reads the same in every dump."""
    waits_for = {waiter: lock.owner for lock in locks if lock.owner for waiter in lock.waiters}
    found = []
    while waits_for:
        path, (thread, owner) = [], waits_for.popitem()
        path.append(thread)
        while owner in waits_for:
            path.append(owner)
            owner = waits_for.pop(owner)
        if owner in path:
            cycle = path[path.index(owner) :]
            first = cycle.index(min(cycle, key=lambda member: member.name))
            found.append(cycle[first:] + cycle[:first])
    return sorted(found, key=lambda cycle: cycle[0].name)
