"""Views of free space: heap, sizeClasses, largeAllocation and largeAllocationVerbose."""

from collections import Counter
from collections.abc import Sequence

from tgcview import units
from tgcview.events.trace_heap import (
    CellsTrace,
    FragmentationTrace,
    FreeSize,
    FreeSizesTrace,
    HeapStatsTrace,
    LargeAllocationNote,
    LargeAllocationTrace,
    LargeSizesTrace,
    SizeClassTrace,
)
from tgcview.panels.openj9.options.common import columns, figures, only, ranking, short_size, warn_if
from tgcview.widgets.blocks import Block, Content, Note, Table


def heap(records: Sequence[HeapStatsTrace | FragmentationTrace | SizeClassTrace]) -> Content:
    """Free space across tenure after the last sweep, and the length of the free list. Dark matter is free
    space in gaps too small to use; only a compaction gets it back. Under metronome it shows the regions given
    to each object size."""
    if isinstance(records[-1], SizeClassTrace):
        return _size_classes(records[-1])
    stats, sweeps = only(HeapStatsTrace, records), only(FragmentationTrace, records)
    overview: list[Block] = []
    detail: list[Block] = []
    if stats:
        last = stats[-1]
        overview.append(
            figures(
                ("allocated", units.size(last.allocated_bytes)),
                ("discarded", units.size(last.discarded_bytes)),
                ("free entries", units.count(last.free_entries)),
                ("searches", units.count(last.searches)),
            )
        )
        entries = [each.free_entries for each in stats]
        (detail if sweeps else overview).append(
            columns("Free entries at each collection", entries, units.count)
        )
    if sweeps:
        sweep = sweeps[-1]
        overview.append(
            figures(
                ("tenure", units.size(sweep.tenure_bytes)),
                ("free", units.size(sweep.free_bytes)),
                (
                    "dark matter",
                    units.size(sweep.dark_matter_bytes),
                    warn_if(sweep.dark_matter_bytes > 0.15 * sweep.tenure_bytes),
                ),
                ("sweep", units.millis(sweep.sweep_ms)),
            )
        )
        free = [100 * each.free_bytes / each.size_bytes if each.size_bytes else None for each in sweep.ranges]
        title = "Free share of tenure after the last sweep, from low addresses to high"
        overview.append(columns(title, free, units.percent, range(1, len(free) + 1), top=100))
        rows = [
            (
                f"{each.address:#x}",
                *map(units.size, (each.size_bytes, each.free_bytes, each.dark_matter_bytes)),
            )
            for each in sweep.ranges
        ]
        detail.append(Table("Tenure by address", ("from", "size", "free", "dark matter"), rows))
    return Content(overview, detail)


def _size_classes(last: SizeClassTrace) -> Content:
    used = [each for each in last.classes if each.full_regions or each.available_regions]
    rows = [
        (units.size(each.cell_bytes), units.count(each.full_regions), units.count(each.available_regions))
        for each in used
    ]
    return Content(
        [
            figures(
                (
                    "free regions",
                    f"{last.free_regions:,} of {last.regions:,}",
                    warn_if(last.moment == "out of memory"),
                ),
                ("large", units.count(last.large_regions)),
                ("arraylet", units.count(last.arraylet_regions)),
                ("dark matter", units.size(last.dark_matter_bytes)),
            ),
            columns(
                f"Regions of {units.size(last.region_bytes)} by cell size in bytes, {last.moment}",
                [each.full_regions + each.available_regions for each in used],
                units.count,
                (each.cell_bytes for each in used),
            ),
        ],
        [Table("Size classes", ("cell", "full regions", "with room"), rows)],
    )


