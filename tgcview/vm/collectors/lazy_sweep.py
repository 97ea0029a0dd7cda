"""optavgpause's estimate of free memory. OpenJ9 sweeps as allocation advances, and guesses the unswept part."""

from tgcview.vm.spaces.tenure import Tenure

_FIRST_GUESS = 0.3


class FreeEstimate:
    """The simulated sweep is done at once, so this decides only when the concurrent mark starts."""

    def __init__(self, tenure: Tenure) -> None:
        self._pools = tenure.pools
        self._guesses = self._next_guesses = [_FIRST_GUESS] * len(self._pools)
        self._exact = True

    @property
    def free_bytes(self) -> float:
        total: float = sum(pool.free_bytes for pool in self._pools)
        if not self._exact:
            for pool, guess in zip(self._pools, self._guesses, strict=True):
                size, free_bytes = pool.unsearched
                total += guess * size - free_bytes
        return total

    def swept(self, completely: bool) -> None:
        self._exact, self._guesses = completely, self._next_guesses
        self._next_guesses = [
            (guess + pool.free_bytes / pool.size) / 2
            for pool, guess in zip(self._pools, self._guesses, strict=True)
        ]
