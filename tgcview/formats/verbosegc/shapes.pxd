cimport cython

from tgcview.formats.verbosegc.quoted cimport Quoted
from tgcview.formats.verbosegc.slots cimport Lines, Several, Slot


@cython.final
cdef class Shapes:
    cdef bint _detail
    cdef dict _by_markup
    cdef Py_ssize_t _planned_characters
