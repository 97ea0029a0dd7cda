cdef dict _BY_WORD
cdef frozenset _YOUNG_TYPES

cpdef trigger(pause, cycle)
