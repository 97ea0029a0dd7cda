"""What survives in the nursery, and what is promoted to tenure."""

from collections.abc import Sequence
from functools import partial

from tgcview import units
from tgcview.analysis import history as slices
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.trace import AgeSurvival, ScavengerMemoryTrace, SurvivalTrace
from tgcview.panels.hotspot import young as hotspot
from tgcview.panels.pane import Pane, figures, history, means_over, remedy
from tgcview.widgets.blocks import Bar, Bars, Block, Columns, Content, Note, Table, nothing

_OPTIONS = ("scavengerSurvivalStats", "scavengerMemoryStats")
_AVERAGED = 10


def build(snapshot: Snapshot) -> Content:
    tally, policy = snapshot.tally, snapshot.vm.policy if snapshot.vm else None
    ages = [record for record in tally.records(_OPTIONS[0], SurvivalTrace) if not record.partial][-_AVERAGED:]
    memory = tally.records(_OPTIONS[1], ScavengerMemoryTrace)
    if not (tally.copyings or ages or memory):
        if policy not in (None, "gencon", "balanced"):
            return nothing(f"The {policy} policy has no nursery.", "Only -Xgcpolicy:gencon scavenges.")
        return nothing(
            "No scavenge yet.", "Verbose GC shows each one, and -Xtgc:scavengerSurvivalStats adds the ages."
        )
    tenure_age = ages[-1].tenure_age if tally.tenure_age is None and ages else tally.tenure_age
    last = memory[-1] if memory and not tally.copyings else None
    overview: list[Block] = [
        figures(
            ("last kept young", units.size(last.flipped_bytes if last else None)),
            ("last promoted", units.size(last.tenured_bytes if last else None)),
            ("promoted", units.rate(snapshot.per_second(tally.tenured_bytes))),
            ("tenure age", units.count(tenure_age)),
            ("copied", units.rate(snapshot.per_second(tally.flipped_bytes if tally.copyings else None))),
            ("tilt", units.percent(tally.tilt_percent)),
        ),
        _by_age(ages) if ages else _trend(snapshot),
    ]
    return Content(overview, partial(_detail, snapshot, ages, memory), caption=means_over(snapshot))


def _detail(snapshot: Snapshot, ages: list[SurvivalTrace], memory: list[ScavengerMemoryTrace]) -> list[Block]:
    tally, policy = snapshot.tally, snapshot.vm.policy if snapshot.vm else None
    detail: list[Block] = []
    if tally.copyings:
        detail.append(
            figures(
                ("promoted in all", units.size(tally.tenured_bytes)),
                ("of all allocation", units.share(tally.tenured_bytes, tally.allocated_bytes)),
                (
                    "overflowed the survivor space",
                    units.size(tally.failed_flip_bytes if policy != "balanced" else None),
                ),
                (
                    "aborted",
                    units.count(None if policy == "balanced" else tally.aborted),
                    "warning" if tally.aborted else "strong",
                ),
                ("remembered objects", units.count(tally.heap.remembered_count if tally.heap else None)),
            )
        )
    percolations = [
        Bar(why, count, units.count(count), "third")
        for why, count, _, _ in tally.percolations.by_total()[:20]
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
    tally = snapshot.tally
    if tally.tenured_bytes is not None and snapshot.window:
        rates = slices.rates(snapshot.points.steps, snapshot.window, lambda step: step.tenured_bytes)
        return history("Promotion", rates, units.rate, "second")
    copied = [c.copying.flipped_bytes for _, pause in tally.recent for c in pause.collections if c.copying]
    copied = copied or [
        m.flipped_bytes + m.tenured_bytes for m in tally.records(_OPTIONS[1], ScavengerMemoryTrace)
    ]
    return history(f"Last {len(copied)} copies", copied, units.size, "second")


def _by_age(records: Sequence[SurvivalTrace]) -> Columns:
    means = [0.0] * max(15, *(len(record.ages) for record in records))
    for record in records:
        for number, age in enumerate(record.ages):
            means[number] += (age.flipped_bytes + age.tenured_bytes) / len(records)
    labels = [str(age) for age in range(len(means))]
    return Columns("Survivors by age", means, f"peak {units.size(max(means))}", labels, "second")


def _survived(age: AgeSurvival) -> str:
    """After an aborted scavenge, the VM's count of the cohort is only a part of it."""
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
