# cython: annotation_typing=False
"""Remembers which pauses have been read, so that overlapping input counts once."""

from array import array
from bisect import bisect_left

_FINGERPRINT_BITS = 44
_BUCKET_BITS = 18
"""A bucket holds this many bits of positions, so that an entry fits in a signed 64-bit integer."""
_BUCKET, _WITHIN_BUCKET, _FINGERPRINT = (1 << 62) - 1, (1 << 18) - 1, (1 << 44) - 1
"""Masks. Compiled, a shift by a variable would have only 32 bits."""


class SeenWork:
    """A set of keys, in eight bytes each. A key is a position that mostly rises, and any other integer."""

    def __init__(self) -> None:
        self._buckets: dict[int, array[int]] = {}
        self._latest = array("q")
        self._latest_bucket = self._highest_entry = -1
        """Of the bucket that was last added to, where most keys go."""

    def add(self, key: tuple[int, int]) -> bool:
        """Returns whether it is new."""
        bucket, entry = _bucket(key[0]), _entry(key[0], key[1])
        if bucket != self._latest_bucket:
            entries = self._latest = self._buckets.setdefault(bucket, array("q"))
            self._latest_bucket, self._highest_entry = bucket, entries[len(entries) - 1] if entries else -1
        entries = self._latest
        if entry > self._highest_entry:
            self._highest_entry = entry
            entries.append(entry)
            return True
        place = bisect_left(entries, entry)
        if entries[place] == entry:
            return False
        entries.insert(place, entry)
        return True

    def __contains__(self, key: tuple[int, int]) -> bool:
        entry = _entry(key[0], key[1])
        return self._any_within(_bucket(key[0]), entry, entry + 1)

    def has_position(self, position: int) -> bool:
        lowest = _entry(position, 0)
        return self._any_within(_bucket(position), lowest, lowest + _FINGERPRINT + 1)

    def fingerprints(self, from_position: int) -> list[int]:
        """Of the keys from about that position on."""
        later = [entries for bucket, entries in self._buckets.items() if bucket >= _bucket(from_position)]
        return [entry & _FINGERPRINT for entries in later for entry in entries]

    def _any_within(self, bucket: int, start: int, end: int) -> bool:
        entries = self._buckets.get(bucket, ())
        place = bisect_left(entries, start)
        return place < len(entries) and entries[place] < end


def fingerprint_of(key: tuple[int, int]) -> int:
    return hash(key[1]) & _FINGERPRINT


def _bucket(position: int) -> int:
    """hash() makes any integer fit 64 bits, and leaves one below 2**61 as it is."""
    return hash(position) >> _BUCKET_BITS & _BUCKET


def _entry(position: int, fingerprint: int) -> int:
    return (hash(position) & _WITHIN_BUCKET) << _FINGERPRINT_BITS | hash(fingerprint) & _FINGERPRINT
