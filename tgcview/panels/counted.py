"""The six panes as HotSpot's counters fill them, with no logging."""

from collections.abc import Callable
from itertools import pairwise

from tgcview import units
from tgcview.analysis import history as slices
from tgcview.analysis.columns import Kind
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.counters import CounterSample, PauseTotal, Space
from tgcview.panels.heap import gauge
from tgcview.panels.pane import figures, history
from tgcview.widgets.blocks import Bars, Block, Columns, Content, Note, Table, nothing


def from_counters(pane: str, snapshot: Snapshot) -> Content | None:
    """None where there are no counters, or they have nothing on this pane."""
    samples = snapshot.readings_of(CounterSample)
    return _VIEWS[pane](snapshot, samples[-1]) if samples and pane in _VIEWS else None


def _content(snapshot: Snapshot, overview: list[Block], detail: list[Block], key: str, adds: str) -> Content:
    if snapshot.enabled is not None:
        detail = [*detail, Note(f"Key {key} switches the JVM's logging of {adds}.")]
    return Content(overview, detail, caption="from counters")


def _allocation(snapshot: Snapshot, now: CounterSample) -> Content:
    tally, samples = snapshot.tally, snapshot.readings_of(CounterSample)
    # Of two collections in a row, the second leaves no TLAB figures.
    tlabs = next((sample.tlabs for sample in reversed(samples) if sample.tlabs), None)
    if tally.allocations and snapshot.window:
        # Eden holds what has been allocated since the latest collection.
        pending = 0 if snapshot.zoomed else _eden_bytes(now) - _eden_bytes(samples[0])
        rate = snapshot.per_second(max(0, tally.allocated_bytes + pending))
        rates = slices.rates(snapshot.points.steps, snapshot.window, lambda step: step.allocated_bytes)
    else:
        # Where the heap only grew between two samples, that growth is what was allocated.
        pairs = [(a, b) for (_, a), (_, b) in pairwise(snapshot.heap_samples) if b.time_s - a.time_s > 0.5]
        rates = [(b.used_bytes - a.used_bytes) / (b.time_s - a.time_s) for a, b in pairs]
        rising = [value for value in rates if value and value > 0]
        rate = sum(rising) / len(rising) if rising else None
        rates = list(rising)
    if rate is None and tlabs is None:
        return nothing("No allocation figures yet.", "The JVM updates them at each collection.")
    overview: list[Block] = [
        figures(
            ("rate", units.ABSENT if rate is None else f"≈{units.rate(rate)}"),
            ("threads", units.count(tlabs.threads if tlabs else None)),
            ("TLAB waste", units.share(tlabs.wasted_bytes, tlabs.allocated_bytes) if tlabs else units.ABSENT),
        ),
        history("Rate over time", rates, units.rate),
    ]
    detail: list[Block] = []
    if tlabs:
        row = (
            units.size(tlabs.allocated_bytes),
            units.count(tlabs.refills),
            units.size(tlabs.wasted_bytes),
            units.count(tlabs.slow_allocations),
        )
        headers = ("In TLABs", "Refills", "Wasted", "Allocations outside")
        detail.append(Table("Before the latest collection", headers, [row], ">>>>"))
    detail.append(Note("The rate is an estimate, and can miss arrays too large for a TLAB."))
    return _content(snapshot, overview, detail, "1", "TLAB use at every collection")


def _young(snapshot: Snapshot, now: CounterSample) -> Content:
    spaces = {space.name: space for space in now.spaces}
    if "old" not in spaces:
        return nothing("This collector shows no young generation.", "Its whole heap is in the Heap pane.")
    tally, survivor = snapshot.tally, spaces.get("survivor")
    promotion = Columns("", (), "")
    if tally.tenured_bytes is not None and snapshot.window:
        rates = slices.rates(snapshot.points.steps, snapshot.window, lambda step: step.tenured_bytes)
        promotion = history("Promotion", rates, units.rate, "second")
    age = units.count(now.tenure_age)
    young = _total(now, "young")
    top = figures(
        ("promoted", units.rate(snapshot.per_second(tally.tenured_bytes))),
        ("tenure age", f"{age} of {now.max_tenure_age}" if now.tenure_age and now.max_tenure_age else age),
        ("survivors", units.size(survivor.used_bytes if survivor else None)),
    )
    since_start = figures(
        ("young collections since the JVM started", units.count(young.count if young else None)),
        ("mean", _mean(young)),
        ("survivor target", units.size(now.desired_survivor_bytes)),
    )
    young_spaces = _gauges(*(space for space in now.spaces if space.name != "old"))
    if not any(now.age_bytes):
        return _content(snapshot, [top, young_spaces, promotion], [since_start], "2", "each young collection")
    labels = [str(number) for number in range(1, len(now.age_bytes) + 1)]
    ages = Columns(
        "Survivors by age", now.age_bytes, f"peak {units.size(max(now.age_bytes))}", labels, "second"
    )
    return _content(snapshot, [top, ages], [since_start, young_spaces, promotion], "2", "every age table")


