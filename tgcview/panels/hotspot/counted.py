"""The six panes as HotSpot's counters fill them, with no logging."""

from collections.abc import Callable
from itertools import pairwise

from tgcview import units
from tgcview.analysis import history as slices
from tgcview.analysis.columns import Kind
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.counters import CounterSample, PauseTotal
from tgcview.events.vm import CONCURRENT_POLICIES
from tgcview.panels.heap import gauge
from tgcview.panels.pane import figures, history, promotion_history
from tgcview.widgets.blocks import Bars, Block, Columns, Content, Note, Table, nothing


def from_counters(pane: str, snapshot: Snapshot) -> Content | None:
    """None where there are no counters, or they have nothing on this pane."""
    samples = snapshot.readings_of(CounterSample)
    return _VIEWS[pane](snapshot, samples[-1]) if samples and pane in _VIEWS else None


def _content(snapshot: Snapshot, overview: list[Block], detail: list[Block], key: str, adds: str) -> Content:
    if snapshot.enabled is not None:
        detail = [*detail, Note(f"Key {key} switches the JVM's logging of {adds}.")]
    return Content(overview, detail, caption="from counters")


def allocation_history(snapshot: Snapshot) -> Columns:
    points, summary, rates = snapshot.points, snapshot.summary, []
    if snapshot.window and summary.allocation_is_estimate and snapshot.estimated_allocation:
        rates = slices.estimated_rates(snapshot.estimated_allocation, snapshot.window)
    elif snapshot.window and snapshot.totals_s and summary.allocation_rate is not None:
        rates = slices.rates(points.steps, snapshot.window, lambda step: step.allocated_bytes)
    return history("Rate over time", rates, lambda rate: summary.marked(units.rate(rate)))


def _allocation(snapshot: Snapshot, now: CounterSample) -> Content:
    summary, samples = snapshot.summary, snapshot.readings_of(CounterSample)
    # Of two collections in a row, the second leaves no TLAB figures.
    tlabs = next((sample.tlabs for sample in reversed(samples) if sample.tlabs), None)
    top = figures(("rate", summary.marked(units.rate(summary.allocation_rate))))
    overview: list[Block] = [top, allocation_history(snapshot)]
    detail: list[Block] = []
    if tlabs:
        row = (
            units.count(tlabs.threads),
            units.count(tlabs.refills),
            units.size(tlabs.wasted_bytes),
            units.count(tlabs.slow_allocations),
        )
        headers = ("Allocating threads", "Refills", "Wasted", "Outside TLABs")
        detail.append(Table("TLABs between the latest two collections", headers, [row], ">>>>"))
    if summary.allocation_rate is None:
        overview.insert(1, Note(_why_no_rate(snapshot, now)))
    else:
        detail.append(Note("The rate is an estimate, from what the spaces gain between and at collections."))
    return _content(snapshot, overview, detail, "1", "allocation and TLAB use at every collection")


def _why_no_rate(snapshot: Snapshot, now: CounterSample) -> str:
    remedy = "" if snapshot.enabled is None else " Key 1 logs it."
    if snapshot.policy in CONCURRENT_POLICIES:
        return f"This collector's counters do not count allocation.{remedy}"
    if now.sizes_are_stale:
        return "No rate: this JVM's counters show allocation only when eden fills."
    if snapshot.totals.pauses.count:
        return f"No rate: the counters did not show the heap's growth.{remedy}"
    return "No rate yet."


