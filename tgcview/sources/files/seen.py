# cython: annotation_typing=False
"""Remembers which pauses have been read, so that overlapping input counts once."""

from array import array
from bisect import bisect_left

_FINGERPRINT_BITS = 44
_BUCKET_BITS = 18
"""A bucket holds this many bits of positions, so that an entry fits in a signed 64-bit integer."""
_WITHIN_BUCKET, _FINGERPRINT = (1 << _BUCKET_BITS) - 1, (1 << _FINGERPRINT_BITS) - 1


class SeenWork:
    """A set of keys, in eight bytes each. A key is a position that mostly rises, and any other integer."""

    def __init__(self) -> None:
        self._buckets: dict[int, array[int]] = {}

    def add(self, key: tuple[int, int]) -> bool:
        """Returns whether it is new."""
        bucket, entry = key[0] >> _BUCKET_BITS, _entry(key[0], key[1])
        if (entries := self._buckets.get(bucket)) is None:
            entries = self._buckets[bucket] = array("q")
        if not entries or entry > entries[len(entries) - 1]:
            entries.append(entry)
            return True
        place = bisect_left(entries, entry)
        if entries[place] == entry:
            return False
        entries.insert(place, entry)
        return True

    def __contains__(self, key: tuple[int, int]) -> bool:
        entry = _entry(key[0], key[1])
        return self._any_within(key[0] >> _BUCKET_BITS, entry, entry + 1)

    def has_position(self, position: int) -> bool:
        lowest = _entry(position, 0)
        return self._any_within(position >> _BUCKET_BITS, lowest, lowest + (1 << _FINGERPRINT_BITS))

    def fingerprints(self, from_position: int) -> list[int]:
        """Of the keys from about that position on."""
        later = [
            entries for bucket, entries in self._buckets.items() if bucket >= from_position >> _BUCKET_BITS
        ]
        return [entry & _FINGERPRINT for entries in later for entry in entries]

    def _any_within(self, bucket: int, start: int, end: int) -> bool:
        entries = self._buckets.get(bucket, ())
        place = bisect_left(entries, start)
        return place < len(entries) and entries[place] < end


def fingerprint_of(key: tuple[int, int]) -> int:
    return key[1] & _FINGERPRINT


def _entry(position: int, fingerprint: int) -> int:
    high, low, bits = position & _WITHIN_BUCKET, fingerprint & _FINGERPRINT, _FINGERPRINT_BITS
    return high << bits | low
