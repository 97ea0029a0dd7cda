"""explicit-gc: System.gc() or a tool costs a real share of the pauses."""

from tgcview import units
from tgcview.analysis.rules import remedies
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.analysis.stop_causes import Cause


def check(data: RuleInput) -> Result | None:
    calls = data.evidence.explicit
    share = data.share(calls.total_ms)
    costly = share >= 0.25 and (calls.count >= 6 or (calls.count >= 3 and calls.most_ms >= 200))
    if not costly and (share < 0.1 or (calls.count < 3 and calls.most_ms < 200)):
        return None
    by_tools = data.stopped_for(Cause.TOOL).total_ms > calls.total_ms / 2
    who = "A tool that asks for collections" if by_tools else "System.gc()"
    attributed_ms = sum(data.stopped_for(cause).total_ms for cause in (Cause.SYSTEM_GC, Cause.TOOL))
    return Result(
        "warning" if costly and data.matters(calls) else "info",
        # Where part of these pauses has another cause, such as starved threads, a share would contradict the pane.
        f"{who} causes {units.percent(100 * share)} of all pause time"
        if attributed_ms >= 0.98 * calls.total_ms
        else f"{who} brought on {units.plural(calls.count, 'collection')}, which took {units.millis(calls.total_ms)}",
        f"{units.plural(calls.count, 'explicit collection')} took {units.millis(calls.total_ms)},"
        f" and the longest pause {units.millis(calls.most_ms)}.",
        (remedies.tool if by_tools else remedies.system_gc)(data),
        calls.span,
    )
