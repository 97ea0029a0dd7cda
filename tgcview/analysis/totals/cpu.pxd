cimport cython


@cython.final
cdef class CpuTotals:
    cdef public double timed_ms, user_ms, system_ms
    cdef public object stall_ms
    @cython.locals(timed_ms=double, user_ms=double, system_ms=double)
    cpdef add(self, collection)
