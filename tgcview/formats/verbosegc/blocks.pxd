cimport cython

from tgcview.formats.verbosegc.quoted cimport Quoted


@cython.final
cdef class Blocks:
    cdef readonly Py_ssize_t number
    cdef object _is_known, _deliver
    cdef list _pieces, _parts
    cdef Py_ssize_t _characters, _depth
    cdef str _opener
    cdef bint _part_has_cause, _part_has_end


cdef Py_ssize_t _undamaged_end(str name, str text, Py_ssize_t start) except -1
