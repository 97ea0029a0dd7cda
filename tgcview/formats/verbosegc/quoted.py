"""Compiled: text cut at its double quotes. It knows nothing of tags.

As Python, str.split does the cutting. Compiled, only the offsets are noted, which saves making a string of each piece.
"""

from collections.abc import Sequence
from typing import Annotated

import cython
import msgspec

if cython.compiled:
    from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize  # type: ignore[import-untyped]
    from cython.cimports.libc.string import memchr, memcpy  # type: ignore[import-untyped]

# The VM prints unsigned differences, so one that went below zero comes out near 2^64.
_to_integer = msgspec.json.Decoder(Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]).decode
_to_real = msgspec.json.Decoder(Annotated[float, msgspec.Meta(ge=0, lt=2**63 / 1000)]).decode
_QUOTE, _NEWLINE, _POINT, _ZERO = ord('"'), ord("\n"), ord("."), ord("0")


class Quoted:
    """A place is an index into the pieces between the quotes, so values have the odd ones. It is not checked."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.markup: object
        """The text without its values, as a key."""
        if cython.compiled:
            self._scan()
        else:
            self._pieces = text.split('"')
            self.markup, self.lines = '"'.join(self._pieces[::2]), text.count("\n")

    def value(self, place: cython.Py_ssize_t) -> str:
        if not cython.compiled:
            return self._pieces[place]
        return self._data[self._quotes[place] + 1 : self._quotes[place + 1]].decode("utf-8", "surrogatepass")

    def words(self, places: Sequence[int]) -> object:
        """The values at these places, as a key."""
        if not cython.compiled:
            return tuple([self._pieces[place] for place in places])
        length: cython.Py_ssize_t = 0
        place: cython.Py_ssize_t
        for place in places:
            length = self._add_to_key(place, length)
        return self._key[:length]

    def integer(self, place: cython.Py_ssize_t) -> object:
        """Raises ValueError for anything but a count. So does `real`."""
        if not cython.compiled:
            return _to_integer(self._pieces[place])
        number: cython.longlong = self._digits(place, 0)
        return _to_integer(self.value(place)) if number < 0 else number

    def real(self, place: cython.Py_ssize_t) -> object:
        if not cython.compiled:
            return _to_real(self._pieces[place])
        thousandths: cython.longlong = self._digits(place, 3)
        return _to_real(self.value(place)) if thousandths < 0 else thousandths / 1000.0

    def _scan(self) -> None:
        self._data = self.text.encode("utf-8", "surrogatepass")
        self._bytes = self._data
        size: cython.Py_ssize_t = len(self._data)
        # Room for the offset of every byte and of both ends, and then for a key.
        self._table = PyBytes_FromStringAndSize(cython.NULL, 5 * size + 16)
        self._quotes = cython.cast("int *", cython.cast(cython.p_char, self._table))  # type: ignore[call-overload]
        self._key = cython.cast("char *", self._quotes + size + 2)  # type: ignore[call-overload]
        place: cython.Py_ssize_t = 0
        length: cython.Py_ssize_t = 0
        self._quotes[0] = -1
        while self._quotes[place] < size:
            self._quotes[place + 1] = self._find(_QUOTE, self._quotes[place] + 1, size)
            if place % 2 == 0:
                length = self._add_to_key(place, length)
            place += 1
        self.markup, self.lines = self._key[:length], 0
        at: cython.Py_ssize_t = -1
        while (at := self._find(_NEWLINE, at + 1, size)) < size:
            self.lines += 1

    def _find(self, byte: cython.int, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Its next offset, or `end`."""
        found = memchr(self._bytes + start, byte, end - start)  # type: ignore[operator]
        return cython.cast(cython.p_uchar, found) - self._bytes if found else end

    def _add_to_key(self, place: cython.Py_ssize_t, length: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Copies a piece with the quote or the final NUL after it, and returns the key's new length."""
        count: cython.Py_ssize_t = self._quotes[place + 1] - self._quotes[place]
        memcpy(self._key + length, self._bytes + self._quotes[place] + 1, count)
        return length + count

    def _digits(self, place: cython.Py_ssize_t, decimals: cython.Py_ssize_t) -> cython.longlong:
        """The number without its point. -1 unless it has so many decimals, and a float holds it exactly."""
        start: cython.Py_ssize_t = self._quotes[place] + 1
        end: cython.Py_ssize_t = self._quotes[place + 1]
        point: cython.Py_ssize_t = end - decimals - 1 if decimals else end
        if point <= start or end - start > 15 or (self._bytes[start] == _ZERO and point - start > 1):
            return -1
        number: cython.longlong = 0
        at: cython.Py_ssize_t
        for at in range(start, end):
            if at != point and _ZERO <= self._bytes[at] <= _ZERO + 9:
                number = number * 10 + self._bytes[at] - _ZERO
            elif at != point or self._bytes[at] != _POINT:
                return -1
        return number
