cimport cython


@cython.final
cdef class PauseTotals:
    cdef dict __dict__
    cdef public long long count
    cdef public double total_ms
    cdef public list longest
    cdef public object ms_by_cause, recent
    cpdef add(self, double at, pause)
