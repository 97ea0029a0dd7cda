"""Remembers which pauses have been read, so that overlapping input counts once."""

from array import array
from bisect import bisect_left

_FINGERPRINT_BITS = 44
_BUCKET_BITS = 18
"""A bucket holds this many bits of positions, so that an entry fits in a signed 64-bit integer."""
_WITHIN, _FINGERPRINT = (1 << _BUCKET_BITS) - 1, (1 << _FINGERPRINT_BITS) - 1


class SeenWork:
    """A set of keys, in eight bytes each. A key is a position that mostly rises, and any other integer."""

    def __init__(self) -> None:
        self._buckets: dict[int, array[int]] = {}

    def add(self, key: tuple[int, int]) -> bool:
        """Returns whether it is new."""
        bucket, entry = _packed(*key)
        if (entries := self._buckets.get(bucket)) is None:
            entries = self._buckets[bucket] = array("q")
        if not entries or entry > entries[-1]:
            entries.append(entry)
        elif entries[place := bisect_left(entries, entry)] == entry:
            return False
        else:
            entries.insert(place, entry)
        return True

    def __contains__(self, key: tuple[int, int]) -> bool:
        bucket, entry = _packed(*key)
        return self._any_within(bucket, entry, entry + 1)

    def has_position(self, position: int) -> bool:
        bucket, lowest = _packed(position, 0)
        return self._any_within(bucket, lowest, lowest + (1 << _FINGERPRINT_BITS))

    def _any_within(self, bucket: int, start: int, end: int) -> bool:
        entries = self._buckets.get(bucket)
        return bool(entries and entries[-1] >= start and entries[bisect_left(entries, start)] < end)


def _packed(position: int, fingerprint: int) -> tuple[int, int]:
    return position >> _BUCKET_BITS, (position & _WITHIN) << _FINGERPRINT_BITS | fingerprint & _FINGERPRINT
