cimport cython


@cython.final
cdef class Occurrences:
    cdef public long long count
    cdef public double total_ms, most_ms, first, last
    cpdef add(self, double at, double ms, long long count=*)
