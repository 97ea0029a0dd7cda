ctypedef long long Int
ctypedef const unsigned char[::1] Bytes
ctypedef unsigned char[::1] Flags
ctypedef unsigned short[::1] Shorts
ctypedef int[::1] Ints
ctypedef unsigned int[::1] Unsigned
ctypedef long[::1] Longs
