"""exclusiveaccess, backtrace, numa, excessivegc, concurrent, cardcleaning and the compaction options."""

from collections.abc import Sequence
from statistics import pstdev

from tgcview.events import trace, trace_collector, trace_regions
from tgcview.formats.tgc.writing import Lines, to_the_second

_REASON_CODES = {
    "no compaction": 0,
    "compact to meet allocation": 1,
    "heap fragmented": 2,
    "low free space (less than 4%)": 5,
    "very low free space (less than 128kB)": 6,
    "forced compaction": 7,
    "compact to aid heap contraction": 11,
    "compact on aggressive collection": 12,
    "micro fragmentation": 14,
}
_TIMING_WIDTHS = (5, 7, 8, 8, 11, 8, 8, 8, 11, 9, 10, 11, 8, 8, 8, 11)


def exclusive_access(record: trace.ExclusiveAccessTrace) -> Lines:
    yield (
        f'ExclusiveAccess Time(ms): total="{record.total_ms:.3f}", preAcquire="{record.pre_acquire_ms:.3f}",'
        f' postAcquire="{record.post_acquire_ms:.3f}"'
    )


def backtrace(record: trace_collector.BacktraceTrace, address: int) -> Lines:
    yield f'"{record.thread}" (0x{address:016X})'


def numa(record: trace.NumaTrace) -> Lines:
    for each in record.nodes:
        yield (
            f"NUMA node {each.node} has {each.regions} regions ({each.committed_regions} committed,"
            f" {each.free_regions} free) {each.threads} threads ({each.gc_threads} GC threads)"
        )


def excessive_gc(record: trace_collector.ExcessiveGcTrace, heap_bytes: int, max_heap_bytes: int) -> Lines:
    start = f'\texcessiveGC: gcid="{record.gc_count}"'
    yield (
        f'{start} intimems="{record.gc_ms:.3f}" outtimems="{record.application_ms:.3f}"'
        f' percent="{record.gc_percent:.2f}" averagepercent="{record.average_percent:.2f}" '
    )
    if record.reclaimed_percent is not None:
        start += f' percentreclaimed="{record.reclaimed_percent:.2f}"'
        # "maxiumumsize" is the VM's spelling.
        yield (
            f'{start} freedelta="{record.reclaimed_bytes}" activesize="{heap_bytes}"'
            f' currentsize="{heap_bytes}" maxiumumsize="{max_heap_bytes}" '
        )
    if record.raised:
        yield f'{start} minimum="{record.minimum_percent:.2f}" excessive gc raised '


def background_mark(record: trace_collector.BackgroundMarkTrace) -> Lines:
    start, after = f"<CONCURRENT GC BK thread 0x{record.thread_address:08x}", f"after GC({record.after_gc})"
    if record.traced_bytes is None:
        yield f"{start} activated {after}>"
    else:
        yield f"{start} (started {after}) traced {record.traced_bytes}>"


def card_cleaning(record: trace_collector.CardCleaningTrace, passes: Sequence[tuple[int, int]]) -> Lines:
    """For each concurrent pass, what was free as it began, and its cards."""

    def phases(values: Sequence[int], count: int) -> str:
        return " ".join(f'Phase{n + 1}= "{values[n] if n < len(values) else 0}"' for n in range(count))

    free, cards = ([each[column] for each in passes] for column in (0, 1))
    yield f"Card cleaning for GC({record.gc_count})"
    yield f'  concurrent card cleaning KO: Threshold="{record.threshold_bytes}" {phases(free, 3)} '
    yield f'  concurrent cards cleaned: {phases(cards, 3)} Total= "{record.concurrent_cards}" '
    yield f'  final cards cleaned: {phases([record.final_cards], 2)} Total= "{record.final_cards}" '


def thread_cards(record: trace_collector.ThreadCardsTrace, time_s: float) -> Lines:
    yield f'<cardcleaning timestamp="{to_the_second(time_s)}">'
    for each in record.threads:
        yield f'\t<thread id="{each.thread}" cardcleaningtime="{each.duration_ms:.3f}" cardscleaned="{each.cards}" />'
    yield f'\t<total cardcleaningtime="{record.total_ms:.3f}" cardscleaned="{record.cards}" />'
    yield "</cardcleaning>"


def compaction(record: trace.CompactionTrace) -> Lines:
    def spread(field: str) -> str:
        values = [getattr(thread, field) for thread in record.threads]
        return f"{sum(values)} (min={min(values)}, max={max(values)}, stddev={pstdev(values):.2f})"

    start, reason = f"Compact({record.gc_count}):", record.reason or "no compaction"
    yield f"{start} reason = {_REASON_CODES[reason]} ({reason})"
    for each in record.threads:
        own = f"{start} Thread {each.thread},"
        yield f"{own} setup stage: {int(each.setup_ms)} ms."
        yield (
            f"{own} move stage: handled {each.moved_objects} objects in {int(each.move_ms)} ms,"
            f" bytes moved {each.moved_bytes}."
        )
        yield (
            f"{own} fixup stage: handled {each.fixup_objects} objects in {int(each.fixup_ms)} ms,"
            f" root fixup time {int(each.root_fixup_ms)} ms."
        )
    moved = f"{spread('moved_objects')} objects, bytes moved {spread('moved_bytes')}"
    yield f"{start} Summary, move stage: handled {moved}."
    yield f"{start} Summary, fixup stage: handled {spread('fixup_objects')} objects."


def compact_scores(record: trace_regions.CompactScoresTrace) -> Lines:
    start = f"Compact({record.gc_count}):"
    for name, counts in (("All", record.all_regions), ("Compact", record.chosen_regions)):
        yield f"{start} For {name} Regions:"
        yield f"{start} region count: {sum(counts)}"
        yield f"{start} Score distribution:"
        yield f"{start} Range:      {''.join(f'<= {bound}'.rjust(7) for bound in trace_regions.SCORE_BOUNDS)}"
        yield f"{start} Region Count:{' '.join(f'{count:6}' for count in counts)}"


def compact_timing(record: trace_regions.CompactTimingTrace) -> Lines:
    yield "WriteOnceCompact timing details (times in microseconds):"
    yield (
        "Thread flush leaftag datainit clearmap remsetclear planning reportmove     move (   stall) fixuppacket"
        " fixupleaf fixuproots recyclebits  rebuild (   stall) clearmap rebuildnext"
    )
    for each in record.threads:
        cells = (
            f"({round(1000 * ms):{width}})" if step.endswith("stall") else f"{round(1000 * ms):{width}}"
            for step, ms, width in zip(
                trace_regions.COMPACT_STEPS, each.steps_ms, _TIMING_WIDTHS, strict=True
            )
        )
        yield f"{each.thread:5}: {' '.join(cells)}"
