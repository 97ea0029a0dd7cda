"""explicit-gc: System.gc() costs a real share of the pauses."""

from tgcview import units
from tgcview.analysis.rules.base import Result, RuleInput


def check(data: RuleInput) -> Result | None:
    calls = data.evidence.explicit
    share = data.share(calls.total_ms)
    costly = share >= 0.25 and (calls.count >= 6 or (calls.count >= 3 and calls.most_ms >= 200))
    if not costly and (share < 0.1 or (calls.count < 3 and calls.most_ms < 200)):
        return None
    by_tools = data.evidence.by_tools_ms > calls.total_ms / 2
    return Result(
        "warning" if costly and data.matters(calls) else "info",
        f"{'A tool that asks for collections' if by_tools else 'System.gc()'} causes"
        f" {units.percent(100 * share)} of all pause time",
        f"{units.plural(calls.count, 'explicit collection')} took {units.millis(calls.total_ms)},"
        f" and the longest pause {units.millis(calls.most_ms)}.",
        "Find the script that runs jcmd GC.run, or the agent that forces collections. -XX:+DisableExplicitGC"
        " stops neither."
        if by_tools
        else _advice(data),
        calls.span,
    )


def _advice(data: RuleInput) -> str:
    find = data.for_vm(
        "-Xdump:stack:events=fullgc prints the stack that asked for each global collection",
        "from Java 17, a flight recording's jdk.SystemGC events have its stack",
    )
    concurrent = "-XX:+ExplicitGCInvokesConcurrent"
    flags = data.for_vm(
        "-Xdisableexplicitgc ignores the calls",
        "-XX:+DisableExplicitGC ignores the calls"
        + f", and {concurrent} makes them concurrent" * (data.policy == "g1" and not data.given(concurrent)),
    )
    return (
        f"{flags}. Better, remove the caller: {find}. RMI calls it every hour"
        " (-Dsun.rmi.dgc.server.gcInterval), and direct buffers rely on it when they run short."
    )
