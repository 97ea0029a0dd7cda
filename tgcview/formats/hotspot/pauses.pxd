cimport cython

from tgcview.formats.hotspot.details cimport Details, Space
from tgcview.formats.hotspot.line_shapes cimport Int

cdef Int _MIB, _LARGEST_REGION

@cython.final
cdef class Sizes:
    cdef readonly Int before, after, committed

@cython.final
cdef class Meter:
    cdef public object used
    cdef object _header
    cdef Int _region_bytes, _before_bytes, _after_bytes

    cpdef collection(self, str kind, duration_ms, Sizes sizes, Details details, tuple warnings)
    @cython.locals(young=Space, old=Space, humongous=Space, survivor=Space, tenured=Space, meta=Space)
    @cython.locals(kept=object, promoted=object)
    cdef tuple _heaps(self, str kind, Sizes sizes, Details details, tuple warnings)
    @cython.locals(space=Space, regions=Int)
    cdef Int _region(self, Sizes sizes, Details details)

cpdef allocated(total_bytes, Details details)
@cython.locals(ages=tuple)
cpdef copied(kept, promoted, Details details)
@cython.locals(eden=Space, survivor=Space, humongous=Space, old=Space, archive=Space, survived=Int)
cdef tuple _g1_spaces(Space whole, Details details, Int region)
cdef Int _g1_old(Int rest, Int regions, Int region) noexcept
cdef _heap(Space whole, Space young, Space old, Space large, Space meta, bint after)
cdef Int _used(Space space, bint after) noexcept
cdef Int _total(Space space, bint after) noexcept
