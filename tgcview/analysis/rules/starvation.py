"""gc-starved: GC threads that do not get to run."""

from tgcview import units
from tgcview.analysis.advice.intents import FewerGcThreads
from tgcview.analysis.rules import remedies
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.stop_causes import Cause


def check(data: RuleInput) -> Result | None:
    signs = [sign for sign in (_waiting(data), _throttled(data), _too_many(data), _stalled(data)) if sign]
    if not signs:
        return None
    first = next((sign for sign in signs if sign.severity == "warning"), signs[0])
    return first._replace(evidence=" ".join(sign.evidence for sign in signs))


def _waiting(data: RuleInput) -> Result | None:
    starved = data.stopped_for(Cause.STARVED)
    share = data.share(starved.total_ms)
    if starved.most_ms < 500 and (starved.count < 3 or share < 0.1):
        return None
    return Result(
        "warning" if share >= 0.25 or starved.most_ms >= 1000 else "info",
        f"GC threads were kept from running in {units.plural(starved.count, 'pause')}"
        + ", probably by writing the log" * remedies.blocked_by_log(data),
        "Those pauses got less CPU time than one busy thread would."
        f" No GC thread ran for {data.cost(starved.total_ms)}.",
        remedies.starved(data),
        starved.span,
    )


def _throttled(data: RuleInput) -> Result | None:
    percent, start, end = data.evidence.throttled or (0, 0, 0)
    if percent < 20:
        return None
    return Result(
        "warning",
        f"The container was throttled in {units.percent(percent)} of its CPU periods",
        f"From {data.time(start)} to {data.time(end)} the container used up its CPU quota in"
        f" {units.percent(percent)} of the periods. A pause that meets the quota lasts until the next period.",
        Advice(
            "Raise the container's CPU limit.",
            (FewerGcThreads(data.setup.cpus),) if data.setup.cpus else (),
            "Or keep GC threads within it: {}.",
        ),
        (start, end),
    )


def _too_many(data: RuleInput) -> Result | None:
    threads, cpus = data.gc_threads, data.setup.cpus
    if not threads or not cpus or threads <= cpus or data.vm.family == "simulated":
        return None
    return Result(
        "warning" if threads >= 2 * cpus else "info",
        f"{threads} GC threads share {units.plural(cpus, 'CPU')}",
        f"The VM has {threads} GC threads and may use {units.plural(cpus, 'CPU')}, so they wait for each other.",
        Advice("Give the JVM more CPUs.", (FewerGcThreads(cpus),), "Or use fewer threads: {}."),
        data.run.extent(),
    )


def _stalled(data: RuleInput) -> Result | None:
    cpu, pauses, threads = data.totals.cpu, data.totals.pauses, data.vm.gc_threads or 1
    stall_ms, thread_ms = cpu.stall_ms or 0, threads * cpu.timed_ms
    if threads < 2 or cpu.timed_ms < max(1000, 20 * pauses.count) or stall_ms < 0.6 * thread_ms:
        return None
    if data.share(data.stopped_for(Cause.REFERENCES).total_ms) >= 0.5:
        return None  # One thread goes through a list of references while the others wait.
    return Result(
        "info",
        f"GC threads stall for {units.share(min(stall_ms, thread_ms), thread_ms)} of their time",
        f"The {threads} GC threads waited {units.millis(stall_ms)} for work or for each other, in"
        f" {units.millis(cpu.timed_ms)} of collection.",
        Advice(
            "Either they lack CPUs, or the live data is a long chain that one thread must follow alone.",
            (FewerGcThreads(max(1, threads // 2)),),
            "Fewer threads may do as well, with less CPU time: {}.",
        ),
        data.run.extent(),
    )
