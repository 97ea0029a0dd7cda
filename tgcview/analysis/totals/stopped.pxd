cimport cython

from tgcview.analysis.stop_causes cimport trigger
from tgcview.analysis.totals.sums cimport Occurrences

cdef double SLOW_MS, _TIDYING_MS

@cython.final
cdef class StoppedTotals:
    cdef dict __dict__
    cdef public object by_cause, _cycle
    cdef public double _without_safepoint_ms
    @cython.locals(ms=double, stopping_ms=double, outlast_ms=double)
    cpdef add_pause(self, double at, pause)
    cpdef add_safepoint(self, double ended_at, safepoint)
    cdef _add(self, double at, dict parts, pause, safepoint)
    @cython.locals(known=Occurrences)
    cpdef count(self, cause, double at, double ms, long long count=*)
    @cython.locals(ms=double)
    cdef double _unexplained_ms(self, safepoint) except? -1
