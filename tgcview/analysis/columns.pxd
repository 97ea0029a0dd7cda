cimport cython

cdef double _NAN
cdef Py_ssize_t _ROW_NUMBERS, _PENDING_ROWS

@cython.final
cdef class Columns:
    cdef dict __dict__
    cdef public object at, duration_ms, time_to_stop_ms, label, allocated_bytes, tenured_bytes
    cdef public object used_before_bytes, used_after_bytes, total_bytes, free_bytes
    cdef public bytearray kind
    cdef public list labels
    cdef public Columns cycles
    cdef object _pending
    cdef double[::1] _numbers
    cdef Py_ssize_t _filled
    cdef list _pending_labels
    cdef dict _label_numbers
    cdef bytearray _kind_of_label
    cdef double _last_cycle_at
    cpdef add_pause(self, double at, pause, double allocated, double tenured, cycles)
    cpdef add_cycle(self, double at, work)
    cpdef flush(self)
    @cython.locals(numbers=cython.double[::1], n=Py_ssize_t)
    cdef _add_row(
        self, double at, label, double duration_ms, double stop_ms, double allocated, double tenured,
        double before, double after, double total, double free,
    )
    cdef _label(self, pause, cause, cycles)
