cimport cython

from tgcview.formats.java8.cursor cimport Cursor
from tgcview.formats.java8.logged_pause cimport LoggedPause, Space, new_space

cdef int _MAX_AGE, _MAX_REFERENCES

@cython.final
cdef class Figures:
    cdef Cursor _cursor

    cdef Space read_change(self, Py_ssize_t arrow)
    cdef Space read_occupancy(self, Py_ssize_t end)
    @cython.locals(heap=Space, young=Space)
    cdef read_g1_spaces(self, LoggedPause pause)
    cdef read_g1_phase(self, str name, LoggedPause pause)
    cdef read_references(self, str kind, LoggedPause pause)
    cdef read_cpu_times(self, LoggedPause pause)
    cdef read_threshold(self, LoggedPause pause)
    cdef read_age(self, LoggedPause pause)
    cdef tuple read_tlabs(self)
