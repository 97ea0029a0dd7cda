cimport cython

from tgcview.formats.hotspot.line_shapes cimport LineShape, decimal_at, integer_at

cdef Py_ssize_t _TIME, _UPTIME, _MILLIS, _LATER_MILLIS, _NANOS, _LATER_NANOS, _PID, _TID
cdef double _WALL_FROM_MS

@cython.final
@cython.no_gc
cdef class Stamp:
    cdef readonly object utc_s, utc_offset_s, uptime_s, pid
    cdef readonly str clock

@cython.final
cdef class StampReader:
    cdef str _line, _hour, _zone
    cdef Stamp _stamp
    cdef double _hour_ms
    cdef object _offset_s

    cpdef Stamp read(self, str line, LineShape shape)
    @cython.locals(utc_s=object, uptime_s=object, offset_s=object)
    cdef Stamp _parse(self, str line, tuple spans)
    cdef object _utc_s(self, str line, Py_ssize_t at)

cdef bint _has(tuple spans, Py_ssize_t group) except -1
cdef double _number(str line, tuple spans, Py_ssize_t group) except -1