def _full(snapshot: Snapshot, now: CounterSample) -> Content:
    full = _total(now, "full")
    if full is None:
        remedy = "" if snapshot.enabled is None else "Key 3 switches on logging, which does."
        return nothing("This collector's counters do not tell full collections apart.", remedy)
    if not full.count:
        return nothing("No full collection since the JVM started.")
    start, end = snapshot.window or (0, 0)
    pauses = [point for point in snapshot.points.pauses.get(Kind.GLOBAL, ()) if start <= point[0] <= end]
    overview: list[Block] = [
        figures(
            ("since JVM start", units.count(full.count)),
            ("took", units.millis(full.total_ms)),
            ("mean", _mean(full)),
            ("latest", snapshot.clock.time(pauses[-1][0]) if pauses else units.ABSENT),
        ),
        history("Latest full pauses", [ms for _, ms in pauses[-40:]], units.millis, "third"),
    ]
    return _content(snapshot, overview, [], "3", "each full collection and its phases")


def _old(snapshot: Snapshot, now: CounterSample) -> Content | None:
    if not now.spaces:
        return None
    old, policy = now.spaces[-1], snapshot.vm.policy if snapshot.vm else None
    levels = [
        sample.used_bytes if sample.tenure_used_bytes is None else sample.tenure_used_bytes
        for _, sample in snapshot.heap_samples
    ]
    overview: list[Block] = [
        figures(
            ("used at the last pause" if policy == "ZGC" else "used", units.size(old.used_bytes)),
            ("of the limit", units.share(old.used_bytes, old.max_bytes)),
        ),
        _gauges(old, *([now.metaspace] if now.metaspace else [])),
        history("Used, lately", levels, units.size, "second"),
    ]
    rows = [
        (space.name, *map(units.size, (space.used_bytes, space.committed_bytes, space.max_bytes)))
        for space in (*now.spaces, now.metaspace)
        if space
    ]
    table = Table("Every space now", ("Space", "Used", "Committed", "Limit"), rows)
    return _content(snapshot, overview, [table], "4", "the spaces at every collection")


def _safepoints(snapshot: Snapshot, now: CounterSample) -> Content:
    if not now.safepoints:
        return nothing("No safepoint since the JVM started.")
    samples = snapshot.readings_of(CounterSample)
    means = [
        (b.time_to_stop_ms - a.time_to_stop_ms) / (b.safepoints - a.safepoints)
        for a, b in pairwise(samples[1:])
        if b.safepoints > a.safepoints
    ]
    other_ms = max(0, now.stopped_ms - now.time_to_stop_ms - sum(total.total_ms for total in now.pauses))
    shenandoah = snapshot.vm is not None and snapshot.vm.policy == "Shenandoah"
    overview: list[Block] = [
        figures(
            ("since JVM start", units.count(now.safepoints)),
            ("mean to stop", units.millis(now.time_to_stop_ms / now.safepoints)),
            ("stopped", units.millis(now.stopped_ms)),
            ("not for GC", units.millis(None if shenandoah else other_ms)),
        ),
        history("Mean time to stop, lately", means, units.millis, "second"),
    ]
    detail: list[Block] = [
        figures(
            ("stopping threads, in all", units.millis(now.time_to_stop_ms)),
            ("share of uptime stopped", units.share(now.stopped_ms, now.uptime_s * 1000)),
        )
    ]
    return _content(snapshot, overview, detail, "6", "each safepoint and its time to stop")


def _gauges(*spaces: Space) -> Bars:
    return Bars("", [bar for s in spaces for bar in gauge(s.name, s.used_bytes, s.committed_bytes, "second")])


def _eden_bytes(sample: CounterSample) -> int:
    return sum(space.used_bytes for space in sample.spaces if space.name == "eden")


def _total(now: CounterSample, kind: str) -> PauseTotal | None:
    return next((total for total in now.pauses if total.kind == kind), None)


def _mean(total: PauseTotal | None) -> str:
    return units.millis(total.total_ms / total.count if total and total.count else None)


_VIEWS: dict[str, Callable[[Snapshot, CounterSample], Content | None]] = {
    "allocation": _allocation,
    "scavenger": _young,
    "compaction": _full,
    "free-list": _old,
    "exclusive-access": _safepoints,
}
