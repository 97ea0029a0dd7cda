"""leak: the floor after collection keeps rising."""

from tgcview import units
from tgcview.analysis.advice.options import MIB
from tgcview.analysis.finding import Severity
from tgcview.analysis.rules.base import Advice, Result, RuleInput, about
from tgcview.analysis.rules.growth import STARTING_S, growth, rising_lows
from tgcview.analysis.stop_causes import Cause
from tgcview.analysis.trend import Point, Rise, between, rising

_FLOATING_GARBAGE = ("shenandoah", "optavgpause", "metronome")
"""What these leave after a cycle includes all that was allocated during it."""
_FORECAST_S = 10
"""A rise that is both unconfirmed and briefer than this says nothing about when the heap would fill."""


def check(data: RuleInput) -> Result | None:
    heap_bytes, floor = data.heap_bytes, data.evidence.floor
    if not heap_bytes or data.policy in ("nogc", "epsilon"):
        return None
    if not floor.latest:
        return _by_zgc_counters(data, heap_bytes)
    floors = _floors(data)
    rise = _rise(data, floors, heap_bytes)
    # A few floors that each come from another phase of the work can line up by chance.
    needed = 4 if rise and rise.scatter <= 1 / 25 else 6
    if rise and (floor.kept_cycles > floor.freeing_cycles or min(floor.cycles, rise.troughs) >= needed):
        return _confirmed(data, rise, heap_bytes) or _unconfirmed(data, heap_bytes)
    if data.policy in _FLOATING_GARBAGE:
        rise = rise or _rise_of_lows(data, floors, heap_bytes)
    elif rise and rise.troughs < 5 and not rise.straight:
        rise = None
    if rise and not rise.slowing and _large(rise, heap_bytes, 0.1, 2.5):
        cycles = units.plural(floor.cycles, "collection")
        return _suspected(data, rise, f"After {cycles} of the whole heap, that is not yet certain.")
    return _unconfirmed(data, heap_bytes)


def _by_zgc_counters(data: RuleInput, heap_bytes: int) -> Result | None:
    rise = rising(data.evidence.trends.zgc_old.points, at_least=6)
    # Any rise slows as the heap fills.
    if (
        not rise
        or (rise.slowing and rise.last[1] < 0.7 * heap_bytes)
        or not _large(rise, heap_bytes, 0.1, 2.5)
    ):
        return None
    found = _suspected(
        data, rise, "ZGC's counters give only the old generation, with any garbage that waits there."
    )
    # ZGC collects its old generation well before that fills half of the heap.
    return found._replace(severity="warning") if rise.last[1] >= heap_bytes / 2 else found


def _starting_up(data: RuleInput, rise: Rise, heap_bytes: int) -> bool:
    """Whether the rise is no more than any application shows as it starts."""
    if (
        data.uptime_s(rise.last[0]) >= STARTING_S
        or rise.last[1] >= heap_bytes / 2
        or data.exhausted_at is not None
    ):
        return False
    used = [used for at, used in data.evidence.trends.metaspace.points if rise.first[0] <= at <= rise.last[0]]
    loading = data.stopped_for(Cause.METASPACE).count >= 2 or (used and used[-1] - used[0] >= 8 * MIB)
    return bool(loading) or (rise.growth < 0.05 * heap_bytes and data.uptime_s(rise.last[0]) < STARTING_S / 5)


def _rise_of_lows(data: RuleInput, floors: list[Point], heap_bytes: int) -> Rise | None:
    lows = rising_lows(floors)
    rise = _rise(data, lows, heap_bytes) if len(lows) >= 4 else None
    # The last tooth of a sawtooth always looks like a rise, so require one that began early.
    return rise if rise and 3 * (rise.first[0] - floors[0][0]) < rise.last[0] - floors[0][0] else None


def _floors(data: RuleInput) -> list[Point]:
    floor, full_at = data.evidence.floor, data.exhausted_at
    points = floor.confirmed.points
    if full_at is not None:
        return [point for point in points if point[0] <= full_at]
    return points[:-1] if floor.sweeps_late else points


def _rise(data: RuleInput, points: list[Point], heap_bytes: int) -> Rise | None:
    levels = [used for _, used in points]
    if not levels or levels[-1] - min(levels) < min(4 * MIB, heap_bytes / 50):
        return None
    floor, full = data.evidence.floor, data.exhausted_at is not None
    tight = max(levels) >= 0.8 * heap_bytes and levels[-1] >= 0.7 * heap_bytes
    rise = growth(floor, points, 3, nearly_full=full or tight)
    if (full or tight) and (not rise or (full and rise.slowing)):
        # A full heap is level or erratic for want of room, which says nothing about the application.
        top = next(place for place, used in enumerate(levels) if used >= 0.9 * max(levels))
        times = (points[place][0] for place in (0, top, -1))
        first, then, now = (between(floor.allocated.points, at) if floor.freed_bytes else at for at in times)
        if full or now - then <= (then - first) / 2:
            return growth(floor, points[: top + 1], 3, nearly_full=True) or rise
    return rise


