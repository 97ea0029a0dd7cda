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
    return Result(
        "warning" if costly and data.matters(calls) else "info",
        f"{'A tool that asks for collections' if by_tools else 'System.gc()'} causes"
        f" {units.percent(100 * share)} of all pause time",
        f"{units.plural(calls.count, 'explicit collection')} took {units.millis(calls.total_ms)},"
        f" and the longest pause {units.millis(calls.most_ms)}.",
        (remedies.tool if by_tools else remedies.system_gc)(data),
        calls.span,
    )
