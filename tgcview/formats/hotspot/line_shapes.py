# cython: annotation_typing=False, infer_types=True
"""What a line is and where its figures are. Lines that differ only in their digits share one shape."""

from collections.abc import Callable
from typing import Any

from tgcview.formats.hotspot.kinds import NOISE

MAX_SHAPES = 10_000
_MAX_LENGTH = 400
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


class LineShape:
    """The patterns that fill it must treat all digits alike. A span is a start and an end, equal if absent."""

    def __init__(self) -> None:
        self.head_end = self.brackets = 0
        self.tagged = False
        self.stamp_spans: tuple[int, ...] | None = None
        """None where the brackets are damaged, or are not HotSpot's."""
        self.layout = 0
        """The same for all lines with one set of decorators."""
        self.id_start = self.id_end = 0
        self.side = ""
        """ZGC's letter for the generation."""
        self.message_start = 0
        self.word = ""
        self.kind = NOISE
        self.spans: tuple[int, ...] = ()
        """Of the fields, which are the groups of the message's pattern."""
        self.take: Callable[[Any, str, LineShape], None] | None = None
        """Adds the line to a collection's Details."""
        self.policy: str | None = None
        """The only collector that writes such a line."""
        self.of_pause = self.whole_pause = False
        """It begins or ends a pause; one that is no step of a cycle."""
        self.mask = b""
        """Of its lines, with the line end. Empty for one that is too long to keep."""
        self.following: LineShape | None = None
        """The shape that came after it last time."""
        self._name = ""

    def gc_id(self, line: str) -> int:
        """-1 for a line that has none."""
        return integer_at(line, self.id_start, self.id_end) if self.id_end else -1

    def message(self, line: str) -> str:
        return line[self.message_start :]

    def has(self, field: int) -> bool:
        return self._start(field) != self._end(field)

    def text(self, line: str, field: int) -> str:
        return line[self._start(field) : self._end(field)]

    def name(self, line: str) -> str:
        """The first field. It is seldom different, and the same string is quicker to look up than an equal one."""
        if not (self._name and line.startswith(self._name, self._start(0))):
            self._name = self.text(line, 0)
        return self._name

    def integer(self, line: str, field: int) -> int:
        """0 for a field that is absent."""
        return integer_at(line, self._start(field), self._end(field))

    def decimal(self, line: str, field: int) -> float:
        return decimal_at(line, self._start(field), self._end(field))

    def size(self, line: str, field: int) -> int:
        """In bytes, from digits and the letter of their unit."""
        end = self._end(field) - 1
        unit = line[end]
        shift = 20 if unit == "M" else 10 if unit == "K" else 30 if unit == "G" else 40 if unit == "T" else 0
        return integer_at(line, self._start(field), end) << shift

    def _start(self, field: int) -> int:
        return self.spans[2 * field]

    def _end(self, field: int) -> int:
        return self.spans[2 * field + 1]


def integer_at(line: str, start: int, end: int) -> int:
    """Of at most 18 digits."""
    value = 0
    for place in range(start, end):
        value = value * 10 + ord(line[place]) - 48
    return value


def decimal_at(line: str, start: int, end: int) -> float:
    """Some JVMs write the decimal comma of their locale. Up to 15 digits, it rounds as `float` does."""
    digits, scale = 0.0, 0.0
    for place in range(start, end):
        digit = ord(line[place]) - 48
        if digit < 0:
            scale = 1.0
        else:
            digits = digits * 10 + digit
            scale *= 10
    return digits / scale if scale else digits


def masked(text: str) -> bytes:
    """One byte for each character, and each digit as 0."""
    # A bytearray translates faster than bytes, which also looks for a change.
    return bytes(bytearray(text, "ascii", "replace").translate(_ZEROS))


known: dict[bytes, LineShape] = {}


def shape_of(line: str, mask: bytes) -> LineShape:
    shapes = known
    shape = shapes.get(mask)
    if shape is None:
        # That module imports this one.
        from tgcview.formats.hotspot.classify import classify

        shape = classify(line)
        if len(shapes) >= MAX_SHAPES:
            shapes.clear()
        if len(mask) <= _MAX_LENGTH:
            shapes[mask], shape.mask = shape, mask + b"\n"
    return shape
