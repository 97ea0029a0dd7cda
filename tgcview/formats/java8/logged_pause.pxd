cimport cython

cdef int _MAX_PHASES

@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Space:
    cdef readonly long long before, after, capacity_before, capacity

    cdef long long used(self, bint after) noexcept
    cdef long long total(self, bint after) noexcept
    cdef long long free(self, bint after) noexcept
    cdef Space without(self, Space part)

@cython.locals(space=Space)
cpdef Space new_space(long long before, long long after, long long capacity_before, long long capacity)

@cython.final
@cython.no_gc
cdef class LoggedPause:
    cdef public str type, cause
    cdef public long line, offset_s
    cdef public double utc_s, uptime_s, duration_ms
    cdef public bint by_g1, starts_marking, began_young
    cdef public tuple warnings, references, tlabs
    cdef public Space heap, young, old, metadata
    cdef public LoggedPause scavenge
    cdef public list phases, age_bytes, text
    cdef public object reference_ms, user_ms, system_ms, threads, tenure_age
    cdef public object desired_survivor_bytes, metadata_committed_bytes

    cpdef warn(self, str warning)
    cdef add_phase(self, str name, double duration_ms)
    cdef settle_type(self)
    @cython.locals(heap=Space, young=Space, old=Space)
    cpdef collection(self, long long used_bytes)
    cdef _heap(self, Space heap, Space young, Space old, bint after)
    cdef _allocation(self, long long total_bytes)
    @cython.locals(kept=object, promoted=object)
    cdef _copying(self, Space young, Space old)
