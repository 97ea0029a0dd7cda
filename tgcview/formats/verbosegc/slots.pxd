from tgcview.formats.verbosegc.quoted cimport Quoted


cdef class Slot:
    cdef Py_ssize_t place
    cpdef object read(self, Quoted text)


cdef class Integer(Slot):
    cpdef object read(self, Quoted text)


cdef class Real(Slot):
    cpdef object read(self, Quoted text)


cdef class Name(Slot):
    cpdef object read(self, Quoted text)


cdef class Time(Slot):
    cpdef object read(self, Quoted text)


cdef class Lines(Slot):
    cdef object indexes
    cpdef object read(self, Quoted text)


cdef class Several(Slot):
    cdef list items, slots
    cpdef object read(self, Quoted text)


cdef class Call(Slot):
    cdef object function
    cdef Several arguments
    cpdef object read(self, Quoted text)


cpdef double seconds(str stamp) except? -1
cpdef str unescape(str value)
