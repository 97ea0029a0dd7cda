cimport cython

cdef int _MAX_DIGITS, _ZERO, _POINT, _COMMA, _SPACE, _CLOSING
cdef bytes _IS_MARK, _IS_BRACKET
cdef long long _LARGEST
cdef double _MAX_BYTES
cdef double[18] _POWERS_OF_TEN

@cython.final
cdef class Cursor:
    cdef str text
    cdef Py_ssize_t start, at, end
    cdef bytes _encoded
    cdef const unsigned char *letters

    cdef load(self, str text, bytes encoded)
    cdef void begin(self, Py_ssize_t start, Py_ssize_t end) noexcept
    cdef bint is_indented(self) noexcept
    cdef bint has(self, str word, Py_ssize_t at)
    @cython.locals(is_bracket=cython.p_const_uchar)
    cdef Py_ssize_t flat_end(self) noexcept
    @cython.locals(is_mark=cython.p_const_uchar)
    cdef Py_ssize_t next_mark(self, Py_ssize_t at) noexcept
    cdef bint take(self, bytes word) noexcept
    cdef bint follows(self, bytes word, Py_ssize_t at) noexcept
    cdef bint skip_past(self, bytes word) noexcept
    cdef void skip_spaces(self) noexcept
    cdef bint is_digit(self, Py_ssize_t at) noexcept
    @cython.locals(begin=Py_ssize_t, fraction=Py_ssize_t, decimals=Py_ssize_t, value=cython.longlong)
    cdef double number(self, double scale) noexcept
    cdef long long integer(self) noexcept
    @cython.locals(unit=Py_UCS4, shift=int)
    cdef long long size(self) noexcept
    cdef long long size_after(self, bytes word) noexcept
    cdef Py_ssize_t number_start(self, Py_ssize_t end) noexcept
    @cython.locals(digit=int, value=long)
    cdef long digits(self, Py_ssize_t at, int count) noexcept
    @cython.locals(digit=int)
    cdef inline long long _more_digits(self, long long value) noexcept
    cdef inline bint _is_at(self, bytes word, Py_ssize_t at) noexcept
    cdef bint _is_decimal_mark(self, Py_ssize_t at) noexcept
