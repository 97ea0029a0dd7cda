cimport cython


@cython.final
cdef class Sums:
    cdef public long long count
    cdef public object total, most


@cython.final
cdef class SumsByName:
    cdef public dict _sums
    cpdef add(self, name, amount=*)
    @cython.locals(sums=Sums)
    cpdef add_group(self, name, long long count, total, most)


@cython.final
cdef class Occurrences:
    cdef public long long count
    cdef public double total_ms, most_ms, first, last
    cpdef add(self, double at, double ms, long long count=*)
