cimport cython

ctypedef long long Int

@cython.final
cdef class LineShape:
    cdef public Py_ssize_t head_end, brackets, layout, id_start, id_end, message_start
    cdef public bint tagged, of_pause, whole_pause
    cdef public tuple stamp_spans, spans
    cdef public str side, word, policy
    cdef public int kind
    cdef public object take
    cdef public bytes mask
    cdef public LineShape following
    cdef str _name

    cpdef Int gc_id(self, str line) noexcept
    cpdef str message(self, str line)
    cdef bint has(self, Py_ssize_t field) noexcept
    cdef str text(self, str line, Py_ssize_t field)
    cdef str name(self, str line)
    cdef Int integer(self, str line, Py_ssize_t field) noexcept
    cdef double decimal(self, str line, Py_ssize_t field) noexcept
    cdef Int size(self, str line, Py_ssize_t field) noexcept
    cdef inline Py_ssize_t _start(self, Py_ssize_t field) noexcept
    cdef inline Py_ssize_t _end(self, Py_ssize_t field) noexcept

@cython.locals(value=Int)
cdef Int integer_at(str line, Py_ssize_t start, Py_ssize_t end) noexcept
@cython.locals(digit=Int)
cdef double decimal_at(str line, Py_ssize_t start, Py_ssize_t end) noexcept
cpdef bytes masked(str text)
@cython.locals(shapes=dict, shape=LineShape)
cpdef LineShape shape_of(str line, bytes mask)
