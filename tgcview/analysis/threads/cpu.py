"""The busiest threads, and those that burn CPU."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.threads.dumps import IndexedDump, cpu_between
from tgcview.analysis.threads.summary import BusyThread
from tgcview.events.frames import blamed_frame
from tgcview.events.threads import DumpedThread, ThreadCpuSample, ThreadKind, ThreadLoad

WINDOW_S = 60
RECENT_S = 10
"""A thread that began to spin during the window is judged on this much of its end."""
MIN_S = 3
BURNS_PERCENT = 60
"""Of a core. Periodic work that takes less is moderate."""
SATURATED_PERCENT = 90
"""Running or waiting for a core. On a busy machine, a spinning thread gets only a part of one."""
SATURATED_MIN_CPU_PERCENT = 10
"""A thread that wakes very often also waits for a core most of the time, but uses almost none."""
NEVER_SLEEPS_PERCENT = 95
"""Running or waiting for a core. On an overloaded machine, a loop that yields or polls gets almost no CPU."""
IN_EVERY_DUMP_PERCENT = 65
"""Running or waiting for a core, for a thread that every dump found running. Pauses may take the rest."""
SHORT_RUN_MS = 3
"""CPU between two sleeps. On an overloaded machine, a thread that naps waits for a core as much as one that spins."""
DUMPS_ONLY_PERCENT = 25
"""Dumps do not give the time spent waiting for a core."""
_MAX_BUSIEST = 30
MAX_CULPRITS = 5
RUNS_IN = " It runs in "
"""Begins the last sentence of the evidence."""
_LAUNCHERS = ("java", "main")
"""A thread that does not name itself has its parent's name, and old VMs name none, the collector's included."""


@dataclass
class _Usage:
    name: str
    kind: ThreadKind
    native_id: int | None
    seconds: float
    seen: list[tuple[IndexedDump, DumpedThread]]
    """In the dumps of those seconds, or else in the latest."""
    cpu_percent: float = 0
    queued_percent: float | None = None
    runnable_share: float = 0
    now_percent: float | None = None
    naps: bool = False

    def busy_thread(self) -> BusyThread:
        latest = self.seen[-1] if self.seen else None
        return BusyThread(
            self.name,
            self.kind,
            self.native_id,
            round(self.cpu_percent, 1),
            self.now_percent,
            None if self.queued_percent is None else round(self.queued_percent, 1),
            latest[1].state if latest else None,
            latest[0].stack(latest[1]) if latest else (),
        )


def examine_cpu(
    samples: Sequence[ThreadCpuSample], dumps: Sequence[IndexedDump]
) -> tuple[tuple[BusyThread, ...], list[Culprit]]:
    if whole := _last(samples, WINDOW_S):
        usages, recent = _sampled(whole, dumps), _sampled(_last(samples, RECENT_S), dumps)
        unnamed = any(each.name in _LAUNCHERS and each.count > 4 for each in whole[-1].families)
        burning = [
            each
            for each in (*recent, *usages)
            if _burns(each) and (each.seen or not unnamed or each.name not in _LAUNCHERS)
        ]
    else:
        usages = _worst_first(_dumped(dumps))
        burning = [each for each in usages if _burns_by_dumps(each)]
    once = {(each.native_id, each.name): each for each in burning if each.kind == "application"}
    culprits = [_culprit(each) for each in _worst_first(once.values())[:MAX_CULPRITS]]
    return tuple(each.busy_thread() for each in usages[:_MAX_BUSIEST]), culprits


def _worst_first(usages: Iterable[_Usage]) -> list[_Usage]:
    return sorted(usages, key=lambda each: -each.cpu_percent)


def _last(samples: Sequence[ThreadCpuSample], seconds: float) -> list[ThreadCpuSample]:
    taken = []
    for sample in reversed(samples):
        if sample.interval_s and seconds > 0:
            taken.append(sample)
            seconds -= sample.interval_s
    return taken[::-1]


def _sampled(samples: list[ThreadCpuSample], dumps: Sequence[IndexedDump]) -> list[_Usage]:
    seconds = sum(sample.interval_s or 0 for sample in samples)
    since_s = samples[-1].time_s - seconds - 1
    within = [each for each in dumps if (each.dump.time_s or 0) >= since_s] or dumps[-1:]
    loads: dict[int, list[tuple[float, ThreadLoad]]] = {}
    for sample in samples:
        for load in sample.busiest:
            loads.setdefault(load.native_id, []).append(((sample.interval_s or 0) / seconds, load))
    now = {load.native_id: load.cpu_percent for load in samples[-1].busiest}
    usages = []
    for native_id, parts in loads.items():
        seen = [(each, each.by_native_id[native_id]) for each in within if native_id in each.by_native_id]
        named = seen[-1][1] if seen else parts[-1][1]
        queued = [part * load.queued_percent for part, load in parts if load.queued_percent is not None]
        cpu = sum(part * load.cpu_percent for part, load in parts)
        runnable = sum(part for part, load in parts if load.runnable)
        queued_percent, now_percent = sum(queued) if queued else None, now.get(native_id, 0.0)
        usages.append(
            _Usage(
                named.name,
                named.kind,
                native_id,
                seconds,
                seen,
                cpu,
                queued_percent,
                runnable,
                now_percent,
                _naps(parts),
            )
        )
    return _worst_first(usages)


def _naps(parts: Iterable[tuple[float, ThreadLoad]]) -> bool:
    counted = [(part, load) for part, load in parts if load.sleeps_per_s is not None]
    ran_ms = sum(part * 10 * load.cpu_percent for part, load in counted)
    return ran_ms < SHORT_RUN_MS * sum(part * (load.sleeps_per_s or 0) for part, load in counted)


def _dumped(dumps: Sequence[IndexedDump]) -> Iterator[_Usage]:
    """Between the first and the last dump that have the thread. With one dump, over the thread's life."""
    for key in dict.fromkeys(key for each in dumps[-2:] for key in each.by_key):
        seen = [(each, each.by_key[key]) for each in dumps if key in each.by_key]
        (first_dump, first), (last_dump, last) = seen[0], seen[-1]
        if len(seen) > 1:
            used_s, seconds = cpu_between(first, last), last_dump.seconds_since(first_dump)
        else:
            used_s, seconds = last.cpu_s, last.age_s
        # The thread that ends main takes over its native thread, and the CPU time with it.
        if used_s and seconds and seconds > 0 and (len(seen) > 1 or last.name != "DestroyJavaVM"):
            yield _Usage(
                last.name, last.kind, last.native_id, seconds, seen, min(100, 100 * used_s / seconds)
            )


