"""code-cache-full: the compiler is off, or the code cache brings on collections."""

from tgcview import units
from tgcview.analysis.rules import remedies
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.analysis.stop_causes import Cause


def check(data: RuleInput) -> Result | None:
    forced = data.stopped_for(Cause.CODE_CACHE)
    cost = f"It caused {units.plural(forced.count, 'pause')}, which took {data.cost(forced.total_ms)}."
    for at, warning in data.run.readings.incidents:
        if warning.kind == "code-cache-full":
            size = f" of {units.size(warning.limit_bytes)}" if warning.limit_bytes else ""
            return Result(
                "warning",
                f"The code cache{size} is full, and the JVM has turned its compiler off",
                "Methods that are not compiled by then are interpreted, many times more slowly."
                + f" {cost}" * bool(forced),
                remedies.code_cache(data),
                None if at is None else (at, at),
            )
    share = data.share(forced.total_ms)
    # From Java 20, a few such collections are part of any warm-up.
    if forced.count < 6 or share < 0.25 or not data.matters(forced):
        return None
    return Result(
        "warning" if forced.total_ms >= 0.02 * 1000 * data.run.covered_s() else "info",
        f"The code cache causes {units.percent(100 * share)} of all pause time",
        f"The JVM collects the heap to unload compiled code as the cache fills. {cost}",
        remedies.code_cache(data),
        forced.span,
    )
