cimport cython

from tgcview.analysis.totals.allocation cimport AllocationTotals
from tgcview.analysis.totals.cpu cimport CpuTotals
from tgcview.analysis.totals.pauses cimport PauseTotals
from tgcview.analysis.totals.safepoints cimport SafepointTotals
from tgcview.analysis.totals.stopped cimport StoppedTotals
from tgcview.analysis.totals.sums cimport SumsByName
from tgcview.analysis.totals.young cimport YoungTotals

cdef frozenset _WHOLE_HEAP_CYCLES

@cython.final
cdef class Totals:
    cdef dict __dict__
    cdef public PauseTotals pauses
    cdef public StoppedTotals stopped
    cdef public AllocationTotals allocation
    cdef public YoungTotals young
    cdef public SafepointTotals safepoints
    cdef public CpuTotals cpu
    cdef public object heap, compaction, cycles
    cpdef add_pause(self, double at, pause)
    @cython.locals(ended=dict, by_collection=SumsByName)
    cpdef add_work(self, double at, work, bint logged=*)
    cdef _add_rare(self, double at, work)
