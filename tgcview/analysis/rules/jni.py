"""jni-critical: native code that holds arrays gets in the collector's way."""

from tgcview import units
from tgcview.analysis.rules import remedies
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.analysis.stop_causes import Cause


def check(data: RuleInput) -> Result | None:
    failures, pauses = data.evidence.gclocker_failures, data.stopped_for(Cause.JNI)
    if failures:
        return Result(
            "warning",
            f"{units.plural(failures.count, 'allocation')} gave up waiting for the GCLocker",
            f"From {data.time(failures.first)}, threads in JNI critical regions held off the collection that an"
            " allocation needed. That usually ends in an OutOfMemoryError, though the heap has room.",
            remedies.jni(data),
            failures.span,
        )
    if pauses.count < 3 or data.share(pauses.total_ms) < 0.25 or not data.matters(pauses):
        return None
    return Result(
        "info",
        f"JNI critical regions delayed or pinned {units.plural(pauses.count, 'collection')}",
        f"Those took {data.cost(pauses.total_ms)}. The heap was not short of room.",
        remedies.jni(data),
        pauses.span,
    )
