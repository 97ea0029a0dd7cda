"""How many bytes each of OpenJ9's allocation samples stands for.

Compiled code samples the allocation after the one that completes an interval. So a thread that mixes large arrays
with small objects has most of the arrays' samples fall on those. Verbose GC counts the bytes that were allocated
outside the threads' local heaps (TLH), which are those of large objects, and that puts the shares right.
"""

from collections.abc import Iterable, Sequence

from tgcview.events.base import Event
from tgcview.events.gc import Pause

_LARGE_BYTES = 32 << 10
"""A thread that allocates much has room for anything smaller in its TLH."""
_SMALLEST_TLH_BYTES = 2 << 10
_LEAST_GAIN = 1.25
"""A smaller correction is within the error of a few dozen samples."""


class Weights:
    def __init__(self, interval_bytes: int) -> None:
        self._interval_bytes = interval_bytes
        self._counted_bytes = self._outside_bytes = 0
        self._sampled_bytes = self._large_bytes = self._middling_bytes = 0
        self._large_given_bytes = 0

    def note(self, events: Iterable[Event]) -> None:
        for pause in (event for event in events if isinstance(event, Pause)):
            for allocation in filter(None, (each.allocation for each in pause.collections)):
                if allocation.tlh_bytes is not None:
                    self._counted_bytes += allocation.total_bytes
                    self._outside_bytes += allocation.total_bytes - allocation.tlh_bytes

    def of(self, sizes: Sequence[int]) -> list[int]:
        """For the next samples, given their objects' sizes. The sum stays as the VM sampled it."""
        # The VM samples only once for an object that spans several intervals.
        pairs = [(size, max(self._interval_bytes, size)) for size in sizes]
        whole = sum(weight for _, weight in pairs)
        large = sum(weight for size, weight in pairs if size >= _LARGE_BYTES)
        self._sampled_bytes += whole
        self._large_bytes += large
        self._middling_bytes += sum(w for size, w in pairs if _SMALLEST_TLH_BYTES <= size < _LARGE_BYTES)
        due = self._sampled_bytes * self._outside_bytes // max(1, self._counted_bytes)
        given = large
        # Objects of a middling size may be outside too, in a thread that allocates little.
        if (
            0 < large < whole
            and due > _LEAST_GAIN * self._large_bytes
            and self._middling_bytes < self._large_bytes
        ):
            given = min(whole, max(large, due - self._large_given_bytes))
        self._large_given_bytes += given
        return [
            weight * given // large if size >= _LARGE_BYTES else weight * (whole - given) // (whole - large)
            for size, weight in pairs
        ]
