"""What survives in the young generation, and what is promoted."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.gc import EVACUATION_FAILURE, PROMOTION_FAILURE, Copying
from tgcview.events.vm import CONCURRENT_POLICIES
from tgcview.panels.hotspot.common import pane, remedy
from tgcview.panels.pane import figures, history, means_over, promotion_history, survivors_by_age
from tgcview.widgets.blocks import Block, Content, Note, Table, nothing

_AVERAGED = 10


def build(snapshot: Snapshot) -> Content:
    totals, policy = snapshot.totals, snapshot.policy
    by_type, concurrent = totals.cycles.ms_by_collection, policy in CONCURRENT_POLICIES
    young = [by_type.of(kind) for kind in ("young", "mixed", "concurrent young") if kind in by_type]
    if not young:
        if concurrent:
            return nothing(
                "No young collection.",
                f"Unless it is generational, {policy} collects the whole heap at once.",
                brief=f"{policy} has none, unless it is generational.",
            )
        return nothing(
            "No young collection in this window." if snapshot.zoomed else "No young collection yet."
        )
    count, total_ms = sum(each.count for each in young), sum(each.total for each in young)
    aged = [copying for copying in totals.young.recent if copying.age_bytes][-_AVERAGED:]
    failures = sum(totals.pauses.warnings.of(name).count for name in (EVACUATION_FAILURE, PROMOTION_FAILURE))
    if totals.young.tenured_bytes is not None and snapshot.window and snapshot.totals_s:
        trend = promotion_history(snapshot)
    else:
        works = totals.cycles.recent if concurrent else totals.pauses.recent
        lengths = [
            c.duration_ms for _, w in works for c in w.collections if c.type.endswith(("young", "mixed"))
        ]
        trend = history(f"Last {len(lengths)} collections", lengths, units.millis, "second")
    overview: list[Block] = [
        figures(
            ("collections", units.count(count)),
            ("mean cycle" if concurrent else "mean pause", units.millis(total_ms / count or None)),
            ("promoted", units.rate(snapshot.per_second(totals.young.tenured_bytes))),
            ("tenuring age", units.count(totals.young.tenure_age)),
            ("ran out of room", units.count(failures or None), "warning"),
        ),
        survivors_by_age([copying.age_bytes for copying in aged], 1) if aged else trend,
    ]
    summary = snapshot.summary
    allocated_bytes = (
        summary.allocated_bytes if summary.allocation_is_estimate else totals.allocation.total_bytes
    )
    latest = totals.young.recent[-1] if totals.young.recent else None
    detail: list[Block] = [
        figures(
            ("mixed", units.count(by_type.of("mixed").count or None)),
            ("promoted in all", units.size(totals.young.tenured_bytes)),
            ("of all allocation", summary.marked(units.share(totals.young.tenured_bytes, allocated_bytes))),
            ("latest survivors", units.size(latest.flipped_bytes if latest else None)),
            ("survivor target", units.size(latest.desired_survivor_bytes if latest else None)),
        )
    ]
    if aged:
        detail += [trend, age_table(aged[-1])]
    elif not latest and policy != "Shenandoah":
        detail.append(Note(remedy(snapshot, "4", "gc+heap", "what is promoted")))
    if not aged and policy not in (*CONCURRENT_POLICIES, "Parallel"):
        detail.append(Note(remedy(snapshot, "2", "gc+age=trace", "survivors by age")))
    if policy == "G1" and totals.young.tenured_bytes is not None:
        detail.append(Note("Promotion is in whole regions, and leaves out mixed and failed collections."))
    return Content(overview, detail, caption=means_over(snapshot))


def age_table(copying: Copying) -> Table:
    total = sum(copying.age_bytes)
    rows = [
        (str(age), units.size(size), units.share(size, total))
        for age, size in enumerate(copying.age_bytes, 1)
        if size
    ]
    return Table("Survivors afterwards", ("Age", "Bytes", "Share"), rows, ">>>")


PANE = pane(
    "scavenger",
    "Young generation",
    "2",
    build,
    "A young collection copies what is alive in eden and the survivor space, so its cost follows what survives. An"
    " object's age is the number of these it has lived through; at the tenuring threshold it is promoted to the old"
    " generation. Healthy survivors fall off quickly with age. Fast promotion with a threshold of 1 means that the"
    " young generation is too small for how long objects live. It runs out of room (to-space exhausted, evacuation"
    " failure, promotion failed) when the heap has nowhere to copy to.",
)
