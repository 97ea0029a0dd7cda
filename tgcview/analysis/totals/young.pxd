cimport cython


@cython.final
cdef class YoungTotals:
    cdef dict __dict__
    cdef public long long count
    cdef public object flipped_bytes, failed_flip_bytes, tenured_bytes, tenure_age, tilt_percent, recent
    cpdef add(self, copying, bint logged)
