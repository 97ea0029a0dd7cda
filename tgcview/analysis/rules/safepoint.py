"""slow-safepoint: threads that are slow to stop, while the others already wait."""

from tgcview import units
from tgcview.analysis.evidence import SLOW_MS
from tgcview.analysis.rules.base import Result, RuleInput


def check(data: RuleInput) -> Result | None:
    slow = sorted(data.evidence.slow_stops.items(), key=lambda item: -item[1].total_ms)
    if not slow:
        return _chronic(data)
    count, most_ms = sum(each.count for _, each in slow), max(each.most_ms for _, each in slow)
    name, worst = slow[0]
    how_often = "" if count == 1 else " in each" if worst.count == count else f" in {worst.count:,} of them"
    who = f" Thread “{name}” was the last to stop{how_often}." if name else ""
    return Result(
        "warning" if most_ms >= 200 or count >= 3 else "info",
        f"Threads took up to {units.millis(most_ms)} to stop"
        + (f"; the slowest was “{name}”" if name else ""),
        f"{units.plural(count, 'pause')} began with a wait of {SLOW_MS} ms or more,"
        f" {units.millis(sum(each.total_ms for _, each in slow))} in all, on top of the pauses themselves.{who}",
        _advice(data),
        (min(each.first for _, each in slow), max(each.last for _, each in slow)),
    )


def _chronic(data: RuleInput) -> Result | None:
    summary = data.summary
    stop_ms, elapsed_ms = summary.time_to_stop_total_ms or 0, summary.elapsed_ms or 0
    if (summary.pause_count or 0) < 10 or stop_ms < max(
        500, 0.01 * elapsed_ms, (summary.pause_total_ms or 0) / 2
    ):
        return None
    last = data.totals.safepoints.ms_by_last_thread.by_total()
    return Result(
        "warning" if stop_ms >= 0.05 * elapsed_ms else "info",
        f"Waiting for threads to stop takes {units.share(stop_ms, elapsed_ms)} of the time",
        f"The waits took {units.millis(stop_ms)}, and the pauses {units.millis(summary.pause_total_ms)}."
        + (
            f" Thread “{last[0][0]}” was the last to stop for {units.millis(last[0][2])} of it."
            if last
            else ""
        ),
        _advice(data),
        data.run.extent(),
    )


def _advice(data: RuleInput) -> str:
    # The other collectors poll in counted loops by default.
    loops = " a long counted loop (-XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000)," * (
        data.policy in ("serial", "parallel", "cms")
    )
    look = data.for_vm(
        "Look at that thread's stack in a javacore (jcmd PID Dump.java) for a long JNI critical section or a huge"
        " array copy. -Xdump:java:events=slow takes one as it happens.",
        f"-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=50 names the thread. Look for{loops} a huge array copy"
        " or a memory-mapped file.",
    )
    if data.warned("gc-starved"):
        return f"The GC threads were short of CPU too, and a thread must run to stop: see that finding first. {look}"
    return f"{look} If it is another thread each time, the host is short of CPU."
