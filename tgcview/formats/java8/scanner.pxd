cimport cython

from tgcview.formats.java8.cursor cimport Cursor
from tgcview.formats.java8.cycles cimport Cycles
from tgcview.formats.java8.figures cimport Figures
from tgcview.formats.java8.logged_pause cimport LoggedPause
from tgcview.formats.java8.nesting cimport Nesting
from tgcview.formats.java8.output cimport Output
from tgcview.formats.java8.stamps cimport Stamps
from tgcview.formats.java8.vocabulary cimport Bracket

cdef int _LONGEST_LINE, _MAX_TEXT_LINES, _MAX_TEXT_LENGTH
cdef list BRACKETS

@cython.final
cdef class Scanner:
    cdef Cursor _cursor
    cdef Figures _figures
    cdef Stamps _stamps
    cdef Nesting _nesting
    cdef readonly Output output
    cdef Cycles _cycles
    cdef object _skip, _shenandoah
    cdef bint _detail, _own, _concurrent_times
    cdef tuple _tlabs

    @cython.locals(end=Py_ssize_t)
    cpdef tuple read(self, str text, bytes encoded, Py_ssize_t position, long number)
    @cython.locals(letter=Py_UCS4, found=bint)
    cdef bint _read_parts(self)
    cdef bint _is_decorated(self)
    cdef bint _read_whole(self, str line)
    @cython.locals(alike=list, bracket=Bracket, each=Bracket, close=Py_ssize_t, found=bint)
    cdef bint _read_bracket(self, Py_ssize_t at)
    cdef bint _begin_pause(self, Bracket bracket, Py_ssize_t at)
    @cython.locals(kind=str)
    cdef bint _enter(self, Bracket bracket, Py_ssize_t at)
    @cython.locals(kind=str)
    cdef bint _read_flat(self, Bracket bracket, Py_ssize_t at, Py_ssize_t close)
    cdef bint _read_unknown(self, Py_ssize_t at, Py_ssize_t close)
    cdef bint _read_closing(self, Py_ssize_t at)
    cdef bint _read_dash(self, Py_ssize_t at)
    cdef bint _read_words(self, Py_UCS4 letter, Py_ssize_t at)
    cdef _read_safepoint(self, Py_ssize_t at)
    cdef _keep_text(self, str line, LoggedPause earlier)
