cimport cython

from tgcview.formats.java8.logged_pause cimport LoggedPause
from tgcview.formats.java8.sections cimport Sections
from tgcview.formats.java8.stamps cimport Stamps

cdef dict _COUNTED
cdef frozenset _FIRST_STEPS
cdef double _SLACK_MS

@cython.final
cdef class Output:
    cdef object _emit
    cdef Stamps _stamps
    cdef readonly Sections sections
    cdef readonly LoggedPause held
    cdef tuple _cycle
    cdef double _unmatched_ms

    cpdef hold(self, LoggedPause pause)
    @cython.locals(pause=LoggedPause)
    cpdef release(self, safepoint)
    cdef safepoint(self, double stopped_ms, double to_stop_ms, bint stamped)
    cpdef end_cycle(self, cycle, cause)
    @cython.locals(interval_ms=object)
    cdef _pause(self, LoggedPause pause, safepoint)
    cdef _mend_stamps(self, LoggedPause first)
    cdef _collection(self, LoggedPause pause)
