"""What survives in the nursery, and what is promoted to tenure."""

from functools import partial

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.trace import AgeSurvival, ScavengerMemoryTrace, SurvivalTrace
from tgcview.panels.hotspot import young as hotspot
from tgcview.panels.pane import (
    Pane,
    figures,
    history,
    means_over,
    promotion_history,
    remedy,
    survivors_by_age,
)
from tgcview.widgets.blocks import Bar, Bars, Block, Columns, Content, Note, Table, nothing

_OPTIONS = ("scavengerSurvivalStats", "scavengerMemoryStats")
_AVERAGED = 10


def build(snapshot: Snapshot) -> Content:
    young, traces, policy = snapshot.totals.young, snapshot.totals.traces, snapshot.policy
    ages = [record for record in traces.of(SurvivalTrace) if not record.partial][-_AVERAGED:]
    memory = traces.of(ScavengerMemoryTrace)
    if not (young.count or ages or memory):
        if policy not in (None, "gencon", "balanced"):
            return nothing(f"The {policy} policy has no nursery.", "Only -Xgcpolicy:gencon scavenges.")
        return nothing(
            "No scavenge yet.",
            "Verbose GC shows each one, and -Xtgc:scavengerSurvivalStats adds the ages.",
            brief="It fills at the first scavenge.",
        )
    tenure_age = ages[-1].tenure_age if young.tenure_age is None and ages else young.tenure_age
    last = memory[-1] if memory and not young.count else None
    survivors = [[age.flipped_bytes + age.tenured_bytes for age in record.ages] for record in ages]
    overview: list[Block] = [
        figures(
            ("last kept young", units.size(last.flipped_bytes if last else None)),
            ("last promoted", units.size(last.tenured_bytes if last else None)),
            ("promoted", units.rate(snapshot.per_second(young.tenured_bytes))),
            ("tenure age", units.count(tenure_age)),
            (
                "copied",
                units.rate(snapshot.per_second(young.flipped_bytes if young.count else None)),
            ),
            ("tilt", units.percent(young.tilt_percent)),
        ),
        survivors_by_age(survivors, 0) if ages else _trend(snapshot),
    ]
    return Content(overview, partial(_detail, snapshot, ages, memory), caption=means_over(snapshot))


def _detail(snapshot: Snapshot, ages: list[SurvivalTrace], memory: list[ScavengerMemoryTrace]) -> list[Block]:
    totals, young, policy = snapshot.totals, snapshot.totals.young, snapshot.policy
    heap = totals.heap.latest
    detail: list[Block] = []
    if young.count:
        detail.append(
            figures(
                ("promoted in all", units.size(young.tenured_bytes)),
                ("of all allocation", units.share(young.tenured_bytes, totals.allocation.total_bytes)),
                (
                    "overflowed the survivor space",
                    units.size(young.failed_flip_bytes if policy != "balanced" else None),
                ),
                (
                    "aborted",
                    units.count(None if policy == "balanced" else young.aborted),
                    "warning" if young.aborted else "strong",
                ),
                (
                    "remembered objects",
                    units.count(heap.remembered_count if heap else None),
                ),
            )
        )
    percolations = [
        Bar(why, count, units.count(count), "third")
        for why, count, _, _ in young.percolations.by_total()[:20]
    ]
    detail.append(Bars("Scavenges that became global collections", percolations))
    if memory:
        last = memory[-1]
        rows = [
            ("survivor", units.size(last.flipped_bytes), units.size(last.flip_discarded_bytes)),
            ("tenure", units.size(last.tenured_bytes), units.size(last.tenure_discarded_bytes)),
        ]
        detail.append(Table("The latest scavenge", ("Copied to", "Bytes", "Wasted"), rows))
    if ages:
        detail += [_trend(snapshot), _age_table(ages[-1])]
    elif policy == "balanced":
        detail.append(Note("The balanced policy copies forward between regions, and has no tenure space."))
    else:
        detail.append(Note(remedy(snapshot, *_OPTIONS, gives="survival by age")))
    return detail


def _trend(snapshot: Snapshot) -> Columns:
    totals = snapshot.totals
    if snapshot.totals.young.tenured_bytes is not None and snapshot.window:
        return promotion_history(snapshot)
    copied = [
        c.copying.flipped_bytes for _, pause in totals.pauses.recent for c in pause.collections if c.copying
    ]
    copied = copied or [m.flipped_bytes + m.tenured_bytes for m in totals.traces.of(ScavengerMemoryTrace)]
    return history(f"Copied in the last {len(copied)} collections", copied, units.size, "second")


def _survived(age: AgeSurvival) -> str:
    """After an aborted scavenge, the VM's count of the cohort is too low."""
    kept, cohort = age.flipped_bytes + age.tenured_bytes, age.cohort_bytes or 0
    return units.share(min(kept, cohort), cohort) if kept <= 1.1 * cohort else units.ABSENT


def _age_table(record: SurvivalTrace) -> Table:
    rows = [
        (
            str(age.age),
            units.size(age.cohort_bytes),
            units.size(age.flipped_bytes),
            units.size(age.tenured_bytes),
            _survived(age),
        )
        for age in record.ages
        if age.cohort_bytes or age.flipped_bytes or age.tenured_bytes
    ]
    return Table(
        "Ages in the latest scavenge", ("Age", "Before", "Kept young", "Promoted", "Survived"), rows, ">>>>>"
    )


PANE = Pane(
    "scavenger",
    "Scavenger",
    build,
    "A scavenge copies the nursery's live objects, so its cost follows what survives. An object's age is the number"
    " of scavenges it has lived through; at the tenure age it is promoted. Healthy survivors fall off quickly with"
    " age. A high promotion rate with a tenure age of 1 means that the nursery is too small for how long objects"
    " live. Tilt is the share of the nursery that is open for allocation.",
    "2",
    _OPTIONS,
    hotspot.PANE,
)
