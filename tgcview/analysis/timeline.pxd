cimport cython


@cython.final
cdef class Timeline:
    cdef dict __dict__
    cdef public double ahead_s
    cdef double _end, _latest
    cdef object _start, _last_pause
    cpdef double reach(self, double wall_s) except? -1
    cpdef extend(self, double wall_s, double at_most_s)
    cpdef double pause(self, double wall_s, interval_s, double duration_s) except? -1
