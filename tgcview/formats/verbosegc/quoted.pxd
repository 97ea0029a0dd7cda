cimport cython

cdef unsigned char _QUOTE, _NEWLINE, _POINT, _ZERO


@cython.final
cdef class Quoted:
    cdef readonly str text
    cdef readonly object markup
    cdef readonly Py_ssize_t lines
    cdef list _pieces
    cdef bytes _data, _table
    cdef const unsigned char* _bytes
    cdef int* _quotes
    cdef char* _key

    cdef _scan(self)
    cpdef str value(self, Py_ssize_t place)
    cpdef object words(self, object places)
    cpdef object integer(self, Py_ssize_t place)
    cpdef object real(self, Py_ssize_t place)
    cdef inline Py_ssize_t _find(self, int byte, Py_ssize_t start, Py_ssize_t end) noexcept
    cdef inline Py_ssize_t _add_to_key(self, Py_ssize_t place, Py_ssize_t length) noexcept
    cdef long long _digits(self, Py_ssize_t place, Py_ssize_t decimals) noexcept
