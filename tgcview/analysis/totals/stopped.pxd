cimport cython

from tgcview.analysis.totals.sums cimport Occurrences


@cython.final
cdef class StoppedTotals:
    cdef dict __dict__
    cdef public object by_cause, _cycle
    cdef public double _without_safepoint_ms
    @cython.locals(ms=double, stopping_ms=double, outlast_ms=double)
    cpdef add_pause(self, double at, pause)
    @cython.locals(known=Occurrences)
    cpdef count(self, cause, double at, double ms, long long count=*)
    @cython.locals(ms=double)
    cdef double _unexplained_ms(self, safepoint) except? -1
