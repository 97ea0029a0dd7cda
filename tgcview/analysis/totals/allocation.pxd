cimport cython

from tgcview.analysis.totals.sums cimport SumsByName


@cython.final
cdef class AllocationTotals:
    cdef dict __dict__
    cdef public bint known
    cdef public object total_bytes, tlh_bytes, discarded_bytes, discarded_out_of_bytes
    cdef public SumsByName bytes_by_top_thread
    cpdef add(self, allocation)
