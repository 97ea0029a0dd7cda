cimport cython

from tgcview.formats.hotspot.details cimport to_microseconds
from tgcview.formats.java8.cursor cimport Cursor
from tgcview.formats.java8.output cimport Output
from tgcview.formats.java8.stamps cimport Stamps

cdef int _MAX_NAME, _MAX_PHASES

@cython.final
cdef class Cycles:
    cdef Output _output
    cdef Stamps _stamps
    cdef str _cause
    cdef bint _begun
    cdef double _began_s
    cdef dict _phases

    cpdef begin(self, str cause)
    cdef step(self, Cursor cursor, Py_ssize_t close)
    cdef remarked(self)
    cpdef add_phase(self, str name, double duration_ms)
    cpdef end(self, sizes)
    cpdef forget(self)
    cdef double _now_s(self) noexcept