def cells(records: Sequence[CellsTrace]) -> Content:
    """Metronome cuts each region into cells of one size, and an object takes the smallest cell that holds it.
    Rounding is the space that objects leave unused in cells. A free cell serves only its own size, so much
    space in one class's free cells is lost to the others. Only the simulated VM has this option."""
    classes = records[-1].classes
    used = sum(each.used_cells * each.cell_bytes for each in classes)
    needed = sum(each.object_bytes for each in classes)
    free = {f"{each.cell_bytes:,} B": each.free_cells * each.cell_bytes for each in classes}
    rows = [
        (
            f"{each.cell_bytes:,} B",
            *map(units.count, (each.regions, each.used_cells, each.free_cells)),
            units.share(each.used_cells, each.used_cells + each.free_cells),
            units.size(each.used_cells * each.cell_bytes - each.object_bytes),
        )
        for each in classes
    ]
    return Content(
        [
            figures(
                ("classes in use", units.count(len(classes))),
                ("objects", units.size(needed)),
                ("rounding", f"{units.size(used - needed)} ({units.share(used - needed, used)})"),
                ("in free cells", units.size(sum(free.values()))),
            ),
            columns(
                "Live bytes by cell size, after the last sweep",
                [each.object_bytes for each in classes],
                units.size,
                (each.cell_bytes for each in classes),
            ),
            ranking("Free space that only one size can use", free.items(), units.size),
        ],
        [Table("Size classes", ("cell", "regions", "used", "free", "full", "rounding"), rows)],
    )


def large_allocation(records: Sequence[LargeAllocationTrace | LargeAllocationNote]) -> Content:
    """The VM's estimate of how much of tenure's free space is in pieces too small for what the application
    usually allocates. A high share brings global collections and compactions while the heap still looks
    roomy."""
    reports = only(LargeAllocationTrace, records)
    estimates = [(each.free_bytes, each.unusable_bytes or 0) for each in reports if each.free_bytes]
    notes = Counter(note.text for note in only(LargeAllocationNote, records))
    free, unusable = estimates[-1] if estimates else (None, None)
    shares = [100 * part / whole for whole, part in estimates]
    cost = max((each.merge_ms + (each.estimate_ms or 0) for each in reports), default=None)
    overview: list[Block] = [
        figures(
            ("tenure free", units.size(free)),
            ("unusable", units.size(unusable)),
            ("share", units.share(unusable, free), warn_if(bool(shares) and shares[-1] > 50)),
            ("cost, at most", units.millis(cost)),
        ),
        columns("Unusable share of free space, at each estimate", shares, units.percent)
        if estimates
        else Note("The VM made no estimate of fragmentation in these collections."),
    ]
    detail: list[Block] = []
    if notes:
        rows = [(text, units.count(count)) for text, count in notes.most_common()]
        detail.append(Table("Events that distort the estimate", ("event", "times"), rows))
    return Content(overview, detail)


def _by_power_of_two(sizes: Sequence[FreeSize]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for each in sizes:
        totals[max(0, each.size_bytes.bit_length() - 1)] += each.total_bytes
    return totals


def large_sizes(records: Sequence[LargeSizesTrace | FreeSizesTrace]) -> Content:
    """Tenure's free bytes by the size of the piece that they are in, and the most common sizes allocated
    outside TLHs. Trouble starts when most free bytes are in pieces smaller than those allocations."""
    tables = {
        (each.averaged, each.space): each.sizes for each in only(LargeSizesTrace, records) if each.sizes
    }
    largest = max((size.size_bytes for sizes in tables.values() for size in sizes), default=None)
    overview: list[Block] = [figures(("largest common allocation", units.size(largest)))]
    detail: list[Block] = []
    for last in only(FreeSizesTrace, records)[-1:]:
        free, unusable = _by_power_of_two(last.free), _by_power_of_two(last.unusable)
        powers = range(min(free, default=0), max(free, default=-1) + 1)
        overview += [
            figures(
                ("free entries", units.count(sum(each.count for each in last.free))),
                ("holding at least", units.size(free.total())),
                ("unusable", units.size(unusable.total() if unusable else None)),
            ),
            columns(
                "Tenure's free bytes by size of entry",
                [free[power] for power in powers],
                units.size,
                (short_size(1 << power) for power in powers),
            ),
        ]
        entries = [
            (units.size(each.size_bytes), units.count(each.count), units.size(each.total_bytes))
            for each in last.free
        ]
        detail.append(Table("Free entries", ("from", "entries", "at least"), entries))
    for (averaged, space), sizes in sorted(tables.items()):
        rows = [
            (f"{each.size_bytes:,} B", units.percent(each.percent) if averaged else units.count(each.count))
            for each in sizes
        ]
        title = f"Allocations outside TLHs in {space}, {'on average' if averaged else 'when last seen'}"
        detail.append(Table(title, ("size", "share of bytes" if averaged else "objects"), rows))
    return Content(overview, detail)
