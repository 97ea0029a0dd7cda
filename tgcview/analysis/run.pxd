cimport cython

from tgcview.analysis.columns cimport Columns
from tgcview.analysis.evidence cimport Evidence
from tgcview.analysis.timeline cimport Timeline
from tgcview.analysis.totals.combined cimport Totals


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
    cdef tuple _cycles, _at_last_row
    cdef _add_event(self, event)
    cdef _add_work(self, work)
    cdef bint _counts(self, time_s) except -1
    @cython.locals(time_s=double, duration_s=double)
    cdef _add_pause(self, pause)
    cdef tuple _since_last_row(self)
    cdef bint _admit(self, double time_s) except -1
    cdef _close_entry(self, pause)
