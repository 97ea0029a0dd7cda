"""Which of a VM's pauses have been read, so that overlapping input counts once."""

from array import array
from bisect import bisect_left
from collections import deque

from tgcview.events.gc import Work

_TIME_BITS = 24
_SERIAL_MASK = (1 << 39) - 1
_STRETCHES = 4
"""How many times the ids may fall back before the oldest are forgotten."""


def key_of(work: Work) -> int:
    """The id and the time of its last stanza, which an excerpt has even if it lacks the first."""
    milliseconds = round((work.end_s or work.time_s) * 1000)
    return ((work.serial or 0) & _SERIAL_MASK) << _TIME_BITS | milliseconds & ((1 << _TIME_BITS) - 1)


class Seen:
    """Eight bytes for each."""

    def __init__(self) -> None:
        self.highest = 0
        self._stretches: deque[array[int]] = deque(maxlen=_STRETCHES)

    def add(self, key: int) -> None:
        if not self._stretches or key < self._stretches[-1][-1]:
            self._stretches.append(array("q"))
        self._stretches[-1].append(key)
        if key > self.highest:
            self.highest = key

    def contradicts(self, key: int) -> bool:
        """The id is known, but with another time."""
        lowest = key >> _TIME_BITS << _TIME_BITS
        places = ((keys, bisect_left(keys, lowest)) for keys in self._stretches)
        known = any(at < len(keys) and keys[at] >> _TIME_BITS == key >> _TIME_BITS for keys, at in places)
        return known and key not in self

    def __contains__(self, key: int) -> bool:
        return key <= self.highest and any(
            keys[0] <= key <= keys[-1] and keys[bisect_left(keys, key)] == key for keys in self._stretches
        )
