cimport cython

from tgcview.formats.hotspot.decorations cimport Stamp
from tgcview.formats.hotspot.details cimport Details, to_microseconds
from tgcview.formats.hotspot.line_shapes cimport Int, LineShape
from tgcview.formats.hotspot.output cimport Ended, Output
from tgcview.formats.hotspot.pauses cimport Sizes

cdef int CONCURRENT, CPU, DAMAGED, DETAIL, ENTERING, NOISE, OTHER, PAUSE, ROW, SAFEPOINT, START, STOPPED

@cython.final
cdef class Messages:
    cdef readonly Output output
    cdef object _header, _now, _unfinished, _tables, _cycle, _trigger, _kickoff, _entered
    cdef dict _details, _began_s
    cdef Details _open
    cdef Int _id
    cdef bint _policy_known

    @cython.locals(details=Details)
    cdef bint numbered(self, Int number, str line, LineShape shape, Int gc_id, bint keep_text) except -1
    cdef bint _other(self, Int gc_id, str message, LineShape shape, Details details) except -1
    @cython.locals(reaching_ms=double, total_ms=double, still_ms=double)
    cdef unnumbered(self, str line, LineShape shape, bint keep_text)
    cdef _learn_policy(self, policy)
    cdef double _time_s(self) except? -1
    cdef Details _begin(self, Int gc_id)
    @cython.locals(stamp=Stamp)
    cdef bint _pause(self, Int gc_id, str line, LineShape shape, Details details) except -1
    cdef _safepoint(self, safepoint, double total_ms, double still_ms, str text)
    @cython.locals(name=str)
    cdef _concurrent(self, Int gc_id, str line, LineShape shape, Details details)
    cdef _end_cycle(self, Int gc_id, cycle, Details details, end_s=*)

cdef Sizes _sizes(str line, LineShape shape)
