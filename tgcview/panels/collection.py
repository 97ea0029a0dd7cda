"""One pause in full: its cause, its phases and the VM's own text."""

from collections import Counter

from tgcview import units
from tgcview.analysis.clock import Clock
from tgcview.analysis.columns import Row
from tgcview.analysis.spool import Entry
from tgcview.events.base import TraceRecord
from tgcview.events.counters import CountedPauses
from tgcview.events.gc import Collection, Heap, Pause, Quanta, Work
from tgcview.events.options import OPTION_OF_RECORD
from tgcview.panels.hotspot.young import age_table
from tgcview.panels.pane import figures
from tgcview.panels.table import record_blocks
from tgcview.widgets.blocks import Bar, Bars, Block, Note, Table, Verbatim


def build(row: Row, entry: Entry | None, clock: Clock) -> list[Block]:
    pause = entry[-1] if entry else None
    safepoint = pause.safepoint if isinstance(pause, Pause) else None
    last_thread = safepoint.last_thread if safepoint and safepoint.threads != 0 else None
    grouped = row.label.what == "quanta" or row.pauses > 1
    blocks: list[Block] = [
        figures(
            ("at", clock.iso(row.at).replace("T", " ")),
            ("longest" if grouped else "pause", units.millis(row.duration_ms)),
            ("to stop threads", units.millis(row.time_to_stop_ms)),
            ("safepoint", (safepoint.operation if safepoint else None) or units.ABSENT),
            ("last to stop", last_thread or units.ABSENT),
        )
    ]
    if entry is None or not isinstance(pause, Work):
        return [
            *blocks,
            Note("The detail of this pause is no longer kept. Its figures still count in every total."),
        ]
    works = [event for event in entry if isinstance(event, Work)]
    blocks.append(Note(" ".join(_explanation(pause, works)), "text"))
    warnings = Counter(warning for work in works for warning in work.warnings)
    blocks += [Note(f"▲ {text}{f' ({n:,} times)' * (n > 1)}", "warning") for text, n in warnings.items()]
    if isinstance(pause, Pause):
        blocks.append(_phases(pause))
    for collection in pause.collections:
        blocks += _collection(collection)
    resizes = [
        (f"{r.action} {r.space}", units.size(r.amount_bytes), units.millis(r.duration_ms), r.reason or "")
        for r in pause.resizes
    ]
    blocks.append(Table("Resizes", ("What", "By", "Took", "Why"), resizes, "<>><"))
    concurrent = [
        (f"{c.type}: {p.name}", units.millis(p.duration_ms))
        for w in works[:-1]
        for c in w.collections
        for p in c.phases
    ]
    concurrent += [
        (f"{stall.kind} stall: {stall.thread}", units.millis(stall.duration_ms))
        for w in works
        for stall in w.stalls
    ]
    concurrent += [
        (f"safepoint: {stop.operation or units.ABSENT}", units.millis(stop.stopped_ms))
        for w in works
        for stop in w.other_safepoints
    ]
    blocks.append(
        Table("Since the previous pause, and not counted in this one", ("Work", "Took"), concurrent)
    )
    records: dict[str, list[TraceRecord]] = {}
    for event in entry:
        if isinstance(event, TraceRecord):
            records.setdefault(OPTION_OF_RECORD[type(event)], []).append(event)
    blocks += record_blocks(records, clock)
    text = "".join(work.text or "" for work in works)
    return [*blocks, Verbatim("The VM's own text", text)] if text else blocks


def _explanation(pause: Work, works: list[Work]) -> list[str]:
    if isinstance(pause, Quanta):
        return [
            f"{pause.count:,} metronome quanta of {units.millis(pause.mean_ms)} on average.",
            "The log does not give each one.",
        ]
    if isinstance(pause, CountedPauses):
        return [
            f"{units.plural(pause.count, 'pause')} of {units.millis(pause.total_ms)} in all, from the JVM's counters.",
            f"Latest cause: {pause.cause or 'not given'}.",
        ]
    assert isinstance(pause, Pause)
    sentences = [
        f"{'' if pause.gc_id is None else f'GC({pause.gc_id}). '}Cause: {pause.cause or 'not given'}."
    ]
    if pause.requested_bytes:
        outcome = {True: "", False: ", and did not get them", None: ""}[pause.satisfied]
        sentences.append(f"A thread needed {units.size(pause.requested_bytes)}{outcome}.")
    if pause.percolate_reason:
        sentences.append(f"The scavenge became a global collection: {pause.percolate_reason}.")
    return sentences + [
        f"A concurrent mark began: {work.kickoff_reason}."
        for work in works
        if work.kickoff_reason and not work.is_cycle
    ]


def _phases(pause: Pause) -> Bars:
    parts = [
        (phase.name, phase.duration_ms) for collection in pause.collections for phase in collection.phases
    ]
    rest = pause.duration_ms - sum(ms for _, ms in parts)
    if parts and rest >= 0.001:
        parts.append(("outside any phase", rest))
    return Bars(
        "Phases", [Bar(name, ms, units.millis(ms), "first", pause.duration_ms or None) for name, ms in parts]
    )


def _collection(c: Collection) -> list[Block]:
    before, after, copying, unloaded = c.before, c.after, c.copying, c.class_unloading
    references = [
        (r.kind, units.count(r.candidates), units.count(r.cleared), units.count(r.enqueued))
        for r in c.references
    ]
    return [
        Note(
            f"{c.type.capitalize()}{', aborted: its copies were undone' if copying and copying.aborted else ''}",
            "accent",
        ),
        figures(
            ("used before", units.size(before.used_bytes if before else None)),
            ("used after", units.size(after.used_bytes if after else None)),
            ("committed", units.size(after.total_bytes if after else None)),
            ("allocated before it", units.size(c.allocation.total_bytes if c.allocation else None)),
            ("copied", units.size(copying.flipped_bytes if copying else None)),
            ("promoted", units.size(copying.tenured_bytes if copying else None)),
            ("compacted", units.size(c.compaction.moved_bytes if c.compaction else None)),
            ("classes unloaded", units.count(unloaded.classes if unloaded else None)),
            ("user", units.millis(c.user_ms)),
            ("system", units.millis(c.system_ms)),
            ("stalled", units.millis(c.stall_ms)),
            ("GC threads", units.count(c.gc_threads)),
            ("metaspace", units.size(after.metaspace_bytes if after else None)),
        ),
        _generations(c),
        *([age_table(copying)] if copying and copying.age_bytes else []),
        *(
            [Note(f"Why it compacted: {c.compaction.reason}.", "text")]
            if c.compaction and c.compaction.reason
            else []
        ),
        Table("", ("References", "Seen", "Cleared", "Queued"), references),
    ]


def _generations(c: Collection) -> Table:
    """For HotSpot's collections, whose log may say nothing else about the spaces."""
    rows = []
    if c.type in ("young", "mixed", "full") and c.before and c.after:
        for name, before, after in zip(
            ("young", "old", "humongous"), _used(c.before), _used(c.after), strict=True
        ):
            if before or after:
                rows.append((name, units.size(before), units.size(after)))
    return Table("", ("Generation", "Before", "After"), rows)


def _used(heap: Heap) -> tuple[int | None, ...]:
    total = heap.nursery_total_bytes
    young = None if total is None else total - (heap.nursery_free_bytes or 0)
    return young, None if heap.tenure_total_bytes is None else heap.tenure_used_bytes, heap.humongous_bytes
