cimport cython

from tgcview.analysis.floor cimport Floor
from tgcview.analysis.pressure cimport HeapPressure
from tgcview.analysis.totals.combined cimport Totals
from tgcview.analysis.trend cimport BoundedSeries
from tgcview.analysis.trends cimport Trends

cdef frozenset _SWEEPING, _MARKING, _ASKED_FOR, _ORDINARY
cdef double SLOW_MS

@cython.final
cdef class Evidence:
    cdef dict __dict__
    cdef Totals _totals
    cdef public Floor floor
    cdef public HeapPressure pressure
    cdef public Trends trends
    cdef public BoundedSeries paused
    cdef public double own_ms
    cdef public object old_at_start, by_last_cycle
    cdef bint _cycle_ended
    @cython.locals(ms=double, stop_ms=double)
    cpdef add_pause(self, double at, pause, bint counted=*)
    cpdef add_work(self, double at, work)
    cdef _add_use(self, double at, used_bytes, bint swept)