def _young(snapshot: Snapshot, now: CounterSample) -> Content:
    spaces = {space.name: space for space in now.spaces}
    if "old" not in spaces:
        return nothing("This collector shows no young generation.", "Its whole heap is in the Heap pane.")
    totals, survivor, whole = snapshot.totals, spaces.get("survivor"), spaces.get("young")
    promotion = promotion_history(snapshot)
    age = units.count(now.tenure_age)
    young = _total(now, "young")
    top = figures(
        ("promoted", units.rate(snapshot.per_second(totals.young.tenured_bytes))),
        ("tenure age", f"{age} of {now.max_tenure_age}" if now.tenure_age and now.max_tenure_age else age),
        ("survivors", units.size(survivor.used_bytes if survivor else None)),
        ("used at the last pause", units.size(whole.used_bytes if whole and now.sizes_are_stale else None)),
    )
    since_start = figures(
        ("young collections since the JVM started", units.count(young.count if young else None)),
        ("mean", _mean(young)),
        ("survivor target", units.size(now.desired_survivor_bytes)),
    )
    # A stale figure for eden is its use when it had just been emptied.
    shown = ("survivor",) if now.sizes_are_stale else ("eden", "young", "survivor")
    drawn = [space for space in now.spaces if space.name in shown]
    young_spaces = Bars(
        "", [bar for s in drawn for bar in gauge(s.name, s.used_bytes, s.committed_bytes, "second")]
    )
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
        remedy = "" if snapshot.enabled is None else "Key 3 switches on logging, which shows them."
        return nothing("This collector's counters do not tell full collections apart.", remedy)
    if not full.count:
        return nothing("No full collection since the JVM started.")
    start, end = snapshot.window or (0, 0)
    pauses = [point for point in snapshot.points.pauses.get(Kind.GLOBAL, ()) if start <= point[0] <= end]
    overview: list[Block] = [
        figures(
            ("full GCs", f"{full.count:,} since JVM start"),
            ("took", units.millis(full.total_ms)),
            ("each", _mean(full)),
            ("latest", snapshot.clock.time(pauses[-1][0]) if pauses else units.ABSENT),
        ),
        history("Latest full pauses", [ms for _, ms in pauses[-40:]], units.millis, "third"),
    ]
    return _content(snapshot, overview, [], "3", "each full collection and its phases")


def _old(snapshot: Snapshot, now: CounterSample) -> Content | None:
    if not now.spaces:
        return None
    old, metaspace, stale = now.spaces[-1], now.metaspace, now.sizes_are_stale
    levels = [
        sample.spaces[-1].used_bytes for sample in snapshot.readings_of(CounterSample)[1:] if sample.spaces
    ]
    limited = [space for space in (old, metaspace) if space and space.max_bytes]
    unlimited = metaspace.used_bytes if metaspace and not metaspace.max_bytes else None
    overview: list[Block] = [
        figures(
            ("used at the last pause" if stale else "used", units.size(old.used_bytes)),
            ("of the limit", units.share(old.used_bytes, old.max_bytes)),
            ("metaspace at last GC", units.size(unlimited)),
        ),
        Bars(
            "", [bar for s in limited for bar in gauge(s.name, s.used_bytes, s.max_bytes, "second")], "limit"
        ),
        history("Recent use", levels, units.size, "second"),
    ]
    rows = [
        (
            "metaspace, at the last collection" if space is metaspace and not stale else space.name,
            *map(units.size, (space.used_bytes, space.committed_bytes, space.max_bytes)),
        )
        for space in (*now.spaces, metaspace)
        if space
    ]
    title = "Every space at the last pause" if stale else "Every space now"
    table = Table(title, ("Space", "Used", "Committed", "Limit"), rows)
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
    overview: list[Block] = [
        figures(
            ("safepoints", f"{now.safepoints:,} since JVM start"),
            ("mean to stop", units.millis(now.time_to_stop_ms / now.safepoints)),
            ("stopped", units.millis(now.stopped_ms)),
            ("not for GC", units.millis(None if snapshot.policy == "Shenandoah" else other_ms)),
        ),
        history("Recent times to stop", means, units.millis, "second"),
    ]
    detail: list[Block] = [
        figures(
            ("stopping threads, in all", units.millis(now.time_to_stop_ms)),
            ("share of uptime stopped", units.share(now.stopped_ms, now.uptime_s * 1000)),
        )
    ]
    return _content(snapshot, overview, detail, "6", "each safepoint and its time to stop")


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
