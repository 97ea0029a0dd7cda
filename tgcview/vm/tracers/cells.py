"""The metronome heap by size class: heap counts regions, and sizeClasses counts cells."""

import numpy as np

from tgcview.events import trace_heap
from tgcview.formats.tgc.writing import heap as text
from tgcview.vm.collectors.metronome import Metronome
from tgcview.vm.hooks import CellsCounted
from tgcview.vm.spaces import arraylets
from tgcview.vm.spaces.cells import CELL_BYTES, FREE, LEAF
from tgcview.vm.tracers.view import Report, Reports, VmView
from tgcview.vm_protocol.options import REGION_BYTES


def _cell_classes(view: VmView[Metronome]) -> list[trace_heap.CellClass]:
    cells, objects = view.collector.cells, view.objects
    kinds = cells.kind[(objects.address[1 : objects.top] - cells.base) // REGION_BYTES]
    spines = arraylets.split(objects.size[1 : objects.top], REGION_BYTES)[0]
    columns = (
        CELL_BYTES,
        np.bincount(cells.kind[cells.kind >= 0], minlength=len(CELL_BYTES)),
        np.bincount(kinds, minlength=len(CELL_BYTES)),
        np.array([len(free) for free in cells.free_cells]),
        np.bincount(kinds, spines, len(CELL_BYTES)).astype(np.int64),
    )
    return [trace_heap.CellClass(*row) for row in np.column_stack(columns).tolist()]


def regions_by_class(view: VmView[Metronome], event: CellsCounted) -> Reports:
    cells, cell_classes, classes = view.collector.cells, _cell_classes(view), []
    for each, free in zip(cell_classes, cells.free_cells, strict=True):
        available = int(np.count_nonzero(np.diff(free // REGION_BYTES, prepend=-1)))
        classes.append(trace_heap.SizeClass(each.cell_bytes, each.regions - available, available))
    dark_bytes = {
        each.cell_bytes: each.used_cells * each.cell_bytes - each.object_bytes for each in cell_classes
    }
    record = trace_heap.SizeClassTrace(
        moment=event.moment,
        region_bytes=REGION_BYTES,
        regions=len(cells.kind),
        free_regions=int(np.count_nonzero(cells.kind == FREE)),
        # Only an array can outgrow a region, and it is cut into leaves.
        large_regions=0,
        arraylet_regions=int(np.count_nonzero(cells.kind == LEAF)),
        dark_matter_bytes=sum(dark_bytes.values()),
        classes=tuple(classes),
    )
    yield Report(record, text.size_classes(record, dark_bytes))


def cells_by_class(view: VmView[Metronome], event: CellsCounted) -> Reports:
    if event.moment == "after sweep":
        record = trace_heap.CellsTrace(
            view.gc_count, tuple(each for each in _cell_classes(view) if each.regions)
        )
        yield Report(record, text.cells(record))
