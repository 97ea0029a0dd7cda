cimport cython

cdef double _EARLIEST_S, _OUT_OF_ORDER_S, _FIRST_PAUSE_BY_S
cdef int _MOST_UNSTAMPED

@cython.final
cdef class Sections:
    cdef object _emit
    cdef readonly object header
    cdef readonly bint is_open
    cdef bint _restarted
    cdef readonly str clock, policy
    cdef public long long used_bytes
    cdef public double pause_uptime_s
    cdef double _uptime_s, _utc_s, _reached_s
    cdef long _offset_s, _unstamped

    cpdef learn_policy(self, str policy)
    cdef double place_pause(self, double utc_s, long offset_s, double uptime_s, double duration_s)
    cdef double place(self, double utc_s, long offset_s, double uptime_s)
    cpdef double time_s(self, double utc_s, long offset_s, double uptime_s)
