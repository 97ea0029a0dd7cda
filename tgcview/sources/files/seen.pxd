cimport cython

@cython.final
cdef class SeenWork:
    cdef dict _buckets
    cpdef bint add(self, tuple key) except -1

@cython.locals(high=cython.longlong, low=cython.longlong, bits=cython.longlong)
cdef _entry(position, fingerprint)
