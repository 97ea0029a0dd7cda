"""Compiled: decodes the values in one chunk of a flight recording.

A layout has one letter for each field of a type: b, s, i and l for integers of 1, 2, 4 and 8 bytes, f and d for
floats, and t for text. Brackets enclose the fields of an array's elements.
"""

import struct
from array import array
from collections.abc import Callable
from typing import Any

import cython

if not cython.compiled:
    from tgcview.heap.columns import Bytes, Int, Longs

_NULL, _EMPTY, _POOLED, _UTF_8, _UTF_16, _LATIN_1 = range(6)
_SLOTS = 0x10000

Tally = dict[tuple[int, int, int, int], list[int]]
"""From stretch, thread, stack and class to the count, the total weight and the largest size."""
FirstSamples = dict[int, tuple[int, int, tuple[int, int, int, int]]]
"""For each thread, its earliest sample's ticks, weight and key in the tally."""


class Damaged(Exception):
    """The bytes do not fit the format."""


@cython.final
@cython.cclass
class FrameNumbers:
    """Remembers what `find` gives for a method and line. A large recording has tens of millions of frames."""

    _find: Any
    _keys: Longs
    _numbers: list[int | None]

    def __init__(self, find: Callable[[int, int], int | None]) -> None:
        self._find, self._numbers = find, [None] * _SLOTS
        # No line is this far below zero.
        self._keys = memoryview(array("l", [-(1 << 40)]) * (2 * _SLOTS))

    @cython.cfunc
    @cython.inline
    def number_of(self, method: Int, line: Int) -> Any:
        slot: Int = ((method & 0xFFFF) * 8191 + (method >> 16 & 0xFFFFFF) * 131 + (line & 0xFFFF)) & 0xFFFF
        if self._keys[2 * slot] != method or self._keys[2 * slot + 1] != line:
            self._numbers[slot] = self._find(method, line)
            self._keys[2 * slot], self._keys[2 * slot + 1] = method, line
        return self._numbers[slot]


