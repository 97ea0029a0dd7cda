"""leak: the floor after collection keeps rising."""

from tgcview import units
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules.case import MIB, Case, Result, about
from tgcview.analysis.trend import Point, Rise, rising

_STARTING_S = 600


def check(case: Case) -> Result | None:
    heap_bytes = case.heap_bytes
    if not heap_bytes or case.policy in ("nogc", "epsilon"):
        return None
    return _confirmed(case, heap_bytes) or _suspected(case, heap_bytes)


def _confirmed(case: Case, heap_bytes: int) -> Result | None:
    floor, full_at = case.evidence.floor, case.exhausted_at
    # A few floors that each come from another phase of the work can line up by chance.
    needed = 1 if floor.upheld > floor.cleared else 6
    points = floor.confirmed.points
    rise = (
        rising(points if full_at is None else _until_full(points, full_at))
        if floor.cycles >= needed
        else None
    )
    if not rise or (full_at is None and _refuted(case, rise)):
        return None
    severity: Severity
    if _large(rise, heap_bytes, 0.05 if floor.cycles >= 12 else 0.1):
        severity = "critical" if full_at is not None or rise.last[1] >= 0.8 * heap_bytes else "warning"
    elif rise.growth >= max(8 * MIB, 0.02 * heap_bytes) and floor.cycles >= 6:
        severity = "info"
    else:
        return None
    rate = case.rate(rise.per_s)
    return Result(
        severity,
        f"Live data grows {rate}{_forecast(case, rise)}"
        if full_at is None
        else f"Live data grew {rate} until the heap was full",
        f"{_movement(case, rise, heap_bytes)}, confirmed by"
        f" {units.plural(floor.cycles, 'collection')} of the whole heap.",
        f"{_find_it(case)} {_caveat(case, rise)}",
        (rise.first[0], rise.last[0]),
    )


def _suspected(case: Case, heap_bytes: int) -> Result | None:
    floor = case.evidence.floor
    rise = rising(floor.since.points, at_least=8)
    if not rise or not _large(rise, heap_bytes, 0.1) or floor.cleared > floor.upheld:
        return None
    return Result(
        "info",
        f"Suspected leak: use after collection grows {case.rate(rise.per_s)}{_forecast(case, rise)}",
        f"{_movement(case, rise, heap_bytes)}. No collection of the whole heap has confirmed it, so this may be"
        " garbage that waits in the old generation.",
        "Wait for the next global collection, or ask for one (jcmd PID GC.run, which pauses the application)."
        f" If use stays as high, it is live. {_find_it(case)}",
        (rise.first[0], rise.last[0]),
    )


def _until_full(points: list[Point], full_at: float) -> list[Point]:
    """A full heap is level for want of room, which says nothing about the application."""
    before = [point for point in points if point[0] <= full_at] or points[:1]
    top = 0.9 * max((used for _, used in before), default=0)
    return before[: next((place for place, (_, used) in enumerate(before) if used >= top), 0) + 1]


def _refuted(case: Case, rise: Rise) -> bool:
    """Since the last floor, even live data and garbage together have grown much less than the rise predicts."""
    since = case.evidence.floor.since.points
    if not since or since[-1][0] - rise.last[0] < (rise.last[0] - rise.first[0]) / 5:
        return False
    at, used = min(since[-max(1, len(since) // 4) :], key=lambda point: point[1])
    return used - rise.last[1] < 0.4 * rise.per_s * (at - rise.last[0])


def _large(rise: Rise, heap_bytes: int, share: float) -> bool:
    return rise.growth >= max(4 * MIB, share * heap_bytes) or (rise.growth >= 32 * MIB and rise.factor >= 4)


def _forecast(case: Case, rise: Rise) -> str:
    heap, now = case.evidence.heap, (case.evidence.floor.latest or rise.last)[0]
    if not case.vm.max_heap_bytes or not case.timed:
        return ""
    room = case.vm.max_heap_bytes - ((heap.survivor_total_bytes or 0) if heap else 0) - rise.last[1]
    left_s = room / rise.per_s - (now - rise.last[0])
    return f"; the heap fills in about {about(left_s)}" if left_s >= 1 else "; the heap is almost full"


def _movement(case: Case, rise: Rise, heap_bytes: int) -> str:
    return (
        f"Use after collection rose from {units.size(rise.first[1])} at {case.time(rise.first[0])} to"
        f" {units.size(rise.last[1])} at {case.time(rise.last[0])}, in a heap of {units.size(heap_bytes)}"
    )


def _find_it(case: Case) -> str:
    if case.vm.family == "simulated":
        return "The heap explorer (key h) shows which class grows, and what keeps it alive."
    dump = case.say("Dump.heap", "GC.heap_dump FILE")
    return (
        "Compare two class histograms taken some time apart (jcmd PID GC.class_histogram), then find what holds"
        f" the growing class in a heap dump (jcmd PID {dump})."
    )


def _caveat(case: Case, rise: Rise) -> str:
    if rise.last[0] - rise.first[0] >= _STARTING_S:
        return "A larger -Xmx only buys time."
    return (
        "If it is a leak, a larger -Xmx only buys time. A start-up or a cache that is still filling looks the same"
        + (" until it levels off." if case.exhausted_at is None else ", and just needs the room.")
    )
