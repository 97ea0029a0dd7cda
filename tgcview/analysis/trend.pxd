cimport cython


@cython.final
cdef class BoundedSeries:
    cdef public list points
    cdef bint _lowest
    cdef Py_ssize_t _most
    cdef double _origin, _width_s, _slice_end
    @cython.locals(points=list)
    cpdef add(self, double at, value)
    cdef double _slice(self, double at) except? -1
    cdef _widen(self)


cpdef lower(one, other)
