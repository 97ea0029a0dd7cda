cimport cython

@cython.final
cdef class Sink:
    cdef dict __dict__
    cdef public str name
    cdef public object open_dump
    cdef public list grammars
    cdef public Grammar current_log
    cdef list _events
    cdef object _skipped

    cpdef add(self, event)

cdef class Grammar:
    cdef public Sink sink
    cdef public bint active, detail
    cdef object _start

    @cython.locals(other=Grammar)
    cpdef emit(self, event)
