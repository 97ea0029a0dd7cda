"""One dump, indexed, and what can be said of two."""

from collections import defaultdict
from functools import cached_property

from tgcview.events.frames import is_native
from tgcview.events.threads import DumpedThread, ThreadDump

ThreadKey = tuple[int | None, int | None, str]


def key_of(thread: DumpedThread) -> ThreadKey:
    """The same in every dump. Servers rename a thread for each request, so its name counts only without an id."""
    known = thread.native_id is not None or thread.java_id is not None
    return thread.native_id, thread.java_id, "" if known else thread.name


class IndexedDump:
    def __init__(self, dump: ThreadDump) -> None:
        self.dump = dump
        self.by_key = {key_of(thread): thread for thread in dump.threads}
        self.by_native_id = {each.native_id: each for each in dump.threads if each.native_id is not None}
        self.waiters: defaultdict[int, list[DumpedThread]] = defaultdict(list)
        """By a lock's place."""
        for thread in dump.threads:
            if thread.waits_for is not None:
                self.waiters[thread.waits_for].append(thread)
        self.uptime_s = max((thread.age_s for thread in dump.threads if thread.age_s), default=None)
        self._stacks = [dump.frames_of(stack) for stack in dump.stacks]

    def stack(self, thread: DumpedThread) -> tuple[str, ...]:
        return () if thread.stack is None else self._stacks[thread.stack]

    def runs_java(self, thread: DumpedThread) -> bool:
        """A thread in a native method is "running" even while it waits for input."""
        return thread.state == "running" and any(not is_native(top) for top in self.stack(thread)[:1])

    def seconds_since(self, earlier: "IndexedDump") -> float | None:
        """A dump's date is given only to the second, so the threads' ages go first."""
        if self.uptime_s and earlier.uptime_s:
            return self.uptime_s - earlier.uptime_s
        if self.dump.time_s is None or earlier.dump.time_s is None:
            return None
        return self.dump.time_s - earlier.dump.time_s

    def share(self, threads: int) -> float:
        """Of the application's threads."""
        return round(threads / max(1, threads, self._application_threads), 4)

    @cached_property
    def _application_threads(self) -> int:
        return self.dump.count - sum(thread.kind != "application" for thread in self.dump.threads)


def cpu_between(earlier: DumpedThread, later: DumpedThread) -> float | None:
    if earlier.cpu_s is None or later.cpu_s is None or later.cpu_s < earlier.cpu_s:
        return None
    return later.cpu_s - earlier.cpu_s


def is_consistent(dump: ThreadDump) -> bool:
    """Whether its places all point at something. In a damaged recording they may not."""
    threads, frames = range(len(dump.threads)), range(len(dump.frames))
    stacks, locks = range(len(dump.stacks)), range(len(dump.locks))
    return (
        all(place in frames for stack in dump.stacks for place in stack.frames)
        and all(each.stack is None or each.stack in stacks for each in dump.threads)
        and all(each.waits_for is None or each.waits_for in locks for each in dump.threads)
        and all(lock.owner is None or lock.owner in threads for lock in dump.locks)
        and all(cycle and all(place in threads for place in cycle) for cycle in dump.deadlocks)
    )
