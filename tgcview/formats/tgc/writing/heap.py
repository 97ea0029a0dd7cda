"""heap, sizeClasses, dump and terse."""

from collections.abc import Iterable, Mapping

from tgcview.events import trace_heap
from tgcview.formats.tgc.writing import Lines, percent, to_the_second


def statistics(record: trace_heap.HeapStatsTrace) -> Lines:
    yield "------------- Heap Statistics -------------"
    for label, value in (
        ("Heap Allocated Count:", record.allocations),
        ("Heap Allocated Bytes:", record.allocated_bytes),
        ("Heap Discarded Bytes:", record.discarded_bytes),
        ("Heap Search Count:", record.searches),
        ("Heap Free After Last GC:", record.free_after_last_gc_bytes),
        ("Freelist Size:", record.free_entries),
        ("Deferred Size:", record.deferred_entries),
    ):
        yield f"{label:31}{value:12}"


def fragmentation(record: trace_heap.FragmentationTrace, time_s: float) -> Lines:
    yield f'------- Micro Fragment Statistics timestamp="{to_the_second(time_s)}" ---------'
    yield "   address start - address end     ( size)     free KBytes(   Pct) fragment KBytes(   Pct)"
    for each in record.ranges:
        parts = (
            f"{size >> 10:14}KB({percent(size, each.size_bytes):5.2f}%)"
            for size in (each.free_bytes, each.dark_matter_bytes)
        )
        end = each.address + each.size_bytes
        yield f"{each.address:016X} - {end:016X}({each.size_bytes >> 20:3}MB){''.join(parts)}"
    free, dark = (
        f"{size:13}({size >> 20}MB, {percent(size, record.tenure_bytes):5.2f}%)"
        for size in (record.free_bytes, record.dark_matter_bytes)
    )
    yield f"Tenure({record.tenure_bytes >> 20}MB) Free Size:\t\t{free}, Micro Fragment Size:\t{dark}"
    yield f'Sweep Time(ms): total="{record.sweep_ms:.3f}", DarkMatter Samples: 0'


def size_classes(record: trace_heap.SizeClassTrace, dark_bytes: Mapping[int, int]) -> Lines:
    """`dark_bytes` is by the size of a cell."""
    yield f">>> {record.moment.title().replace(' Of ', ' of '):>32} "
    yield ">>> sizeClass | full | available               | total | dark    | cache"
    yield ">>> " + "=" * 68
    for number, each in enumerate(record.classes, 1):
        regions = each.full_regions + each.available_regions
        dark = percent(dark_bytes[each.cell_bytes], regions * record.region_bytes)
        yield (
            f">>> {number:2}: {each.cell_bytes:5} | {each.full_regions:4} | {each.available_regions:5}"
            f"{f' {0:5}' * 3} | {regions:5} | {dark:6.2f}% | {0:5}"
        )
    full = sum(each.full_regions for each in record.classes)
    available = sum(each.available_regions for each in record.classes)
    dark = percent(record.dark_matter_bytes, record.regions * record.region_bytes)
    for line in (
        f"region size {record.region_bytes}",
        f"arraylet leaf size {record.region_bytes}",
        f"small total (full, available) region count {full + available} ({full}, {available})",
        f"large full region count {record.large_regions}",
        f"arraylet full region count {record.arraylet_regions}",
        "arraylet available region count 0",
        f"free region count {record.free_regions}",
        "mutliFree region count 0",
        "coalesce region count 0",
        f"total region count {record.regions}",
        f"dark matter total bytes {record.dark_matter_bytes} ({dark:.2f}% of heap)",
        "allocation cache total bytes 0 (0.00% of heap)",
        "-" * 55,
    ):
        yield f">>> {line}"
    if record.moment != "before sweep":
        yield f">>> minimum free entry size: {record.classes[0].cell_bytes}"


def cells(record: trace_heap.CellsTrace) -> Lines:
    """OpenJ9 has no format for this option."""
    yield f'<sizeClasses gc="{record.gc_count}">'
    for each in record.classes:
        yield (
            f'\t<sizeClass cellBytes="{each.cell_bytes}" regions="{each.regions}" usedCells="{each.used_cells}"'
            f' freeCells="{each.free_cells}" objectBytes="{each.object_bytes}" />'
        )
    yield "</sizeClasses>"


def dump(gc_count: int, gaps: Iterable[tuple[int, int, int, str | None]]) -> Lines:
    """Each gap's address and size, and the size and class of the object after it, if there is one."""
    yield f"<GC({gc_count}) Dumping Middleware Heap free blocks"
    for address, size, object_size, name in gaps:
        neighbour = f" -- x{object_size:016X} {name}" if name else ""
        yield f"<GC({gc_count}) {address:016X} freelen=x{size:016X}{neighbour}>"


def terse(gc_count: int, at_end: bool, entries: Iterable[tuple[int, int, str | None]]) -> Lines:
    """The address, size and class of each object. A hole has no class."""
    yield f"** gc({gc_count}) done **" if at_end else f"*** gc({gc_count}) ***"
    for address, size, name in entries:
        entry = f"a x{size:016X} {name}" if name else f"f x{size:016X}"
        yield f"*DH({gc_count})* {address:016X} {entry}"