@cython.final
@cython.cclass
class Decoder:
    _data: Bytes
    _compressed: Int
    _at: Int
    _end: Int
    _value: Int

    def __init__(self, data: memoryview, compressed: bool) -> None:
        self._data, self._compressed = data, compressed
        self._at, self._end, self._value = 0, len(data), 0

    def seek(self, at: Int) -> None:
        if not 0 <= at <= len(self._data):
            raise Damaged
        self._at, self._end = at, len(self._data)

    def open_event(self, at: Int) -> None:
        """Moves to an event's first field. Reading stops at the event's end."""
        self._open_event(at)

    def tell(self) -> int:
        return self._at

    def count(self) -> int:
        return self._count()

    def events(self, at: Int) -> tuple[dict[int, Any], int]:
        """An array of the events' places for each type, and the place where whole events end."""
        places: dict[int, Any] = {}
        while at < len(self._data):
            try:
                kind: Int = self._open_event(at)
            except Damaged:
                break
            found = places.get(kind)
            if found is None:
                found = places[kind] = array("I")
            found.append(at)
            at = self._end
        return places, at

    def constants(self, layout: bytes, places: dict[int, int]) -> None:
        """Notes where each constant of one pool is."""
        _: Int
        for _ in range(self._count()):
            key: Int = self._integer(8)
            at: Int = self._at
            place: Int = 0
            while place < len(layout):
                place = self._field(layout, place)
            places[key] = at

    def values(self, layout: bytes) -> list[Any]:
        """An array is a list of lists. Text that is in the pool of strings is given as its key."""
        return self._values(layout, 0)

    def stack(
        self, layout: bytes, wanted: tuple[int, int, int, int], numbers: FrameNumbers
    ) -> tuple[int, ...]:
        """A stack trace's frames by their numbers. A truncated one ends in the frame of method 0.

        `wanted` has the places in the layout of truncated, frames, and a frame's method and line.
        """
        truncated_at: Int = wanted[0]
        frames_at: Int = wanted[1]
        method_at: Int = wanted[2]
        line_at: Int = wanted[3]
        frames: list[int] = []
        truncated: Int = 0
        place: Int = 0
        _: Int
        while place < len(layout):
            if place != frames_at:
                after: Int = self._field(layout, place)
                truncated = self._value if place == truncated_at else truncated
                place = after
                continue
            close: Int = _closing(layout, place)
            for _ in range(self._count()):
                method: Int = 0
                line: Int = 0
                place = frames_at + 1
                while place < close:
                    after = self._field(layout, place)
                    method = self._value if place == method_at else method
                    line = self._value if place == line_at else line
                    place = after
                if (number := numbers.number_of(method, line)) is not None:
                    frames.append(number)
            place = close + 1
        if truncated and (number := numbers.number_of(0, 0)) is not None:
            frames.append(number)
        return tuple(frames)

    def tally(
        self, events: Any, layout: bytes, roles: bytes, span: tuple[int, int, int, bool], into: Tally
    ) -> tuple[FirstSamples, list[int]]:
        """Adds up samples. Also returns the places of the damaged ones.

        `roles` has, for each letter of the layout, which of ticks, thread, stack, class, weight and size it is.
        `span` has the first tick, the ticks in a stretch, the number of stretches, and whether to leave
        out earlier samples.
        """
        first_tick: float = span[0]
        step: float = span[1]
        last: float = span[2] - 1
        firsts: FirstSamples = {}
        strict: Int = span[3]
        damaged: list[int] = []
        at: Int
        if len(roles) != len(layout) or step <= 0:
            raise Damaged
        for at in events:
            ticks: Int = 0
            thread: Int = 0
            stack: Int = 0
            of_class: Int = 0
            weight: Int = 0
            size: Int = 0
            place: Int = 0
            try:
                self._open_event(at)
                while place < len(layout):
                    role: Int = roles[place]
                    place = self._field(layout, place)
                    ticks = self._value if role == 0 else ticks
                    thread = self._value if role == 1 else thread
                    stack = self._value if role == 2 else stack
                    of_class = self._value if role == 3 else of_class
                    weight = self._value if role == 4 else weight
                    size = self._value if role == 5 else size
            except Damaged:
                damaged.append(at)
                continue
            if strict and ticks <= first_tick:
                continue
            # An object outside a TLAB stands only for itself.
            weight = max(weight, size, 0)
            stretch: Int = int(max(0.0, min(last, (ticks - first_tick) / step)))
            key = (stretch, thread, stack, of_class)
            sums = into.get(key)
            if sums is None:
                into[key] = [1, weight, size]
            else:
                sums[0] += 1
                sums[1] += weight
                if size > sums[2]:
                    sums[2] = size
            first = firsts.get(thread)
            if first is None or ticks < first[0]:
                firsts[thread] = (ticks, weight, key)
        return firsts, damaged

    @cython.cfunc
    def _open_event(self, at: Int) -> Int:
        if not 0 <= at < len(self._data):
            raise Damaged
        self._at, self._end = at, len(self._data)
        size: Int = self._integer(4)
        if size <= 0 or size > self._end - at:
            raise Damaged
        self._end = at + size
        return self._integer(8)

    @cython.cfunc
    @cython.inline
    def _integer(self, size: Int) -> Int:
        """Signed. Compressed, it has seven bits in each byte, the lowest first, and eight in the ninth."""
        if not self._compressed:
            return self._fixed(size)
        at: Int = self._at
        end: Int = self._end
        one: Int = 1
        value: Int = 0
        shift: Int = 0
        while at < end:
            byte: Int = self._data[at]
            at += 1
            if byte < 128 or shift == 56:
                self._at = at
                value += (byte - 256 if byte > 127 else byte) * (one << shift)
                if size == 8:
                    return value
                half: Int = one << (8 * size - 1)
                return (value & (half - 1)) - (value & half)
            value += (byte - 128) << shift
            shift += 7
        raise Damaged

    @cython.cfunc
    def _fixed(self, size: Int) -> Int:
        """Signed, with the highest byte first."""
        at: Int = self._pass(size)
        value: Int = self._data[at]
        place: Int
        if value > 127:
            value -= 256
        for place in range(at + 1, at + size):
            value = value * 256 + self._data[place]
        return value

    @cython.cfunc
    def _count(self) -> Int:
        """Of things that take at least a byte each."""
        count: Int = self._integer(4)
        if not 0 <= count <= self._end - self._at:
            raise Damaged
        return count

    @cython.cfunc
    def _pass(self, size: Int) -> Int:
        if size > self._end - self._at:
            raise Damaged
        self._at += size
        return self._at - size

    @cython.cfunc
    @cython.inline
    def _field(self, layout: bytes, place: Int) -> Int:
        """Passes one field, and leaves an integer in `_value`. Returns the next field's place."""
        letter: Int = layout[place]
        if letter != ord("l") and letter != ord("i"):
            return self._rare_field(layout, place)
        self._value = self._integer(8 if letter == ord("l") else 4)
        return place + 1

    @cython.cfunc
    def _rare_field(self, layout: bytes, place: Int) -> Int:
        letter: Int = layout[place]
        _: Int
        if letter == ord("b") or letter == ord("s"):
            self._value = self._fixed(1) if letter == ord("b") else self._integer(2)
        elif letter == ord("["):
            close: Int = _closing(layout, place)
            for _ in range(self._count()):
                inner: Int = place + 1
                while inner < close:
                    inner = self._field(layout, inner)
            return close + 1
        elif letter == ord("t"):
            self._text()
        else:
            self._pass(4 if letter == ord("f") else 8)
        return place + 1

    @cython.cfunc
    def _values(self, layout: bytes, place: Int) -> list[Any]:
        values: list[Any] = []
        _: Int
        while place < len(layout) and layout[place] != ord("]"):
            letter: Int = layout[place]
            if letter == ord("["):
                elements = []
                for _ in range(self._count()):
                    elements.append(self._values(layout, place + 1))
                values.append(elements)
                place = _closing(layout, place)
            elif letter == ord("t"):
                values.append(self._text())
            elif letter == ord("f") or letter == ord("d"):
                at: Int = self._pass(4 if letter == ord("f") else 8)
                values.append(struct.unpack_from(">f" if letter == ord("f") else ">d", self._data, at)[0])
            else:
                self._field(layout, place)
                values.append(self._value)
            place += 1
        return values

    @cython.cfunc
    def _text(self) -> object:
        encoding: Int = self._fixed(1)
        _: Int
        if encoding in (_NULL, _EMPTY):
            return None if encoding == _NULL else ""
        if encoding == _POOLED:
            return self._integer(8)
        if encoding == _UTF_16:
            units = []
            for _ in range(self._count()):
                units.append(chr(self._integer(2) & 0xFFFF))
            return _joined("".join(units))
        if encoding not in (_UTF_8, _LATIN_1):
            raise Damaged
        at: Int = self._pass(self._count())
        raw = bytes(self._data[at : self._at])
        return raw.decode("latin-1") if encoding == _LATIN_1 or raw.isascii() else _modified_utf_8(raw)


@cython.cfunc
def _closing(layout: bytes, place: Int) -> Int:
    depth: Int = 0
    while place < len(layout):
        letter: Int = layout[place]
        depth += 1 if letter == ord("[") else -1 if letter == ord("]") else 0
        if not depth:
            return place
        place += 1
    raise Damaged


def _modified_utf_8(raw: bytes) -> str:
    """The JVM writes NUL in two bytes, and each half of a surrogate pair by itself."""
    try:
        return _joined(raw.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass"))
    except UnicodeDecodeError:
        return raw.decode(errors="replace")


def _joined(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
