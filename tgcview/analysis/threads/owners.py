"""Works out from stacks who holds a lock, where the dump does not say.

HotSpot names the owner of a java.util.concurrent lock only with -l, and no VM records who holds a read lock.
"""

from tgcview.analysis.threads.dumps import IndexedDump
from tgcview.events.frames import class_of, line_of, method_of, own_frames, waits_for_a_task
from tgcview.events.threads import DumpedThread

_SAME_METHOD, _SAME_CLASS = 2, 1


def likely_owners(indexed: IndexedDump, place: int) -> list[DumpedThread]:
    """The threads that the stacks point at most: past the waiters' call to lock, or else in the same class."""
    dump, lock = indexed.dump, indexed.dump.locks[place]
    sites = {site for waiter in indexed.waiters[place] for site in own_frames(indexed.stack(waiter))[:1]}
    exclusive = "ReentrantLock" in lock.class_name
    # The dump would have named the owner, so the lock was between two.
    if lock.address and (lock.monitor or (exclusive and dump.lists_synchronizers)):
        return []
    candidates = [thread for thread in dump.threads if thread.waits_for != place and thread.stack is not None]
    if exclusive and dump.lists_synchronizers:
        candidates = [each for each in candidates if any("ReentrantLock$" in held for held in each.holds)]
        if len(candidates) == 1:
            return candidates
    stacks = {thread.stack: indexed.stack(thread) for thread in candidates}
    scores = {stack: _score(frames, sites) for stack, frames in stacks.items()}
    best = max(scores.values(), default=0)
    return [thread for thread in candidates if best and scores[thread.stack] == best]


def _score(stack: tuple[str, ...], sites: set[str]) -> int:
    frames, classes = own_frames(stack), {class_of(site) for site in sites}
    if not frames or waits_for_a_task(stack) or _awaits_there(stack, classes):
        return 0
    if any(_is_past(frame, site) for frame in frames for site in sites):
        return _SAME_METHOD
    return _SAME_CLASS if any(class_of(frame) in classes and frame not in sites for frame in frames) else 0


def _is_past(frame: str, site: str) -> bool:
    return method_of(frame) == method_of(site) and (line_of(frame) or 0) > (line_of(site) or 0)


def _awaits_there(stack: tuple[str, ...], classes: set[str]) -> bool:
    """Condition.await gives up its lock. One that a JDK queue calls gives up only the queue's."""
    last = max((at for at, frame in enumerate(stack[:-1]) if "$ConditionObject.await" in frame), default=None)
    return last is not None and class_of(stack[last + 1]) in classes