def _confirmed(data: RuleInput, rise: Rise, heap_bytes: int) -> Result | None:
    floor, full_at = data.evidence.floor, data.exhausted_at
    large = _large(rise, heap_bytes, 0.05 if floor.cycles >= 12 else 0.1, 4)
    slowing, tight = rise.slowing and full_at is None, rise.last[1] >= 0.8 * heap_bytes
    severity: Severity
    if large and _starting_up(data, rise, heap_bytes):
        severity = "info"
    elif large and slowing:
        severity = "warning" if tight else "info"
    elif large:
        severity = "critical" if full_at is not None or tight else "warning"
    elif rise.growth >= max(8 * MIB, 0.02 * heap_bytes) and floor.cycles >= 6 and not slowing:
        severity = "info"
    else:
        return None
    rate = data.rate(rise.per_s)
    if slowing:
        title = "Live data still grows, but ever more slowly, like a cache that is filling"
    elif full_at is None and _brief(rise) and data.timed:
        length = units.span(rise.last[0] - rise.first[0])
        title = f"Live data grows {rate} (seen for {length}){_forecast(data, rise, 'would fill')}"
    elif full_at is None:
        title = f"Live data grows {rate}{_forecast(data, rise)}"
    else:
        title = f"Live data grew {rate} until the heap was full"
    return Result(
        severity,
        title,
        f"{_describe_rise(data, rise, heap_bytes)}, confirmed by"
        f" {units.plural(floor.cycles, 'collection')} of the whole heap.",
        Advice(
            f"See whether it levels off, and leave it the room. If it does not: {_how_to_find(data)}"
            if slowing
            else f"{_how_to_find(data)} {_caveat(data, rise)}"
        ),
        (rise.first[0], rise.last[0]),
    )


def _unconfirmed(data: RuleInput, heap_bytes: int) -> Result | None:
    floor = data.evidence.floor
    points = floor.since.points
    if (
        floor.freeing_cycles > floor.kept_cycles
        or len(points) < 4
        or points[-1][1] - min(used for _, used in points) < 4 * MIB
    ):
        return None
    rise = growth(floor, points, 8 if len(points) >= 8 else 4)
    if (
        not rise
        or rise.slowing
        or not _large(rise, heap_bytes, 0.1, 2.5)
        or not (len(points) >= 8 or rise.straight)
    ):
        return None
    why = "No collection of the whole heap has confirmed it, so this may be garbage that waits in the old generation."
    return _suspected(data, rise, why)


def _suspected(data: RuleInput, rise: Rise, caveat: str) -> Result:
    start_up = " A start-up or a cache that is still filling looks the same." * _brief(rise)
    forecast = _forecast(data, rise, "would fill") if rise.last[0] - rise.first[0] >= _FORECAST_S else ""
    return Result(
        "info",
        f"Use after collection grows {data.rate(rise.per_s)}{forecast}",
        f"{_describe_rise(data, rise, data.heap_bytes or 0)}. {caveat}{start_up}",
        Advice(
            "Wait for the next global collection, or ask for one (jcmd PID GC.run, which pauses the application)."
            f" If use stays as high, it is live. {_how_to_find(data)}"
        ),
        (rise.first[0], rise.last[0]),
    )


def _large(rise: Rise, heap_bytes: int, share: float, factor: float) -> bool:
    return rise.growth >= max(min(8 * MIB, heap_bytes / 5), share * heap_bytes) or (
        rise.growth >= 32 * MIB and rise.factor >= factor
    )


def _brief(rise: Rise) -> bool:
    return rise.last[0] - rise.first[0] < STARTING_S


def _forecast(data: RuleInput, rise: Rise, fills: str = "fills") -> str:
    heap, now = data.heap, (data.evidence.floor.latest or rise.last)[0]
    # Metaspace may run out long before the heap, and a start-up ends.
    unlikely = data.warned("metaspace-growth") or _starting_up(data, rise, data.heap_bytes or 0)
    if not data.vm.max_heap_bytes or not data.timed or unlikely:
        return ""
    room = data.vm.max_heap_bytes - ((heap.survivor_total_bytes or 0) if heap else 0) - rise.last[1]
    left_s = room / rise.per_s - (now - rise.last[0])
    return f"; the heap {fills} in about {about(left_s)}" if left_s >= 1 else "; the heap is almost full"


def _describe_rise(data: RuleInput, rise: Rise, heap_bytes: int) -> str:
    return (
        f"Use after collection rose from {units.size(rise.first[1])} at {data.time(rise.first[0])} to"
        f" {units.size(rise.last[1])} at {data.time(rise.last[0])}, in a heap of {units.size(heap_bytes)}"
    )


def _how_to_find(data: RuleInput) -> str:
    if "finalizer-backlog" in data.found:
        return "Objects that wait for their finalizers count as live: see that finding first."
    if data.warned("metaspace-growth"):
        return "Classes pile up too, and hold objects: see that finding first."
    if "holder-growth" in data.found:
        return "The finding holder-growth names what holds it."
    if data.vm.family == "simulated":
        return "tgcview diagnose names what holds it. So do the dashboard's key d and its heap explorer."
    dump = data.for_vm("Dump.heap", "GC.heap_dump FILE")
    return (
        "To name the field that holds it, run tgcview diagnose PID and allow its heap dumps"
        " (in the dashboard, press d on this finding)."
        f" Or give tgcview two heap dumps taken some time apart (jcmd PID {dump})."
    )


def _caveat(data: RuleInput, rise: Rise) -> str:
    if not _brief(rise):
        return "A larger heap only buys time."
    return (
        "If it is a leak, a larger heap only buys time. A start-up or a cache that is still filling looks the same"
        + (" until it levels off." if data.exhausted_at is None else ", and just needs the room.")
    )
