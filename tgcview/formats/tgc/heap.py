"""heap: counters at the start of a collection, fragmentation after a sweep, and size classes."""

from tgcview.events.trace_heap import (
    CellClass,
    CellsTrace,
    FragmentationTrace,
    HeapRange,
    HeapStatsTrace,
    SizeClass,
    SizeClassTrace,
)
from tgcview.formats.tgc.grammar import ENDS, FLUSHED, MAX_ROWS, Line, Openers, Report, expect, rows_until

_STATS = Line("------------- Heap Statistics -------------")
_COUNTERS = tuple(
    Line(f"{label}: %d")
    for label in (
        "Heap Allocated Count",
        "Heap Allocated Bytes",
        "Heap Discarded Bytes",
        "Heap Search Count",
        "Heap Free After Last GC",
        "Freelist Size",
        "Deferred Size",
    )
)

_FRAGMENTS = Line('------- Micro Fragment Statistics timestamp="%q" ---------')
_RANGE_HEADER = Line("address start - address end %s")
_RANGE = Line("%x - %x( %dMB) %dKB( %g%) %dKB( %g%)")
_TENURE = Line("Tenure(%dMB) Free Size: %d(%dMB, %g%), Micro Fragment Size: %d(%dMB, %g%)")
_SWEEP = Line('Sweep Time(ms): total="%f", DarkMatter Samples: %d')

_REGIONS = Line(">>> %r", "Before Sweep|After Sweep|Out of Memory")
_SIZE_CLASS = Line(">>> %d: %d | %d | %*| %d | %g% | %i")
_FIGURE = Line(">>> %r %i %s", r"[A-Za-z][A-Za-z ]{1,40}?(?:count|size|bytes)")
_REGIONS_END = Line(">>> %r", "-{20,}+")
_REGION_LINES = (
    _SIZE_CLASS,
    _FIGURE,
    _REGIONS_END,
    Line(">>> %r%s", r"sizeClass \||={20}|small total \("),
)
_MINIMUM_ENTRY = Line(">>> minimum free entry size: %d")

_CELLS = Line('<sizeClasses gc="%d">')
_CELL_CLASS = Line('<sizeClass cellBytes="%d" regions="%d" usedCells="%d" freeCells="%d" objectBytes="%d" />')
_CELLS_END = Line("</sizeClasses>")


def _stats() -> Report:
    counters = []
    for line in _COUNTERS:
        counters += yield from expect(line)
    return HeapStatsTrace(*counters)


def _fragments(_time: str) -> Report:
    yield from expect(_RANGE_HEADER)
    rows, (tenure_mib, free, _, _, dark, _, _) = yield from rows_until(_RANGE, _TENURE)
    came, values = yield _SWEEP, FLUSHED
    ranges = tuple(HeapRange(row[0], max(0, row[1] - row[0]), row[3] << 10, row[5] << 10) for row in rows)
    return FragmentationTrace(tenure_mib << 20, free, dark, values[0] if came is _SWEEP else None, ranges)


def _size_classes(moment: str) -> Report:
    classes: list[SizeClass] = []
    figures: dict[str, int] = {}
    while True:
        came, values = yield _REGION_LINES
        if came is _SIZE_CLASS:
            classes.append(SizeClass(values[1], values[2], sum(values[3])))
        elif came is _FIGURE:
            figures[values[0]] = values[1] % 2**32
        elif came is _REGIONS_END:
            break
        if came in ENDS or len(classes) + len(figures) > MAX_ROWS:
            return None
    if moment != "Before Sweep":
        yield _MINIMUM_ENTRY, FLUSHED
    try:
        return SizeClassTrace(
            moment.lower(),
            figures["region size"],
            figures["total region count"],
            # "mutliFree" is the VM's spelling.
            sum(figures[f"{kind} region count"] for kind in ("free", "mutliFree", "coalesce")),
            figures["large full region count"],
            figures["arraylet full region count"] + figures["arraylet available region count"],
            figures["dark matter total bytes"],
            tuple(classes),
        )
    except KeyError:
        return None


def _cells(gc_count: int) -> Report:
    rows, _ = yield from rows_until(_CELL_CLASS, _CELLS_END)
    return CellsTrace(gc_count, tuple(CellClass(*row) for row in rows))


OPENERS: Openers = {_CELLS: _cells, _STATS: _stats, _FRAGMENTS: _fragments, _REGIONS: _size_classes}
