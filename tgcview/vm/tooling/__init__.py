"""The implementation of `tgcview.ti`."""
