"""The implementation of `tgcview.ti.jvmti`, with one file for each group of functions."""
