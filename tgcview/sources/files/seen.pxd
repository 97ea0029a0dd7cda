cimport cython

cdef long long _FINGERPRINT_BITS, _BUCKET_BITS, _WITHIN_BUCKET, _FINGERPRINT, _BUCKET

@cython.final
cdef class SeenWork:
    cdef dict _buckets
    cdef object _latest
    cdef long long _latest_bucket, _highest_entry
    @cython.locals(bucket=cython.longlong, entry=cython.longlong)
    cpdef bint add(self, tuple key) except -1

cdef long long _bucket(position) except -1
cdef long long _entry(position, fingerprint) except -1
