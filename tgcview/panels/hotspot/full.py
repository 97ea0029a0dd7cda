"""The collections that stop the application to work through the whole heap."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.gc import Pause
from tgcview.panels.hotspot.common import pane, remedy
from tgcview.panels.pane import figures
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Table, nothing


def build(snapshot: Snapshot) -> Content:
    fulls, recent = snapshot.totals.compaction.full_ms_by_cause, snapshot.totals.compaction.recent_fulls
    if not recent:
        if snapshot.policy == "ZGC":
            return nothing("ZGC has no full collection.", "When it falls behind, threads stall: see pane 1.")
        return nothing(
            "No full collection in this window." if snapshot.zoomed else "No full collection so far.",
            "One happens when the heap fills up, or on System.gc().",
            brief="None. One comes from a full heap, or System.gc().",
        )
    at, latest = recent[-1]
    causes = fulls.by_total()[:20]
    phases = [
        Bar(phase.name.rpartition(": ")[2], phase.duration_ms, units.millis(phase.duration_ms), "third")
        for collection in latest.collections
        for phase in collection.phases
    ]
    overview: list[Block] = [
        figures(
            ("full GCs", units.count(fulls.count)),
            ("took", units.millis(fulls.total)),
            ("longest", units.millis(max(most for _, _, _, most in causes))),
            ("latest", snapshot.clock.time(at)),
        ),
        Bars("Why", [Bar(why, count, units.count(count), "third") for why, count, _, _ in causes]),
        Bars("Phases of the latest", phases),
    ]
    rows = [
        (
            snapshot.clock.precise(at),
            units.millis(pause.duration_ms),
            *_sizes(pause),
            pause.cause or units.ABSENT,
        )
        for at, pause in list(recent)[:-16:-1]
    ]
    detail: list[Block] = [
        Table("Recent full collections", ("Time", "Took", "Before", "After", "Why"), rows, "<>>><")
    ]
    can_log_phases = not (snapshot.vm and snapshot.vm.before_java_9)
    if can_log_phases and not phases and latest.collections[0].type == "full":
        detail.append(Note(remedy(snapshot, "3", "gc+phases", "the phases")))
    return Content(overview, detail)


def _sizes(pause: Pause) -> list[str]:
    collection = pause.collections[0]
    return [units.size(heap.used_bytes if heap else None) for heap in (collection.before, collection.after)]


PANE = pane(
    "compaction",
    "Full GC",
    "3",
    build,
    "A full collection marks and compacts the whole heap while the application waits. Under Serial and Parallel it"
    " is how the old generation is collected. Under G1 and Shenandoah it means that the concurrent cycle did not"
    " keep up, and so does Shenandoah's degenerated collection, which is counted here. The cause tells you what to"
    " change: System.gc() is the application's own call, and Metadata GC Threshold is about classes, not the heap.",
)
