cimport cython

cdef unsigned char _QUOTE, _NEWLINE, _POINT, _ZERO


@cython.final
cdef class Quoted:
    cdef readonly str text
    cdef readonly object markup
    cdef readonly Py_ssize_t lines
    cdef list _pieces
    cdef bytes _data
    cdef bytearray _table
    cdef const unsigned char* _bytes
    cdef int* _quotes
    cdef unsigned char* _key

    cdef _scan(self)
    cpdef str value(self, Py_ssize_t place)
    cpdef object words(self, object places)
    cpdef object integer(self, Py_ssize_t place)
    cpdef object real(self, Py_ssize_t place)
    cdef long long _digits(self, Py_ssize_t place, Py_ssize_t decimals) noexcept
