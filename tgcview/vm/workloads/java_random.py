"""The draws of java.util.SplittableRandom, many at a time."""

import numpy as np

from tgcview.vm.heap.objects import Array

_GAMMA = 0x9E3779B97F4A7C15


class SplittableRandom:
    def __init__(self, seed: int) -> None:
        self._state = seed % 2**64

    def next_ints(self, bounds: Array) -> Array:
        """nextInt(bound) for each in turn. Like Java, it rejects draws that would bias the result."""
        results, done = np.zeros(len(bounds), np.int64), 0
        while done < len(bounds):
            rest = bounds[done:]
            bits = self._peek(len(rest))
            power_of_two = rest & rest - 1 == 0
            values = np.where(power_of_two, bits, bits >> 1) % rest
            refused = ~power_of_two & ((bits >> 1) - values + rest > 1 << 31)
            good = int(refused.argmax()) if refused.any() else len(rest)
            results[done : done + good] = values[:good]
            self._state = (self._state + _GAMMA * min(good + 1, len(rest))) % 2**64
            done += good
        return results

    def _peek(self, count: int) -> Array:
        states = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(_GAMMA) + np.uint64(self._state)
        mixed = (states ^ states >> 33) * np.uint64(0x62A9D9ED799705F5)
        bits: Array = ((mixed ^ mixed >> 28) * np.uint64(0xCB24D0A5C88C35B3) >> 32).astype(np.int64)
        return bits
