cimport cython

from tgcview.formats.java8.cursor cimport Cursor

cdef int _DATE_LENGTH

@cython.final
cdef class Stamps:
    cdef readonly double utc_s, uptime_s
    cdef readonly long offset_s, count
    cdef long _day
    cdef double _midnight_s

    @cython.locals(before=cython.uchar, colons=int)
    cdef bint read(self, Cursor cursor, Py_ssize_t at)
    cdef double _date(self, Cursor cursor, Py_ssize_t at)
