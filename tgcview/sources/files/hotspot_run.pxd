cdef tuple _key(work)
