cimport cython

from tgcview.analysis.totals.pauses cimport PauseTotals
from tgcview.analysis.totals.stopped cimport StoppedTotals


@cython.final
cdef class Totals:
    cdef dict __dict__
    cdef public PauseTotals pauses
    cdef public StoppedTotals stopped
    cdef public object heap, allocation, young, cycles, safepoints, cpu
    cpdef add_pause(self, double at, pause)
    @cython.locals(ended=dict)
    cpdef add_work(self, double at, work, bint logged=*)
    cdef _add_rare(self, double at, work)
