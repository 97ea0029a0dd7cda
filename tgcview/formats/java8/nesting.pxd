cimport cython

from tgcview.formats.java8.cursor cimport Cursor
from tgcview.formats.java8.cycles cimport Cycles
from tgcview.formats.java8.figures cimport Figures
from tgcview.formats.java8.logged_pause cimport LoggedPause, Space
from tgcview.formats.java8.output cimport Output
from tgcview.formats.java8.stamps cimport Stamps
from tgcview.formats.java8.vocabulary cimport Bracket

cdef dict _CMS_STEPS
cdef int _MAX_DEPTH, _MAX_CAUSE
cdef double _SCAVENGE_WITHIN_S

@cython.final
cdef class Nesting:
    cdef Cursor _cursor
    cdef Figures _figures
    cdef Stamps _stamps
    cdef Output _output
    cdef Cycles _cycles
    cdef object _skip
    cdef public long number
    cdef readonly LoggedPause pause
    cdef LoggedPause _remark
    cdef list _open
    cdef Py_ssize_t _depth
    cdef long _stamps_used

    cdef begin(self, str type, Py_ssize_t at)
    cpdef abandon(self)
    cdef enter(self, Bracket bracket)
    cdef leave_unknown(self)
    @cython.locals(inner=Bracket, kind=str, space=Space, owner=LoggedPause)
    cdef bint read_sizes(self, Py_ssize_t arrow)
    cdef bint read_remark(self)
    @cython.locals(heap=Space, bracket=Bracket)
    cdef bint close(self, Py_ssize_t at)
    cdef _end(self, LoggedPause pause)
    cdef _read_title(self, LoggedPause pause)
    cdef bint _is_scavenge_of(self, LoggedPause outer, LoggedPause inner)
