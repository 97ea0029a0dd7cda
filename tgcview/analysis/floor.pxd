cimport cython

from tgcview.analysis.trend cimport BoundedSeries, lower


@cython.final
cdef class Floor:
    cdef dict __dict__
    cdef public long long cycles, kept_cycles, freeing_cycles
    cdef public BoundedSeries confirmed, since, allocated
    cdef public object level, first, latest, freed_bytes
    cdef object _allocated, _bound, _lowest, _peak
    cdef long long _wait
    cdef bint _freeing, _freed_lately
    cpdef add_collection(self, collection, used_bytes)
    cpdef add(self, double at, used_bytes, allocated_bytes, bint ends_cycle, bint swept)
    cdef _begin(self, long long wait)
    cdef _confirm(self, tuple floor)
