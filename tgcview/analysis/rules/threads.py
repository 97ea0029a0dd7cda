"""deadlock, lock-contention, busy-thread and thread-growth: each names its culprit."""

from tgcview import units
from tgcview.analysis.culprit import Culprit, CulpritKind
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.threads.locks import lock_name
from tgcview.events.frames import short_method

_MOST_NAMED = 4
_STARVED_SHARE = 0.1
"""A thread that always wants a core and gets less than this is on an overloaded machine."""


def deadlock(data: RuleInput) -> Result | None:
    if not (found := _of_kind(data, "deadlock")) or not (summary := data.run.thread_summary()):
        return None
    names = [f"“{each.name}”" for each in summary.deadlocks[0]]
    listed = " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
    return _result(
        "critical",
        f"Deadlock between {listed if len(names) <= _MOST_NAMED else f'{names[0]} and {len(names) - 1} other threads'}",
        "These threads will never run again, so only a restart ends it. In the code, take these locks in one order"
        " everywhere, or use tryLock with a time limit.",
        found,
    )


def contention(data: RuleInput) -> Result | None:
    if not (found := _of_kind(data, "lock")):
        return None
    worst = found[0]
    holder = f"Thread “{worst.thread}” {'probably ' * worst.inferred}holds a lock that others wait for"
    return _result(
        "warning",
        f"{holder if worst.thread else f'Threads wait for {lock_name(worst.name)}'}{_where(worst)}",
        "Move what is slow in this stack out of the locked section, or give each key or thread a lock of its own.",
        found,
    )


def busy_thread(data: RuleInput) -> Result | None:
    if not (found := _of_kind(data, "cpu") or _busy_by_samples(data)):
        return None
    worst = found[0]
    share = units.percent(100 * (worst.share or 0))
    does = f"burns {share}" if (worst.share or 0) >= _STARVED_SHARE else f"never rests, and gets {share}"
    return _result(
        # Without a stack, an endless loop cannot be told from a thread that has much to do.
        "warning" if worst.stack else "info",
        f"Thread “{worst.name}” {does} of a core{_where(worst)}",
        "Look in this stack for a loop that never ends or never waits, or for work that is repeated needlessly."
        if worst.stack
        else "A thread dump would show where it runs. tgcview diagnose takes them, if the JVM answers.",
        found,
    )


def growth(data: RuleInput) -> Result | None:
    if not (found := _of_kind(data, "threads")):
        return None
    return _result(
        "warning",
        f"Threads named “{found[0].name}” keep being added",
        "Each takes a stack outside the heap, until no more can be started. Find where they are made, then reuse one"
        " executor with a bound, or shut each one down.",
        found,
    )


def _of_kind(data: RuleInput, kind: CulpritKind) -> tuple[Culprit, ...]:
    summary = data.run.thread_summary()
    return tuple(each for each in summary.culprits if each.kind == kind) if summary else ()


def _busy_by_samples(data: RuleInput) -> tuple[Culprit, ...]:
    """Only where nothing measured the threads' CPU, as in a flight recording."""
    summary, tracker = data.run.thread_summary(), data.run.profiles.get("cpu")
    if (summary and summary.busiest) or not (tracker and (cpu := tracker.profile())):
        return ()
    from tgcview.analysis.profile.cpu import busy_threads, by_samples_alone

    allocation = data.run.profiles.get("allocation")
    return tuple(busy_threads(by_samples_alone(cpu), cpu, allocation.profile() if allocation else None))


def _where(culprit: Culprit) -> str:
    return f", in {short_method(culprit.site)}" if culprit.stack else ""


def _result(severity: Severity, title: str, advice: str, culprits: tuple[Culprit, ...]) -> Result:
    return Result(severity, title, culprits[0].evidence, Advice(advice), None, culprits)
