cimport cython

@cython.final
cdef class Bracket:
    cdef readonly str name, kind, meaning
    cdef readonly bytes word
    cdef readonly bint nests
