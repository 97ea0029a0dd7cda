"""Parsed threads to a ThreadDump of bounded size."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice

from tgcview.events.frames import is_native, waits_for_a_task
from tgcview.events.thread_names import MAX_FAMILIES, family_of, kind_of
from tgcview.events.threads import (
    DumpedThread,
    SharedStack,
    ThreadDump,
    ThreadFamily,
    ThreadKind,
    ThreadState,
    WantedLock,
)
from tgcview.formats.threads.locks import ParsedLock, cycles, wanted_locks
from tgcview.formats.threads.parsed import MAX_TEXT, ParsedThread

MAX_THREADS = 1000
MAX_LOCKS = 200
MAX_FRAMES = 10_000
"""Different frames. A stack that needs more is cut."""
_MAX_DEADLOCKED = 150
_FIRST_WAITERS = 2
_LARGEST_STACKS = 50
_MAX_HOLDS = 8

FindOwner = Callable[[str, Mapping[int, object]], int | None]
"""Given a lock's address and the threads by `vm_id`, the `vm_id` of its owner."""
_Stack = tuple[ThreadState, tuple[str, ...]]


def dump_event(
    parsed: Sequence[ParsedThread],
    time_s: float | None,
    *,
    complete: bool,
    lists_synchronizers: bool,
    find_owner: FindOwner | None = None,
) -> ThreadDump:
    locks = wanted_locks(parsed)
    deadlocks = _within_limit(cycles(locks))
    deadlocked = dict.fromkeys(chain.from_iterable(deadlocks))
    locks = sorted(locks, key=lambda lock: lock.owner not in deadlocked)[:MAX_LOCKS]
    if find_owner:
        _find_owners(locks, parsed, find_owner)
    kept = set(islice(dict.fromkeys(chain(deadlocked, _by_interest(parsed, locks))), MAX_THREADS))
    places = {thread: place for place, thread in enumerate(each for each in parsed if each in kept)}
    wanted = {waiter: place for place, lock in enumerate(locks) for waiter in lock.waiters}
    counts = Counter(_stack(thread) for thread in parsed if thread.frames)
    largest = (stack for stack, _ in counts.most_common(_LARGEST_STACKS))
    # In this order, because the last stacks are the ones that are cut.
    owners_first = sorted(places, key=lambda thread: thread not in wanted and not thread.holds)
    shown = dict.fromkeys(chain((_stack(thread) for thread in owners_first if thread.frames), largest))
    frames = _places(islice(dict.fromkeys(frame for _, stack in shown for frame in stack), MAX_FRAMES))
    stacks = {stack: place for place, stack in enumerate(shown)}
    return ThreadDump(
        time_s,
        len(parsed),
        tuple(_thread(thread, stacks.get(_stack(thread)), wanted.get(thread)) for thread in places),
        tuple(SharedStack(stack[0], tuple(_known(stack[1], frames)), counts[stack]) for stack in stacks),
        tuple(frames),
        tuple(_lock(lock, places) for lock in locks),
        tuple(tuple(places[thread] for thread in cycle) for cycle in deadlocks),
        tuple(Counter(thread.state for thread in parsed).most_common()),
        _families(parsed),
        lists_synchronizers,
        complete,
    )


def _within_limit(deadlocks: list[list[ParsedThread]]) -> list[list[ParsedThread]]:
    kept, room = [], _MAX_DEADLOCKED
    for cycle in deadlocks:
        if len(cycle) <= room:
            kept.append(cycle)
            room -= len(cycle)
    return kept


def _find_owners(locks: list[ParsedLock], parsed: Sequence[ParsedThread], find_owner: FindOwner) -> None:
    by_id = {thread.vm_id: thread for thread in parsed if thread.vm_id is not None}
    for lock in locks:
        if not lock.monitor and not lock.owner and (found := find_owner(lock.id.address, by_id)) is not None:
            # A waiter has taken the lock since the dump, so its stack is not an owner's.
            lock.owner = None if by_id[found] in lock.waiters else by_id[found]


def _by_interest(parsed: Sequence[ParsedThread], locks: list[ParsedLock]) -> Iterator[ParsedThread]:
    for lock in locks:
        yield from filter(None, (lock.owner, *lock.waiters[:_FIRST_WAITERS]))
    busiest = sorted(parsed, key=lambda thread: -(thread.cpu_s or 0))
    yield from islice((thread for thread in busiest if _runs_java(thread)), MAX_THREADS // 5)
    yield from busiest[: MAX_THREADS // 5]
    # Some of each stack, so that a crowd of alike threads leaves room for the others.
    seen: Counter[_Stack] = Counter()
    ranks = {}
    for thread in busiest:
        seen[stack := _stack(thread)] += 1
        ranks[thread] = seen[stack] if thread.frames else 0
    yield from sorted(busiest, key=ranks.__getitem__)


def _runs_java(thread: ParsedThread) -> bool:
    return thread.state == "running" and bool(thread.frames) and not is_native(thread.frames[0])


def _stack(thread: ParsedThread) -> _Stack:
    return thread.state, tuple(thread.frames)


def _places(frames: Iterator[str]) -> dict[str, int]:
    return {frame: place for place, frame in enumerate(frames)}


def _known(stack: tuple[str, ...], frames: dict[str, int]) -> Iterator[int]:
    for frame in stack:
        if frame not in frames:
            return
        yield frames[frame]


def _kind(thread: ParsedThread) -> ThreadKind:
    named = kind_of(thread.name)
    if thread.frames:
        # Collectors and compilers run no Java, whatever a thread is called.
        return "vm" if named == "vm" else "application"
    return (thread.kind or named) if named == "application" else named


def _thread(thread: ParsedThread, stack: int | None, waits_for: int | None) -> DumpedThread:
    return DumpedThread(
        thread.name[:MAX_TEXT],
        thread.state,
        _kind(thread),
        thread.native_id,
        thread.java_id,
        thread.cpu_s,
        thread.age_s,
        stack,
        waits_for,
        thread.timed or any(".parkNanos(" in frame for frame in thread.frames[:3]),
        tuple("@".join(filter(None, lock)) for lock in thread.holds[:_MAX_HOLDS]),
    )


def _lock(lock: ParsedLock, places: dict[ParsedThread, int]) -> WantedLock:
    owner = places[lock.owner] if lock.owner else None
    return WantedLock(*lock.id, lock.monitor, len(lock.waiters), owner, lock.waiters[0].ended_owner)


def _families(parsed: Sequence[ParsedThread]) -> tuple[ThreadFamily, ...]:
    members: defaultdict[str, list[ParsedThread]] = defaultdict(list)
    for thread in parsed:
        if _kind(thread) == "application":
            members[family_of(thread.name[:MAX_TEXT])].append(thread)
    families = []
    for name, threads in sorted(members.items(), key=lambda item: -len(item[1]))[:MAX_FAMILIES]:
        idle = [thread for thread in threads if waits_for_a_task(thread.frames)]
        # The workers of one executor wait on one queue. Failing that, they differ only in their last number.
        pools = {thread.parked_on or thread.name.rstrip("0123456789") for thread in idle}
        families.append(ThreadFamily(name, len(threads), threads[-1].name[:MAX_TEXT], len(idle), len(pools)))
    return tuple(families)
