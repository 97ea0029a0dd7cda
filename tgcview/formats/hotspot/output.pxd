cimport cython

from tgcview.formats.hotspot.decorations cimport Stamp
from tgcview.formats.hotspot.details cimport Details, to_microseconds
from tgcview.formats.hotspot.line_shapes cimport Int
from tgcview.formats.hotspot.pauses cimport Meter, Sizes

@cython.final
@cython.no_gc
cdef class Ended:
    cdef public Int gc_id
    cdef public double duration_ms, end_s
    cdef public object title, uptime_s
    cdef public Sizes sizes
    cdef public Details details
    cdef public bint began_young

@cython.final
cdef class Output:
    cdef public Stamp first
    cdef public Meter meter
    cdef public Ended held
    cdef public str clock
    cdef public bint at_startup, opened
    cdef public object header, first_id
    cdef object _emit, _pause_uptime_s
    cdef double _reached_s
    cdef Int _highest_id

    cpdef double time_s(self, Stamp stamp, gc_id) except? -1
    cpdef hold(self, Ended ended)
    cpdef release(self, safepoint=*)
    cpdef event(self, event, double time_s)
    cdef _pause(self, Ended ended, safepoint)
    cdef _send(self, event, double start_s, double end_s)
