from tgcview.heap.columns cimport Bytes, Int, Longs
