"""explicit-gc: System.gc() costs a real share of the pauses."""

from tgcview import units
from tgcview.analysis.rules.case import Case, Result


def check(case: Case) -> Result | None:
    calls = case.evidence.explicit
    share = case.share(calls.total_ms)
    costly = share >= 0.25 and (calls.count >= 6 or (calls.count >= 3 and calls.most_ms >= 200))
    if not costly and (share < 0.1 or (calls.count < 3 and calls.most_ms < 200)):
        return None
    by_tools = case.evidence.by_tools_ms > calls.total_ms / 2
    return Result(
        "warning" if costly and case.felt(calls) else "info",
        f"{'A tool that asks for collections' if by_tools else 'System.gc()'} causes"
        f" {units.percent(100 * share)} of all pause time",
        f"{units.plural(calls.count, 'explicit collection')} took {units.millis(calls.total_ms)},"
        f" and the longest pause {units.millis(calls.most_ms)}.",
        "Find the script that runs jcmd GC.run, or the agent that forces collections. -XX:+DisableExplicitGC"
        " stops neither."
        if by_tools
        else _advice(case),
        calls.span,
    )


def _advice(case: Case) -> str:
    find = case.say(
        "-Xdump:stack:events=fullgc prints the stack that asked for each global collection",
        "from Java 17, a flight recording's jdk.SystemGC events have its stack",
    )
    concurrent = "-XX:+ExplicitGCInvokesConcurrent"
    flags = case.say(
        "-Xdisableexplicitgc ignores the calls",
        "-XX:+DisableExplicitGC ignores the calls"
        + f", and {concurrent} makes them concurrent" * (case.policy == "g1" and not case.given(concurrent)),
    )
    return (
        f"{flags}. Better, remove the caller: {find}. RMI calls it every hour"
        " (-Dsun.rmi.dgc.server.gcInterval), and direct buffers rely on it when they run short."
    )
