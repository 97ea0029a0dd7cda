"""Replaces PyInstaller's own hook, which adds every library of a conda environment, Tk included."""

hiddenimports = ["numpy._core._dtype_ctypes", "numpy._core._exceptions", "numpy._core._multiarray_tests"]
