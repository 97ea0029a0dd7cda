cimport cython

from tgcview.analysis.totals.sums cimport SumsByName

cdef int _LONGEST

@cython.final
cdef class PauseTotals:
    cdef dict __dict__
    cdef public long long count
    cdef public double total_ms
    cdef public list longest
    cdef public SumsByName ms_by_cause
    cdef public object recent
    @cython.locals(ms=object)
    cpdef add(self, double at, pause)
