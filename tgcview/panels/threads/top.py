"""How many threads there are, and which are busy."""

from collections.abc import Sequence
from functools import partial

from tgcview import units
from tgcview.analysis.history import SLICES
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.threads.summary import BusyThread, ThreadSummary
from tgcview.events.threads import ThreadKind, ThreadState
from tgcview.panels.pane import Pane, figures, history
from tgcview.panels.threads import common, dumped
from tgcview.widgets.bars import sparkline
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Figures, Note, Role, Table, nothing

_KINDS: dict[ThreadKind, tuple[str, Role]] = {
    "application": ("app", "first"),
    "gc": ("GC", "second"),
    "compiler": ("JIT", "third"),
    "vm": ("VM", "muted"),
}
_STATES: dict[ThreadState, Role] = {"running": "first", "blocked": "warning"}
_BARS = 8
_ROWS = 15
_FAMILIES = 10
_HEADROOM = 1.25
_SPARK_CELLS = 10
_SPARK_LEAST_RISE = 8
"""A few threads come and go in any JVM, and must not look like a trend."""


def build(snapshot: Snapshot) -> Content:
    threads, live = snapshot.threads, snapshot.status.is_live
    if threads is None:
        if snapshot.status.traits.modelled:
            return nothing("The simulated VM's threads use no real CPU.", "Keys m and l show what they do.")
        return nothing("No reading yet.") if live else common.no_dump(snapshot)
    overview: list[Block] = [_counts(threads)]
    if threads.locks and not live:
        overview.append(dumped.holders(threads))
    if threads.busiest:
        overview.append(_busiest(threads, live))
    if threads.states and not (live and threads.busiest):
        states = sorted(threads.states, key=lambda each: (each[0] != "blocked", -each[1]))
        bars = [Bar(state, n, units.count(n), _STATES.get(state, "muted")) for state, n in states]
        overview.append(Bars("By state", bars))
    if live:
        overview.append(_by_kind(threads))
    return Content(
        overview, partial(_detail, snapshot, threads), caption=common.dump_caption(snapshot, threads)
    )


def _counts(threads: ThreadSummary) -> Figures:
    counts = [count for _, count in threads.counts]
    trend = ""
    if len(counts) > 1:
        gained = threads.count - counts[0]
        trend = f" {sparkline(counts, _SPARK_CELLS, _SPARK_LEAST_RISE)}" + f" {gained:+,}" * bool(gained)
    deadlocked = sum(map(len, threads.deadlocks))
    growing = any(each.kind == "threads" for each in threads.culprits)
    return figures(
        ("threads", units.count(threads.count) + trend.replace("-", "−"), "warning" if growing else "strong"),
        ("blocked", units.count(threads.blocked)),
        ("deadlocked", units.count(deadlocked or None), "critical"),
    )


def _busiest(threads: ThreadSummary, live: bool) -> Bars:
    def load(thread: BusyThread) -> float:
        return thread.now_percent if live and thread.now_percent is not None else thread.cpu_percent

    bars = []
    for thread in sorted(threads.busiest, key=load, reverse=True)[:_BARS]:
        kind, role = _KINDS[thread.kind]
        tag = "" if thread.kind == "application" else f"{kind} "
        bars.append(Bar(thread.name, load(thread), f"{tag}{load(thread):4.1f}%", role, 100))
    period = "now" if live else _period(threads)
    return Bars(f"Busiest {period}, % of a core", bars, ranked=True)


def _period(threads: ThreadSummary) -> str:
    if threads.kinds:
        return "in the last minute"
    return "between the dumps" if threads.dumps > 1 else "since they started"


def _by_kind(threads: ThreadSummary) -> Figures:
    loads = {each.kind: each.cpu_percent for each in threads.kinds}
    parts = [
        f"{load:.0f}% {name}" for kind, (name, _) in _KINDS.items() if (load := loads.get(kind)) is not None
    ]
    return figures(("by kind", " · ".join(parts) or units.ABSENT))


def _detail(snapshot: Snapshot, threads: ThreadSummary) -> list[Block]:
    blocks = [*common.damage(threads), *common.culprit_notes(threads, ("deadlock", "lock", "cpu", "threads"))]
    blocks += [dumped.who_blocks_whom(threads), dumped.stuck(threads), _table(threads)]
    if threads.kinds:
        top = _HEADROOM * max(count for _, count in threads.counts)
        blocks.append(history("Threads over time", _over_time(threads.counts), units.count, top=top))
    kinds = [
        (_KINDS[each.kind][0], units.count(each.count), units.percent(each.cpu_percent))
        for each in sorted(threads.kinds, key=lambda each: list(_KINDS).index(each.kind))
    ]
    families = [
        Bar(each.name, each.count, units.count(each.count)) for each in threads.families if each.count > 1
    ]
    blocks += [
        common.table("By kind, at the latest reading", ("Kind", "Threads", "CPU"), kinds, "<>>"),
        Bars("The application's largest families, with N for a number", families[:_FAMILIES]),
    ]
    if not threads.dumps:
        blocks.append(Note("Linux keeps 15 letters of a name. A thread dump adds the rest, and the stacks."))
    return blocks + dumped.stacks(threads)


def _table(threads: ThreadSummary) -> Table:
    rows = [
        (
            thread.name,
            _KINDS[thread.kind][0],
            f"{thread.cpu_percent:.1f}%",
            units.ABSENT if thread.state in (None, "unknown") else str(thread.state),
            common.site(thread.stack),
            units.ABSENT if thread.queued_percent is None else f"{thread.queued_percent:.1f}%",
            str(thread.native_id or units.ABSENT),
        )
        for thread in threads.busiest[:_ROWS]
        if thread.cpu_percent
    ]
    headers = ("Thread", "Kind", "CPU", "State", "In", "Queued", "Id")
    return common.table(f"CPU {_period(threads)}, % of a core", headers, rows, "<<><<>>")


def _over_time(counts: Sequence[tuple[float, int]]) -> list[float | None]:
    """Samples come less often as threads increase, so each slice of time gets the count that held then."""
    if len(counts) < 2:
        return []
    (start, _), (end, _) = counts[0], counts[-1]
    values: list[float | None] = []
    place = 0
    for number in range(SLICES):
        at = start + (end - start) * (number + 1) / SLICES
        while place + 1 < len(counts) and counts[place + 1][0] <= at + 1e-6:
            place += 1
        values.append(counts[place][1])
    return values


PANE = Pane(
    "threads",
    "Threads",
    build,
    "Like top -H: the number of threads with its trend, and the busiest, where 100% is one core. GC marks the"
    " collector's threads, JIT the compilers' and VM the JVM's others. Queued is time spent ready to run but waiting"
    " for a core. This much is read from /proc, at no cost to the JVM. Thread dumps add whole names, states, stacks"
    " and locks. Press y in the open pane to take them. With several dumps, a thread that stays blocked or running"
    " in one place is listed as stuck. As in Java, running includes native calls that wait, such as a read from a"
    " socket.",
    probe="threads",
)
