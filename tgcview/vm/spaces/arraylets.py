"""An array that is larger than a region is cut into leaves of a region each, which never move."""

import numpy as np

from tgcview.vm.heap.objects import Array

_POINTER_BYTES = 8


def split(sizes: Array, leaf_bytes: int) -> tuple[Array, Array]:
    """For each object, the size of its spine and the number of its leaves. A small object is all spine.

    The spine holds a pointer to each leaf, and the remainder if that fits.
    """
    large = sizes > leaf_bytes
    leaves = np.zeros(len(sizes), np.int64)
    if not large.any():
        return sizes, leaves
    whole, rest = np.divmod(sizes[large], leaf_bytes)
    pointers = _POINTER_BYTES * (whole + 1)
    inline = rest + pointers <= leaf_bytes
    spines = sizes.copy()
    spines[large] = np.minimum(pointers + rest * inline, leaf_bytes)
    leaves[large] = whole + ~inline
    return spines, leaves
