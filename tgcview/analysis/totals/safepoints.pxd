cimport cython

from tgcview.analysis.totals.sums cimport SumsByName


@cython.final
cdef class SafepointTotals:
    cdef dict __dict__
    cdef public long long count
    cdef public object to_stop_ms, max_to_stop_ms
    cdef public SumsByName ms_by_last_thread, stopped_ms_by_operation, to_stop_ms_by_operation
    cpdef add(self, safepoint)
    cpdef add_without_pause(self, safepoint)
    cdef _add_operation(self, safepoint)
