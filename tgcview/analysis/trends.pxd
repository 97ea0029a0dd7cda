cimport cython

from tgcview.analysis.trend cimport BoundedSeries


@cython.final
cdef class Trends:
    cdef dict __dict__
    cdef public BoundedSeries metaspace, finalizers, ordinary_pause_ms
    cdef public object metaspace_committed_bytes, committed_bytes
    cdef public set young_sizes
    cpdef add_heap(self, double at, before, after)
