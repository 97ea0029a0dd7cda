"""Why the heap was compacted, and what it cost."""

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.trace import CompactionTrace
from tgcview.panels.hotspot import full as hotspot
from tgcview.panels.pane import Pane, figures, remedy
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Table, nothing


def build(snapshot: Snapshot) -> Content:
    compaction, traces = snapshot.totals.compaction, snapshot.totals.traces
    by_reason, records = compaction.bytes_by_reason, traces.of(CompactionTrace)
    if not by_reason and not records:
        if snapshot.summary.pause_count is None and snapshot.runs:
            return nothing(
                "This input shows no compaction.",
                "Verbose GC and -Xtgc:compaction both report them.",
                brief="Verbose GC or -Xtgc:compaction would show any.",
            )
        return nothing(
            "No compaction in this window." if snapshot.zoomed else "No compaction so far.",
            "One happens when free memory is too fragmented, or on System.gc().",
            brief="None. One comes from fragmentation, or System.gc().",
        )
    threads = records[-1].threads if records else ()
    if by_reason:
        overview: list[Block] = [
            figures(
                ("times", units.count(by_reason.count)),
                ("moved", units.size(by_reason.total)),
                ("took", units.millis(compaction.total_ms)),
                ("last at", snapshot.clock.time(compaction.recent[-1][0])),
            ),
            Bars(
                "Why",
                [
                    Bar(why.removeprefix("compact "), n, units.count(n), "third")
                    for why, n, _, _ in sorted(by_reason.by_total(), key=lambda r: -r[1])[:20]
                ],
            ),
        ]
    else:
        overview = [
            figures(
                ("times", units.count(traces.counts["compaction"])),
                ("latest moved", units.size(sum(thread.moved_bytes for thread in threads))),
            ),
            Note(records[-1].reason or "", "text"),
        ]
    phases = [
        Bar(f"thread {t.thread}", t.move_ms + t.fixup_ms, f"{t.move_ms:.0f} + {t.fixup_ms:.0f} ms", "third")
        for t in threads[:64]
    ]
    overview.append(Bars("Latest: move + fix up", phases))
    by_thread = [
        (
            str(t.thread),
            units.count(t.moved_objects),
            units.size(t.moved_bytes),
            *map(units.millis, (t.setup_ms, t.move_ms, t.fixup_ms, t.root_fixup_ms)),
        )
        for t in threads[:64]
    ]
    recent = [
        (
            snapshot.clock.precise(at),
            units.millis(c.duration_ms),
            units.size(c.moved_bytes),
            units.count(c.moved_objects),
            c.reason or units.ABSENT,
        )
        for at, c in list(compaction.recent)[:-16:-1]
    ]
    detail: list[Block] = [
        Table(
            "The latest, by GC thread",
            ("Thread", "Objects", "Moved", "Set up", "Move", "Fix up", "Roots"),
            by_thread,
        ),
        Table("Recent compactions", ("Time", "Took", "Moved", "Objects", "Why"), recent, "<>>><"),
    ]
    return Content(
        overview,
        detail if records else [*detail, Note(remedy(snapshot, "compaction", gives="phases by thread"))],
    )


PANE = Pane(
    "compaction",
    "Compaction",
    build,
    "Compaction slides live objects together so that free memory is in one piece. It is the slowest thing that the"
    " collector does, and the application waits for all of it. The reason tells you what to change: 'to meet"
    " allocation' points at large arrays in a fragmented heap, 'aggressive collection' at System.gc() or a heap"
    " that is nearly full.",
    "3",
    ("compaction",),
    hotspot.PANE,
)
