cimport cython

from tgcview.formats.hotspot.decorations cimport Stamp, StampReader
from tgcview.formats.hotspot.line_shapes cimport LineShape
from tgcview.formats.hotspot.messages cimport Messages
from tgcview.formats.hotspot.output cimport Output

@cython.final
cdef class Sections:
    cdef readonly Messages messages
    cdef readonly StampReader stamps
    cdef public str line
    cdef public LineShape shape
    cdef object _emit, _unfinished, _highest
    cdef Stamp _stamp
    cdef bint _dense, _collector_named

    cpdef Messages place_start(self, Stamp stamp, bint startup, bint names_collector)
    cdef Messages place_safepoint(self, Stamp stamp)
    cdef bint has_collections(self) noexcept
    cpdef Messages place(self, Stamp stamp, gc_id, bint whole_pause)
    cpdef Stamp now(self)
    cdef bint _earlier(self, Stamp stamp) except -1
    cdef Messages _begin(self, Stamp stamp, header)
