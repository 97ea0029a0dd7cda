"""Compiled: text cut at its double quotes. It knows nothing of tags.

As Python, str.split does the cutting. Compiled, only the offsets are noted, which saves making a string of each piece.
"""

from collections.abc import Sequence
from typing import Annotated

import cython
import msgspec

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
        at: cython.Py_ssize_t
        for place in places:
            for at in range(self._quotes[place] + 1, self._quotes[place + 1] + 1):
                self._key[length] = self._bytes[at]
                length += 1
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
        size: cython.Py_ssize_t = len(self._data)
        # Room for the offset of every byte and of both ends, and then for a key.
        self._table = bytearray(5 * size + 16)
        self._bytes = self._data
        self._quotes = cython.cast("int *", cython.cast(cython.p_char, self._table))  # type: ignore[call-overload]
        self._key = cython.cast("unsigned char *", self._quotes + size + 2)  # type: ignore[call-overload]
        data, quotes, markup = self._bytes, self._quotes, self._key
        count: cython.Py_ssize_t = 1
        length: cython.Py_ssize_t = 0
        lines: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        quotes[0] = -1
        # Each byte is stored, and then kept or overwritten. A branch here would often be mispredicted.
        for at in range(size):
            byte: cython.uchar = data[at]
            markup[length], quotes[count] = byte, at
            length += count & 1
            count += byte == _QUOTE
            lines += byte == _NEWLINE
        quotes[count] = size
        self.lines, self.markup = lines, markup[:length]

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
