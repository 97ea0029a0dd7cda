"""The lock monitor's two dumps, both packed and big-endian, with 8-byte pointers and C strings."""

import enum
import struct
from collections.abc import Iterable
from io import BytesIO
from typing import Any, NamedTuple

_JAVA, _RAW = 1, 2
_VERSION = 1
_COUNTS = ">BBIIIIIQQ"


class Option(enum.IntEnum):
    START = 0
    START_TIME_STAMP = 1
    STOP = 2
    STOP_TIME_STAMP = 3


class Format(enum.IntEnum):
    OBJECT_ID = 0
    TAGS = 1


class MonitorState(NamedTuple):
    """Threads are given as `get_j9vm_thread` gives them."""

    name: str | None
    """None for a Java monitor."""
    address: int
    """The address of its object, or of a raw monitor itself."""
    owner: int
    """0 for none."""
    entry_count: int
    waiting_to_enter: tuple[int, ...]
    waiting_to_be_notified: tuple[int, ...]


class MonitorStatistics(NamedTuple):
    """The counts have 32 bits, and wrap."""

    raw: bool
    held: bool
    enters: int
    slow: int
    """Enters that had to wait."""
    recursive: int
    spins: int
    yields: int
    held_ns: int
    tag: int
    """Its object's tag in the format TAGS, and otherwise 0."""
    name: str


def pack_monitors(monitors: Iterable[MonitorState]) -> bytes:
    dump = bytearray()
    for monitor in monitors:
        dump += bytes([_JAVA]) if monitor.name is None else bytes([_RAW]) + monitor.name.encode() + b"\0"
        dump += struct.pack(">QQI", monitor.address, monitor.owner, monitor.entry_count)
        for threads in (monitor.waiting_to_enter, monitor.waiting_to_be_notified):
            dump += struct.pack(f">I{len(threads)}Q", len(threads), *threads)
    return bytes(dump)


def unpack_monitors(dump: bytes) -> list[MonitorState]:
    stream, monitors = BytesIO(dump), []
    while kind := stream.read(1):
        name = _string(stream) if kind[0] == _RAW else None
        address, owner, entry_count = _read(stream, ">QQI")
        entering, waiting = (_read(stream, f">{_read(stream, '>I')[0]}Q") for _ in range(2))
        monitors.append(MonitorState(name, address, owner, entry_count, entering, waiting))
    return monitors


def pack_statistics(monitors: Iterable[MonitorStatistics], dump_format: Format) -> bytes:
    dump = bytearray(struct.pack(">II", _VERSION, dump_format) if dump_format else b"")
    for monitor in monitors:
        counts = monitor.enters, monitor.slow, monitor.recursive, monitor.spins, monitor.yields
        head = _RAW if monitor.raw else _JAVA, monitor.held
        dump += struct.pack(_COUNTS, *head, *(n % 2**32 for n in counts), monitor.held_ns, monitor.tag)
        dump += monitor.name.encode() + b"\0"
    return bytes(dump)


def unpack_statistics(dump: bytes, dump_format: Format = Format.OBJECT_ID) -> list[MonitorStatistics]:
    stream, monitors = BytesIO(dump[8:] if dump_format else dump), []
    while stream.tell() < len(stream.getbuffer()):
        kind, held, *figures = _read(stream, _COUNTS)
        monitors.append(MonitorStatistics._make((kind == _RAW, bool(held), *figures, _string(stream))))
    return monitors


def _read(stream: BytesIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))


def _string(stream: BytesIO) -> str:
    return b"".join(iter(lambda: _read(stream, "c")[0], b"\0")).decode()
