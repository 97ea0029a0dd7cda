cimport cython

from tgcview.analysis.columns cimport Columns
from tgcview.analysis.evidence cimport Evidence
from tgcview.analysis.timeline cimport Timeline
from tgcview.analysis.totals.combined cimport Totals

cdef double _NAN

@cython.final
cdef class Run:
    cdef dict __dict__
    cdef public Timeline timeline
    cdef public Totals totals
    cdef public Evidence evidence
    cdef public Columns columns
    cdef public object bounds
    cdef public bint counts_pauses
    cdef object _earlier, _own, _store, _since_pause
    cdef tuple _cycles
    cdef double _allocated_at_last_row, _tenured_at_last_row
    cdef _add_event(self, event)
    @cython.locals(at=double)
    cdef _add_work(self, work)
    cdef bint _counts(self, time_s) except -1
    @cython.locals(time_s=double, end_s=double, duration_ms=double, interval_ms=double, duration_s=double, at=double)
    @cython.locals(allocated=double, tenured=double)
    cdef _add_pause(self, pause)
    @cython.locals(allocated=double, tenured=double)
    cdef (double, double) _since_last_row(self) except *
    cdef bint _admit(self, double time_s) except -1
    cdef _close_entry(self, pause)
