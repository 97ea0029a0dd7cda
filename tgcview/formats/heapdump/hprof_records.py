"""An HPROF file's records, other than its objects: names, stacks, classes and roots."""

import mmap
import struct
from collections.abc import Iterator
from typing import NamedTuple

from tgcview.formats.heapdump.common import Damaged, class_name, simple, text

REFERENCE = 2
_STRING, _LOAD_CLASS, _FRAME, _TRACE, _HEAP, _SEGMENT = 1, 2, 4, 5, 0x0C, 0x1C
_KNOWN = frozenset({*range(1, 8), *range(0x0A, 0x0F), _SEGMENT, 0x2C})
_HEAD = struct.Struct(">B4xI")
_END = b"\x2c" + bytes(8)


class ClassRecord(NamedTuple):
    id: int
    superclass: int
    loader: int
    statics: list[tuple[int, int, int]]
    """Name, type and value."""
    fields: list[tuple[int, int]]
    """Name and type."""


class Records:
    def __init__(self, data: mmap.mmap) -> None:
        self.data = data
        at = data.find(b"\0", 0, 32) + 1
        self.id_size, millis = struct.unpack_from(">IQ", data, at) if 0 < at <= len(data) - 12 else (0, 0)
        if self.id_size not in (4, 8):
            raise Damaged("its header is cut short, or gives no size of 4 or 8 for ids", at)
        self.utc_s = millis / 1000 if 0 < millis < 1 << 43 else None
        self.segments: list[tuple[int, int]] = []
        self.has_end = data[-len(_END) :] == _END
        self.complete = False
        self._strings: dict[int, tuple[int, int]] = {}
        self._class_names: dict[int, int] = {}
        self._names_by_serial: dict[int, int] = {}
        self._frames: dict[int, int] = {}
        self._traces: dict[int, tuple[int, int]] = {}
        self._read(at + 12)

    def number(self, at: int, size: int = 4) -> int:
        return int.from_bytes(self.data[at : at + size])

    def id(self, at: int) -> int:
        return self.number(at, self.id_size) & (1 << 63) - 1

    def width(self, kind: int) -> int:
        return self.id_size if kind == REFERENCE else 1 << (kind & 3)

    def name(self, id: int) -> str:
        return text(self._raw(id))

    def class_name(self, id: int) -> str:
        return class_name(self._raw(self._class_names.get(id, 0))) or "(unnamed class)"

    def depth(self, thread_serial: int) -> int:
        return self._traces.get(thread_serial, (0, 0))[1]

    def method(self, thread_serial: int, frame: int) -> str | None:
        first, depth = self._traces.get(thread_serial, (0, 0))
        if frame >= depth or (at := self._frames.get(self.id(first + frame * self.id_size))) is None:
            return None
        owner = class_name(self._raw(self._names_by_serial.get(self.number(at + 4 * self.id_size), 0)))
        return f"{simple(owner)}.{self.name(self.id(at + self.id_size))}"

    def class_at(self, at: int) -> ClassRecord:
        """The first pass has checked the record's lengths and types."""
        size, data = self.id_size, self.data
        record = ClassRecord(self.id(at + 1), self.id(at + size + 5), self.id(at + 2 * size + 5), [], [])
        constants, at = self.number(at + 7 * size + 9, 2), at + 7 * size + 11
        for _ in range(constants):
            at += 3 + self.width(data[at + 2])
        statics, at = self.number(at, 2), at + 2
        for _ in range(statics):
            width = self.width(kind := data[at + size])
            record.statics.append((self.id(at), kind, self.number(at + size + 1, width) & (1 << 63) - 1))
            at += size + 1 + width
        places = range(at + 2, at + 2 + self.number(at, 2) * (size + 1), size + 1)
        record.fields.extend((self.id(place), data[place + size]) for place in places)
        return record

    def _raw(self, id: int) -> bytes:
        start, end = self._strings.get(id, (0, 0))
        return self.data[start : min(end, start + 1000)]

    def _read(self, at: int) -> None:
        size = self.id_size
        for tag, start, end in self._records(at):
            if tag == _STRING:
                self._strings[self.id(start)] = (start + size, end)
            elif tag in (_SEGMENT, _HEAP):
                self.segments.append((start, end))
            elif tag == _LOAD_CLASS:
                name = self._class_names[self.id(start + 4)] = self.id(start + size + 8)
                self._names_by_serial[self.number(start)] = name
            elif tag == _FRAME:
                self._frames[self.id(start)] = start
            elif tag == _TRACE:
                self._traces[self.number(start + 4)] = (start + 12, (end - start - 12) // size)

    def _records(self, at: int) -> Iterator[tuple[int, int, int]]:
        data, total = self.data, len(self.data)
        while at + _HEAD.size <= total:
            tag, length = _HEAD.unpack_from(data, at)
            start = at + _HEAD.size
            # Java 8 writes a segment's length last, so one that was killed leaves a zero.
            end = (
                total + 1 if tag in (_SEGMENT, _HEAP) and not length and not self.has_end else start + length
            )
            if tag not in _KNOWN:
                if self.complete or not (self.has_end or any(data[at : at + 64])):
                    return  # Text after the dump, or the zeros of a file that was never filled.
                raise Damaged(f"a record of the unknown type {tag}", at)
            if end > total and self.has_end:
                raise Damaged("a record is longer than the file", at)
            self.complete = end <= total and (tag in (0x2C, _HEAP) or (self.complete and tag != _SEGMENT))
            yield tag, start, min(end, total)
            at = end
