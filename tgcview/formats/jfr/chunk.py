"""One chunk: its events by the name of their type, with their constants looked up."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tgcview.formats.jfr.decoder import Damaged, Decoder
from tgcview.formats.jfr.framing import HEADER, Header
from tgcview.formats.jfr.metadata import Metadata, Type, read_metadata

MAX_TEXT = 1 << 16
_METADATA, _CONSTANTS = 0, 1
_SECONDS = {"NANOSECONDS": 1e-9, "MICROSECONDS": 1e-6, "MILLISECONDS": 1e-3, "SECONDS": 1.0}
_MAX_LOOKUPS = 4
_LONGEST_S = 3e8
_SLACK_S = 86_400
"""An event may begin before its chunk, as a long concurrent cycle does."""


class Value:
    """An event or a constant. A field that is absent, or of another kind than asked for, reads as None."""

    __slots__ = ("_chunk", "_type", "_values")

    def __init__(self, chunk: "Chunk", of_type: Type, values: list[Any]) -> None:
        self._chunk, self._type, self._values = chunk, of_type, values

    def raw(self, name: str) -> object:
        field = self._type.fields.get(name)
        return self._values[field.column] if field and field.column < len(self._values) else None

    def number(self, name: str) -> int | None:
        """The JVM writes a negative number for one that it does not know."""
        value = self.raw(name)
        return value if isinstance(value, int) and value >= 0 else None

    def fraction(self, name: str) -> float | None:
        value = self.raw(name)
        return min(1.0, value) if isinstance(value, float) and math.isfinite(value) and value >= 0 else None

    def seconds(self, name: str) -> float | None:
        if (value := self.number(name)) is None:
            return None
        seconds = value * _SECONDS.get(self._type.fields[name].unit or "", self._chunk.tick_s)
        return seconds if seconds < _LONGEST_S else None

    @property
    def time_s(self) -> float:
        ticks = self.raw("startTime")
        return self._chunk.time_of(ticks) if isinstance(ticks, int) else self._chunk.start_s

    def child(self, name: str) -> "Value | None":
        key, field = self.raw(name), self._type.fields.get(name)
        return self._chunk.constant(field.pool, key) if field and isinstance(key, int) else None

    def text(self, name: str) -> str | None:
        """Follows constants that only wrap a text, as symbols and the names of causes do."""
        value: Value | None = self
        for _ in range(_MAX_LOOKUPS):
            if value is None or (field := value._type.fields.get(name)) is None:
                break
            raw = value.raw(name)
            if not isinstance(raw, int):
                return raw[:MAX_TEXT] if isinstance(raw, str) else None
            value = self._chunk.constant(self._chunk.strings if field.letter == b"t" else field.pool, raw)
            name = next(iter(value._type.fields), "") if value else ""
        return None


class Chunk:
    def __init__(self, data: memoryview, header: Header, earlier: Metadata | None) -> None:
        """Raises Damaged if neither it nor `earlier` has metadata. Times are in UTC."""
        self.header, self.decoder = header, Decoder(data, header.compressed)
        self._events, self.read_bytes = self.decoder.events(HEADER.size)
        self.damaged: set[int] = set()
        """The places of the events and pools that could not be read."""
        self.metadata = self._metadata(data, earlier)
        self.strings = self.metadata.ids.get("java.lang.String")
        self.tick_s = 1 / header.ticks_per_s
        self.start_s = header.start_ns / 1e9
        self.end_s = self.start_s + header.duration_ns / 1e9
        self.start_ticks = header.start_ticks
        self.is_resumed = False
        self.is_whole = self.read_bytes >= header.size
        self.pools: dict[int | None, dict[int, int]] = {}
        self.first_threads: set[int] = set()
        """The threads that were running when the chunk began."""
        for at in self._events.get(_CONSTANTS, ()):
            try:
                self._read_pools(at)
            except Damaged:
                self.damaged.add(at)

    def shift(self, seconds: float) -> None:
        """Moves all its times to another clock."""
        self.start_s, self.end_s = self.start_s + seconds, self.end_s + seconds

    def skip(self, duration_ns: int) -> None:
        """Leaves out the events that ended in this first part of it."""
        self.start_s += duration_ns / 1e9
        self.start_ticks += round(duration_ns / 1e9 / self.tick_s)
        self.is_resumed = True

    def time_of(self, ticks: int) -> float:
        time_s = self.start_s + (ticks - self.start_ticks) * self.tick_s
        if not self.start_s - _SLACK_S < time_s < self.end_s + _SLACK_S:
            raise Damaged
        return time_s

    def type_named(self, name: str) -> Type | None:
        return self.metadata.types.get(self.metadata.ids.get(name, -1))

    def places(self, name: str) -> Sequence[int]:
        key = self.metadata.ids.get(name, _METADATA)
        places: Sequence[int] = self._events.get(key, ()) if key > _CONSTANTS else ()
        return places

    def events(self, name: str) -> Iterator[Value]:
        """In the file's order, which is not that of time. Damaged ones are counted and left out."""
        if of_type := self.type_named(name):
            for at in self.places(name):
                try:
                    self.decoder.open_event(at)
                    event = Value(self, of_type, self.decoder.values(of_type.layout))
                    time_s = event.time_s
                except Damaged:
                    self.damaged.add(at)
                    continue
                if not self.is_resumed or time_s + (event.seconds("duration") or 0) > self.start_s:
                    yield event

    def first(self, name: str) -> Value | None:
        return next(self.events(name), None)

    def constant(self, pool: int | None, key: int) -> Value | None:
        if pool is None or (at := self.pools.get(pool, {}).get(key)) is None:
            return None
        self.decoder.seek(at)
        of_type = self.metadata.types[pool]
        return Value(self, of_type, self.decoder.values(of_type.layout))

    def _metadata(self, data: memoryview, earlier: Metadata | None) -> Metadata:
        """The latest has all types. The header names it, which helps if damage hides it from the scan."""
        for at in (*self._events.get(_METADATA, ()), self.header.metadata_at)[:-4:-1]:
            with suppress(Damaged):
                self.decoder.seek(at)
                size, kind, *_ = self.decoder.values(b"illll")
                if kind == _METADATA and at >= HEADER.size:
                    return read_metadata(bytes(data[self.decoder.tell() : at + size]), self.header.compressed)
        if earlier is None:
            raise Damaged
        return earlier

    def _read_pools(self, at: int) -> None:
        decoder = self.decoder
        decoder.open_event(at)
        decoder.values(b"lllb")
        for _ in range(decoder.count()):
            (key,) = decoder.values(b"l")
            if (of_type := self.metadata.types.get(key)) is None:
                raise Damaged
            pool = self.pools.setdefault(key, {})
            before = len(pool)
            decoder.constants(of_type.layout, pool)
            # A thread that starts later is written by itself.
            if of_type.name == "java.lang.Thread" and not self.first_threads and len(pool) > before + 1:
                self.first_threads = set(pool)
