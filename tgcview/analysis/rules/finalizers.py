"""finalizer-backlog: dead objects wait for finalize(), and hold their memory meanwhile."""

from tgcview.analysis.rules.base import Advice, Result, RuleInput
from tgcview.analysis.trend import rising
from tgcview.events.vm import ClassHistogram

_RISEN, _MANY = 10_000, 100_000
_LASTING = 4
"""Any collection fills the queue for a moment. A backlog is still there after this many."""


def check(data: RuleInput) -> Result | None:
    dump = data.for_vm("Dump.java", "Thread.print")
    advice = Advice(
        "One thread runs every finalize(), and it is stuck or too slow. Its stack in a thread dump (jcmd PID"
        f" {dump}) names the class. Close those objects in the code, and drop their finalize(). A larger heap only"
        " buys time."
    )
    points = data.evidence.trends.finalizers.points
    rise = rising(points)
    least = min((count for _, count in points[-_LASTING:]), default=0) if len(points) >= _LASTING else 0
    if (rise and rise.growth >= _RISEN) or least >= _MANY:
        first, last = (rise.first, rise.last) if rise else (points[-_LASTING], points[-1])
        return Result(
            "warning" if rise and last[1] >= _MANY else "info",
            f"{last[1]:,.0f} objects wait for their finalizers{', and the queue keeps growing' * bool(rise)}",
            f"It held {first[1]:,.0f} at {data.time(first[0])} and {last[1]:,.0f} at {data.time(last[0])}. None of"
            " them, nor what they refer to, can be freed until its finalizer has run.",
            advice,
            (first[0], last[0]),
        )
    for histogram in data.run.readings.others.get(ClassHistogram, ())[-1:]:
        assert isinstance(histogram, ClassHistogram)
        count = sum(each.objects for each in histogram.classes if each.name == "java.lang.ref.Finalizer")
        if count >= _MANY:
            return Result(
                "info",
                f"{count:,} objects have a finalizer that has not run",
                "The class histogram has as many java.lang.ref.Finalizer objects. It does not tell those that wait"
                " in the queue from those still in use.",
                advice,
                None,
            )
    return None
