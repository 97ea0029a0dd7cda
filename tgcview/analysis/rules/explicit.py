"""explicit-gc: System.gc() costs a real share of the pauses."""

from tgcview import units
from tgcview.analysis.rules.case import Case, Result


def check(case: Case) -> Result | None:
    calls = case.evidence.explicit
    share = case.share(calls.total_ms)
    costly = share >= 0.25 and (calls.count >= 6 or (calls.count >= 3 and calls.most_ms >= 200))
    if not costly and (share < 0.1 or (calls.count < 3 and calls.most_ms < 200)):
        return None
    find = case.say(
        "-Xtrace:print=mt,methods={java/lang/Runtime.gc},trigger=method{java/lang/Runtime.gc,jstacktrace} prints it",
        "a flight recording's jdk.SystemGC events have its stack",
    )
    flags = case.say(
        "-Xdisableexplicitgc ignores the calls",
        "-XX:+DisableExplicitGC ignores the calls"
        + (", and -XX:+ExplicitGCInvokesConcurrent makes them concurrent" if case.policy == "g1" else ""),
    )
    return Result(
        "warning" if costly and case.felt(calls) else "info",
        f"System.gc() causes {units.percent(100 * share)} of all pause time",
        f"{units.plural(calls.count, 'explicit collection')} took {units.millis(calls.total_ms)},"
        f" and the longest {units.millis(calls.most_ms)}.",
        f"{flags}. Better, remove the caller: {find}. RMI calls it every hour"
        " (-Dsun.rmi.dgc.server.gcInterval), and direct buffers rely on it when they run short.",
        calls.span,
    )