def _burns(usage: _Usage) -> bool:
    # Start-up is busy too, so over a short time the thread must still be at it.
    if usage.seconds < MIN_S or (
        (usage.now_percent or 0) < usage.cpu_percent / 4 and usage.seconds < 2 * RECENT_S
    ):
        return False
    demand = usage.cpu_percent + (usage.queued_percent or 0)
    running = [thread.state == "running" for _, thread in usage.seen]
    if usage.cpu_percent >= BURNS_PERCENT:
        return True
    if demand >= SATURATED_PERCENT and usage.cpu_percent >= SATURATED_MIN_CPU_PERCENT:
        return 2 * sum(running) >= len(running)
    if usage.naps and usage.cpu_percent < SATURATED_MIN_CPU_PERCENT:
        return False
    if demand >= NEVER_SLEEPS_PERCENT and usage.runnable_share >= 0.9 and len(running) > 1 and all(running):
        return True
    # A container's CPU limit holds a thread back without counting as time in the queue.
    wants_a_core = demand >= IN_EVERY_DUMP_PERCENT or usage.runnable_share >= 0.9
    return wants_a_core and usage.cpu_percent >= 1 and _always_runs(usage, least=2)


def _burns_by_dumps(usage: _Usage) -> bool:
    if len(usage.seen) == 1:
        return (
            usage.seconds >= RECENT_S and usage.cpu_percent >= BURNS_PERCENT and _always_runs(usage, least=1)
        )
    needed = DUMPS_ONLY_PERCENT if _always_runs(usage, least=3) else BURNS_PERCENT
    return usage.seconds >= 1 and usage.cpu_percent >= needed and usage.seen[-1][1].state == "running"


def _always_runs(usage: _Usage, least: int) -> bool:
    running = all(thread.state == "running" for _, thread in usage.seen)
    computes = usage.cpu_percent >= DUMPS_ONLY_PERCENT or any(
        dump.runs_java(each) for dump, each in usage.seen
    )
    return len(usage.seen) >= least and running and computes


def _culprit(usage: _Usage) -> Culprit:
    stacks = [dump.stack(thread) for dump, thread in usage.seen if thread.state == "running"]
    sites = [blamed_frame(stack) for stack in stacks]
    stack = max(reversed(stacks), key=lambda each: sites.count(blamed_frame(each)), default=())
    evidence = f"It used {units.percent(usage.cpu_percent)} of a core over {units.span(usage.seconds)}"
    if usage.queued_percent and usage.queued_percent >= 10:
        evidence += f", and waited for one for another {units.percent(usage.queued_percent)}"
    evidence += f".{RUNS_IN}{blamed_frame(stack)}." if stack else "."
    share = round(usage.cpu_percent / 100, 4)
    return Culprit("cpu", usage.name, share, thread=usage.name, stack=stack, evidence=evidence)
