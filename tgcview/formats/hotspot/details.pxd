cimport cython

from tgcview.formats.hotspot.line_shapes cimport Int, LineShape

cpdef double to_microseconds(double ms) noexcept

@cython.final
cdef class Space:
    cdef readonly Int before, after, capacity_before, capacity

@cython.final
@cython.no_gc
cdef class Details:
    cdef public Int began_at_line
    cdef public dict spaces, phases, ages, references
    cdef public list warnings, text
    cdef public tuple eden_by_node, cpu_ms, tlabs
    cdef public object cause, threads, tenure_age, desired_survivor_bytes, reference_ms

cpdef take_regions(Details details, str line, LineShape shape)
cpdef take_generation(Details details, str line, LineShape shape)
cpdef take_z_metaspace(Details details, str line, LineShape shape)
cpdef take_phase(Details details, str line, LineShape shape)
cpdef take_numbered_phase(Details details, str line, LineShape shape)
cpdef take_cpu(Details details, str line, LineShape shape)
cpdef take_workers(Details details, str line, LineShape shape)
cpdef take_threshold(Details details, str line, LineShape shape)
cpdef take_desired(Details details, str line, LineShape shape)
cpdef take_age(Details details, str line, LineShape shape)
cpdef take_tlabs(Details details, str line, LineShape shape)
cpdef take_references(Details details, str line, LineShape shape)
cpdef take_reference_counts(Details details, str line, LineShape shape)
cpdef take_reference_time(Details details, str line, LineShape shape)
cpdef take_exhausted(Details details, str line, LineShape shape)
