cimport cython


@cython.final
cdef class Columns:
    cdef dict __dict__
    cdef public object at, duration_ms, time_to_stop_ms, label, allocated_bytes, tenured_bytes
    cdef public object used_before_bytes, used_after_bytes, total_bytes, free_bytes
    cdef public bytearray kind
    cdef public list labels
    cdef list _pending
    cdef dict _label_numbers
    cpdef add_pause(self, at, pause, allocated, tenured, cycles)
    cpdef add_cycle(self, at, work)
    cdef _label(self, pause, cause, cycles)
