from tgcview.heap.columns cimport Bytes, Flags, Int, Ints, Longs, Shorts, Unsigned
