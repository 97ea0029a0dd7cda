"""Sorts an array a part at a time. As one list, its numbers would take five times the memory."""

import math
from array import array
from bisect import bisect_right

_AT_ONCE = 1 << 16


def ascending(values: "array[float]", at_once: int = _AT_ONCE) -> "array[float]":
    runs = [array("d", sorted(values[start : start + at_once])) for start in range(0, len(values), at_once)]
    if len(runs) == 1:
        return runs[0]
    merged = array("d")
    for limit in (*sorted(values[:: max(1, at_once // 8)]), math.inf):
        part: list[float] = []
        for run in runs:
            end = bisect_right(run, limit)
            part += run[:end]
            del run[:end]
        merged.fromlist(sorted(part))
    return merged
