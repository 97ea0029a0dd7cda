"""native-memory-gc: OpenJ9 collects because a native allocation failed."""

from tgcview import units
from tgcview.analysis.rules import remedies
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.analysis.stop_causes import Cause


def check(data: RuleInput) -> Result | None:
    if not (forced := data.stopped_for(Cause.NATIVE_MEMORY)):
        return None
    return Result(
        "warning",
        f"Native memory ran out, which forced {units.plural(forced.count, 'global collection')}",
        f"From {data.time(forced.first)}, they took {data.cost(forced.total_ms)}. Each is the VM's last try before"
        " an OutOfMemoryError.",
        remedies.native_memory(data),
        forced.span,
    )
