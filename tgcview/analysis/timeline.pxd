cimport cython

cdef double _SLACK_S

@cython.final
cdef class Timeline:
    cdef dict __dict__
    cdef public double ahead_s
    cdef double _end, _latest, _last_pause
    cdef object _start
    @cython.locals(at=double)
    cpdef double reach(self, double wall_s) except? -1
    @cython.locals(at=double)
    cpdef extend(self, double wall_s, double at_most_s)
    @cython.locals(at=double)
    cpdef double pause(self, double wall_s, double interval_s, double duration_s) except? -1
