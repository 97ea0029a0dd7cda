"""Splits a flight recording into its chunks, each of which is complete in itself."""

import re
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tgcview.errors import TgcviewError

MAX_CHUNK_BYTES = 1 << 30
"""The JVM starts a new chunk at 12 MiB, unless maxchunksize says otherwise."""
MAGIC = b"FLR\0"
HEADER = struct.Struct(">4sHHqqqqqqqBxxB")
_START = re.compile(rb"FLR\0\0[\1\2]\0[\0-\x0f]")
_START_BYTES = 8


class Header(NamedTuple):
    magic: bytes
    major: int
    minor: int
    size: int
    constants_at: int
    metadata_at: int
    start_ns: int
    duration_ns: int
    start_ticks: int
    ticks_per_s: int
    state: int
    """0 once the JVM has finished the chunk."""
    flags: int

    @property
    def compressed(self) -> bool:
        return bool(self.flags & 1)

    @property
    def finished(self) -> bool:
        """Before Java 14, the header is blank until the chunk is finished."""
        return not self.state and self.size > HEADER.size


class RawChunk(NamedTuple):
    offset: int
    data: memoryview
    """From its header up to the next chunk. It may be more or less than the header says."""
    header: Header | None
    """None if not even that is whole."""


def split_chunks(pieces: Iterable[bytes], name: str) -> Iterator[RawChunk]:
    """Holds one chunk in memory at a time."""
    source, held, offset = iter(pieces), bytearray(), 0

    def fill(size: int) -> bool:
        while len(held) < size and (piece := next(source, None)) is not None:
            if len(held) > MAX_CHUNK_BYTES:
                raise TgcviewError(
                    f"{name} has a chunk of over {MAX_CHUNK_BYTES >> 30} GiB, which is more than tgcview reads."
                    " Record with a smaller maxchunksize."
                )
            held.extend(piece)
        return len(held) >= size

    def next_chunk(header: Header | None) -> int:
        searched = 1
        while True:
            if found := _START.search(held, searched):
                at = found.start()
                if not (header and fill(at + HEADER.size) and _copy_at(held, at, header)):
                    return at
                searched = at + 1
            else:
                searched = max(searched, len(held) - _START_BYTES)
                if not fill(len(held) + 1):
                    return len(held)

    fill(HEADER.size)
    if problem := _wrong_format(held):
        raise TgcviewError(f"{name} {problem}")
    while held:
        header = Header(*HEADER.unpack_from(held)) if fill(HEADER.size) else None
        end = header.size if header and HEADER.size < header.size <= MAX_CHUNK_BYTES else 0
        fill(end + _START_BYTES)
        if not end or not (len(held) == end or _START.match(held, end)):
            end = next_chunk(header)
        whole, held = held, held[end:]
        yield RawChunk(offset, memoryview(whole)[:end], header if end >= HEADER.size else None)
        del whole
        offset += end
        fill(HEADER.size)


def last_flush(data: memoryview, header: Header) -> Header | None:
    """The header as it was at the last flush in this start of a chunk."""
    places = [each.start() for each in _START.finditer(data, 1) if each.start() + HEADER.size <= len(data)]
    return next(filter(None, (_copy_at(data, at, header) for at in reversed(places))), None)


def _copy_at(data: bytearray | memoryview, at: int, header: Header) -> Header | None:
    """From Java 14, each flush ends with a copy of the chunk's header, which begins no new chunk."""
    found = Header(*HEADER.unpack_from(data, at))
    return (
        found
        if found.size == at + HEADER.size or (found.start_ns == header.start_ns and found.state)
        else None
    )


def _wrong_format(head: bytearray) -> str | None:
    if not head.startswith(MAGIC):
        return "is not a flight recording." if head else "is empty."
    if len(head) >= _START_BYTES and not _START.match(head):
        major, minor = struct.unpack_from(">HH", head, len(MAGIC))
        return (
            f"is a flight recording in format {major}.{minor}, from Oracle's Java 8 or earlier."
            " tgcview reads those of OpenJDK 8u262 and later, and of any Java from 11 on."
            if major == 0
            else f"is a flight recording in format {major}.{minor}, which tgcview does not know, or is damaged."
        )
    return None
