"""Alike stacks folded together, and the threads that stay in one."""

from collections import defaultdict
from collections.abc import Sequence

from tgcview.analysis.threads.dumps import IndexedDump, cpu_between
from tgcview.analysis.threads.summary import FoldedStack, StuckThread
from tgcview.events.frames import method_of, site_of, waits_for_a_task

_MAX_STACKS = 100
MAX_STUCK = 50
_NAMES = 8


def folded(indexed: IndexedDump) -> tuple[FoldedStack, ...]:
    """Blocked threads first and idle workers last, and otherwise the largest first."""
    dump = indexed.dump
    names: defaultdict[int | None, list[str]] = defaultdict(list)
    for thread in dump.threads:
        names[thread.stack].append(thread.name)
    stacks = []
    for place, shared in enumerate(dump.stacks):
        frames = dump.frames_of(shared)
        idle = shared.state != "blocked" and waits_for_a_task(frames)
        stacks.append(FoldedStack(shared.count, shared.state, tuple(names[place][:_NAMES]), frames, idle))
    stacks.sort(key=lambda each: (each.state != "blocked", each.idle, -each.count))
    return tuple(stacks[:_MAX_STACKS])


def stuck(dumps: Sequence[IndexedDump]) -> tuple[StuckThread, ...]:
    """The longest first. Threads that only wait or sleep are left out: that is what idle ones do."""
    last, found = dumps[-1], []
    owners = {lock.owner for lock in last.dump.locks}
    owning = {id(last.dump.threads[place]) for place in owners if place is not None}
    for key, thread in last.by_key.items():
        computes = last.runs_java(thread)
        if not (computes or thread.state == "blocked" or id(thread) in owning):
            continue
        stack, same = last.stack(thread), [last]
        for earlier in reversed(dumps[:-1]):
            if not (then := earlier.by_key.get(key)) or then.state != thread.state:
                break
            # A loop is caught at another line each time.
            if not (_same_method(earlier.stack(then), stack) if computes else earlier.stack(then) == stack):
                break
            same.append(earlier)
        if len(same) > 1:
            seconds, cpu_s = last.seconds_since(same[-1]), cpu_between(same[-1].by_key[key], thread)
            found.append(StuckThread(thread.name, thread.state, len(same), seconds, cpu_s, stack))
    found.sort(key=lambda each: (-each.dumps, each.state == "blocked"))
    return tuple(found[:MAX_STUCK])


def _same_method(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return method_of(site_of(one)) == method_of(site_of(other))
