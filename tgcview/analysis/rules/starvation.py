"""gc-starved: GC threads that do not get to run."""

import math

from tgcview import units
from tgcview.analysis.rules.case import Case, Result


def check(case: Case) -> Result | None:
    signs = [sign for sign in (_waiting(case), _throttled(case), _crowded(case), _stalled(case)) if sign]
    if not signs:
        return None
    first = next((sign for sign in signs if sign.severity == "warning"), signs[0])
    return first._replace(evidence=" ".join(sign.evidence for sign in signs))


def _cpus(case: Case) -> int | None:
    known = [math.ceil(count) for count in (case.vm.cpus, case.vm.container_cpus) if count]
    return min(known, default=None)


def _threads_flag(case: Case) -> str:
    return case.say("-Xgcthreads", "-XX:ParallelGCThreads=") + str(_cpus(case) or "N")


def _waiting(case: Case) -> Result | None:
    starved = case.evidence.starved
    share = case.share(starved.total_ms)
    if starved.most_ms < 500 and (starved.count < 3 or share < 0.1):
        return None
    return Result(
        "warning" if share >= 0.25 or starved.most_ms >= 1000 else "info",
        f"GC threads were kept from running in {units.plural(starved.count, 'pause')}",
        f"{units.plural(starved.count, 'pause')} took {units.millis(starved.total_ms)} but got only"
        f" {units.millis(case.evidence.starved_cpu_ms)} of CPU time, less than one busy thread would.",
        "Look outside the JVM: a CPU limit on the container, other busy processes, swapping or a stalled disk.",
        starved.span,
    )


def _throttled(case: Case) -> Result | None:
    percent, start, end = case.evidence.throttled or (0, 0, 0)
    if percent < 20:
        return None
    return Result(
        "warning",
        f"The container was throttled in {units.percent(percent)} of its CPU periods",
        f"From {case.time(start)} to {case.time(end)} the container used up its CPU quota in"
        f" {units.percent(percent)} of the periods. A pause that meets the quota lasts until the next period.",
        f"Raise the container's CPU limit, or keep GC threads within it: {_threads_flag(case)}.",
        (start, end),
    )


def _crowded(case: Case) -> Result | None:
    threads, cpus = case.vm.gc_threads, _cpus(case)
    if not threads or not cpus or threads <= cpus or case.vm.family == "simulated":
        return None
    return Result(
        "warning" if threads >= 2 * cpus else "info",
        f"{threads} GC threads share {units.plural(cpus, 'CPU')}",
        f"The VM has {threads} GC threads and may use {units.plural(cpus, 'CPU')}, so they wait for each other.",
        f"Set {_threads_flag(case)}, or give the JVM more CPUs.",
        case.run.extent(),
    )


def _stalled(case: Case) -> Result | None:
    tally, threads = case.run.tally, case.vm.gc_threads or 1
    stall_ms, thread_ms = tally.stall_ms or 0, threads * tally.timed_ms
    if threads < 2 or tally.timed_ms < max(1000, 20 * tally.pause_count) or stall_ms < 0.6 * thread_ms:
        return None
    return Result(
        "info",
        f"GC threads stall for {units.share(min(stall_ms, thread_ms), thread_ms)} of their time",
        f"The {threads} GC threads waited {units.millis(stall_ms)} for work or for each other, in"
        f" {units.millis(tally.timed_ms)} of collection.",
        "Either they lack CPUs, or the live data is a long chain that one thread must follow alone."
        f" Fewer threads (-Xgcthreads{max(1, threads // 2)}) may do as well.",
        case.run.extent(),
    )
