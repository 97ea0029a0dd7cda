"""Turns what the agent sends into events. native/channel.c describes the frames."""

import re
import socket
import struct
from collections.abc import Iterator

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Gap, MemoryCategory, MemorySample, Notice, VmInfo
from tgcview.formats.starts import LogStart
from tgcview.formats.stream import StreamReader
from tgcview.sources.jvm.contract import Jvm

_HEADER = struct.Struct("=cI")
_MAX_FRAME = 1 << 16
_READ_BYTES = 1 << 18
_FLUSH_S = 0.5
"""The longest delay assumed between the start of a pause and the agent's first record of it."""
_PAUSE_START = re.compile(
    rb'^<(?:exclusive-start|af|sys|con|trigger-start|gc-op id="\d+" type="(?:heartbeat|syncgc)") ', re.M
)


class Channel:
    def __init__(self, jvm: Jvm, connection: socket.socket) -> None:
        self.behind = self.ended = False
        self.dropped = 0
        self._jvm, self._connection = jvm, connection
        connection.setblocking(False)
        self._data = b""
        self._reader: StreamReader | None = None
        """None until a pause begins: the stream can start, or resume, in the middle of one."""
        self._partial_line = b""
        self._first_pause = True
        self._in_pause = False
        self._covered_s = 0.0

    def poll(self) -> list[Event]:
        if self.ended:
            return []
        try:
            data = self._connection.recv(_READ_BYTES)
        except BlockingIOError:
            self.behind = False
            return []
        except OSError:
            data = b""
        # The agent refills the socket at once, so only a read that finds nothing shows that there is no more.
        self.behind, self.ended = bool(data), not data
        self._data += data
        try:
            return [event for kind, body in self._frames() for event in self._events(kind, body)]
        except (ValueError, IndexError, RecursionError, TgcviewError):
            self.close()
            return [
                Notice(self._jvm.now_s(), "The agent sent something unreadable, so tgcview disconnected.")
            ]

    def close(self) -> None:
        self.behind, self.ended = False, True
        self._connection.close()

    def _frames(self) -> Iterator[tuple[bytes, bytes]]:
        position = 0
        while len(self._data) >= (start := position + _HEADER.size):
            kind, length = _HEADER.unpack_from(self._data, position)
            if length > _MAX_FRAME:
                raise ValueError(length)
            if len(self._data) < start + length:
                break
            position = start + length
            yield kind, self._data[start:position]
        self._data = self._data[position:]

    def _events(self, kind: bytes, body: bytes) -> list[Event]:
        match kind:
            case b"H":
                time_ms, limit = map(int, body.split())
                self._covered_s = time_ms / 1000 + self._jvm.utc_offset_s
                return [VmInfo("openj9", self._covered_s, max_heap_bytes=limit or None)]
            case b"G":
                return list(self._verbose_gc(body))
            case b"M":
                sample = _memory(body.decode(errors="replace"), self._jvm.utc_offset_s)
                return [sample, *self._idle_until((sample.time_s or 0) - _FLUSH_S)]
            case b"D":
                self.dropped += int(body)
                self._reader, self._partial_line, self._in_pause = None, b"", False
                text = (
                    f"The agent dropped {self.dropped:,} records of verbose GC while tgcview was not reading."
                    " The JVM was not held up. Time without a record is left out of the figures."
                )
                return [Gap(), Notice(self._jvm.now_s(), text)]
        raise ValueError(kind)

    def _idle_until(self, time_s: float) -> list[Event]:
        """Extends the timeline while there is no collection, or an idle JVM's overhead would be overstated."""
        return [] if self._in_pause or time_s <= self._covered_s else [VmInfo("openj9", time_s)]

    def _verbose_gc(self, text: bytes) -> Iterator[Event]:
        if self._reader is None:
            text = self._partial_line + text
            if not (start := _PAUSE_START.search(text)):
                self._partial_line = text[text.rfind(b"\n") + 1 :][:_MAX_FRAME]
                return
            self._reader, self._first_pause, text = StreamReader("agent"), True, text[start.start() :]
        if (start_at := text.rfind(b"<exclusive-start ")) != (end_at := text.rfind(b"<exclusive-end ")):
            self._in_pause = start_at > end_at
        for event in self._reader.feed(text):
            if isinstance(event, Work):
                self._covered_s = max(self._covered_s, event.end_s or event.time_s)
            if isinstance(event, Pause) and self._first_pause:
                # If verbose GC was off until now, the VM measures the first interval from its clock's zero.
                self._first_pause = False
                yield replace(event, interval_ms=None)
            elif not isinstance(event, LogStart):
                yield event


def _memory(text: str, utc_offset_s: int) -> MemorySample:
    time_ms, *lines = text.removesuffix("\n").split("\n")
    rows = [line.split(" ", 4) for line in lines]
    children_of: dict[int, list[int]] = {}
    for number, row in enumerate(rows):
        children_of.setdefault(int(row[0]), []).append(number)

    def children(parent: int) -> Iterator[MemoryCategory]:
        for number in children_of.get(parent, ()):
            deep, shallow, allocations = (max(0, int(field)) for field in rows[number][1:4])
            # A javacore also omits categories with no allocations.
            if allocations:
                yield MemoryCategory(rows[number][4], deep, shallow, allocations, tuple(children(number)))

    return MemorySample(int(time_ms) / 1000 + utc_offset_s, tuple(children(-1)))
