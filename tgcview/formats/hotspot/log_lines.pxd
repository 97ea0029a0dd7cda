cimport cython

from tgcview.formats.hotspot.line_shapes cimport Int, LineShape, masked, shape_of
from tgcview.formats.hotspot.sections cimport Sections

ctypedef const char* Characters

cdef int DROPPED, ENTERING, INNER, JOINED, OTHER, SAFEPOINT

@cython.final
cdef class LogLines:
    cdef readonly Sections sections
    cdef readonly tuple first
    cdef object _grammar
    cdef str _text
    cdef bytes _mask
    cdef bint _detail, _placed
    cdef Int _id
    cdef Py_ssize_t _second_layout

    @cython.locals(text=str, mask=Characters, start=Py_ssize_t, longest=Py_ssize_t, number=Int,
                   end=Py_ssize_t, line_end=Py_ssize_t, shape=LineShape, previous=LineShape)
    cpdef read(self, unread)
    cdef bint _take(self, Int number, str line, LineShape shape) except -1
    cdef bint _in_second_log(self, str line, LineShape shape) except -1
    cdef bint _take_unnumbered(self, Int number, str line, LineShape shape) except -1
    cdef bint _looks_like_hotspot(self, str line, LineShape shape, str previous) except -1
