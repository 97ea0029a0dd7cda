cimport cython

from tgcview.analysis.totals.sums cimport Occurrences


@cython.final
cdef class HeapPressure:
    cdef dict __dict__
    cdef public Occurrences thrashing
    cdef Occurrences _series
    cdef double _swept_until
    cdef tuple _last_full
    cpdef check_last_resort(self, double at, pause, full)
    cpdef add_sweep(self, double at, pause, swept)
