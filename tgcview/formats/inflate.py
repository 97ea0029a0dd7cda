"""Decompresses gzip, bzip2, xz and zstd a piece at a time, with a limit on how far they may expand."""

import sys
import zlib
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

from tgcview.errors import TgcviewError

MAX_RATIO = 200
"""GC logs shrink 10 to 30 times."""
ALLOWANCE = 8 << 20
MAX_WINDOW_BITS = 27
"""128 MiB, which is enough for `xz -9` and `zstd --long`."""
_MAX_LAYERS = 3
_PIECE = 1 << 16
_STEP = 1 << 12
"""A call that fails returns nothing, so small steps save more of what precedes the damage."""

Read = Callable[[int, float], bytes | None]
"""From a size and how long to wait, to some bytes, or None when there are no more for now."""


class ExpandsTooFar(TgcviewError):
    def __init__(self, name: str, ratio: int) -> None:
        super().__init__(
            f"{name} expands more than {ratio:,} times, which no GC log or dump does."
            " If you trust it, unpack it first."
        )


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Gzip:
    """zlib's decompressor, with the interface of the others."""

    needs_input, eof, unused_data = True, False, b""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(wbits=31)

    def decompress(self, data: bytes, max_length: int) -> bytes:
        data = self._stream.decompress(self._stream.unconsumed_tail + data, max_length)
        self.needs_input = len(data) < max_length
        self.eof, self.unused_data = self._stream.eof, self._stream.unused_data
        return data


def _gzip() -> tuple[_Decompressor, type[Exception]]:
    return _Gzip(), zlib.error


def _bzip2() -> tuple[_Decompressor, type[Exception]]:
    import bz2

    return bz2.BZ2Decompressor(), OSError


def _xz() -> tuple[_Decompressor, type[Exception]]:
    import lzma

    return lzma.LZMADecompressor(memlimit=1 << MAX_WINDOW_BITS), lzma.LZMAError


def _zstd() -> tuple[_Decompressor, type[Exception]]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    options = {int(zstd.DecompressionParameter.window_log_max): MAX_WINDOW_BITS}
    return zstd.ZstdDecompressor(options=options), zstd.ZstdError


class _Codec(NamedTuple):
    name: str
    magic: bytes
    start: Callable[[], tuple[_Decompressor, type[Exception]]]
    """Gives a decompressor, and what it raises."""


_CODECS = (
    _Codec("gzip", b"\x1f\x8b", _gzip),
    _Codec("bzip2", b"BZh", _bzip2),
    _Codec("xz", b"\xfd7zXZ", _xz),
    _Codec("lzma", b"\x5d\0\0", _xz),
    _Codec("zstd", b"\x28\xb5\x2f\xfd", _zstd),
    _Codec("zstd", b"\x50\x2a\x4d\x18", _zstd),  # pzstd begins with a skippable frame.
)
SUFFIXES = (".gz", ".bz2", ".xz", ".lzma", ".zst", ".zstd", ".zip")


class _Layer:
    """Compressed streams of one kind, one after another."""

    def __init__(self, codec: _Codec, data: bytes, read: Read, charge: Callable[[int], None]) -> None:
        self._codec, self._data, self._position, self._read = codec, data, 0, read
        self._stream, self._error = codec.start()
        self._charge = charge
        self._failure = ""
        self._ready: deque[bytes] = deque()

    @property
    def problem(self) -> str | None:
        return self._failure or (None if self._stream.eof else f"the {self._codec.name} data is cut short")

    def read(self, size: int, wait_s: float) -> bytes | None:
        """Decompresses all of a piece before it gives any, so that a bomb is refused before it is read."""
        if not self._ready:
            if self._failure or self._starved():
                if (data := self._read(min(size, _PIECE), wait_s)) is None:
                    return None
                self._data, self._position = data, 0
            self._decompress()
        plain = bytearray()
        while self._ready and len(plain) < size:
            plain += self._ready.popleft()
        return bytes(plain)

    def _decompress(self) -> None:
        try:
            while not (self._failure or self._starved()):
                self._ready.append(self._step(_PIECE))
                self._charge(len(self._ready[-1]))
        except self._error as error:
            self._failure = f"the {self._codec.name} data " + (
                f"needs over {1 << MAX_WINDOW_BITS - 20} MiB of memory: unpack it first"
                if "memory" in str(error).lower()
                else "is damaged, so what came before it may be wrong too"
            )

    def _starved(self) -> bool:
        return self._position >= len(self._data) and (self._stream.eof or self._stream.needs_input)

    def _step(self, size: int) -> bytes:
        if self._stream.eof:
            self._data, self._position = self._data[self._position :].lstrip(b"\0"), 0
            if not self._data:
                return b""
            self._stream = self._codec.start()[0]
        step = self._data[self._position : self._position + _STEP] if self._stream.needs_input else b""
        self._position += len(step)
        plain = self._stream.decompress(step, size)
        if self._stream.eof:
            self._data, self._position = self._stream.unused_data + self._data[self._position :], 0
        return plain


class Inflater:
    """Gives what `read` gives, decompressed if its first bytes say that it is compressed."""

    def __init__(self, name: str, read: Read) -> None:
        self.max_ratio = MAX_RATIO
        self._name, self._read_stored = name, read
        self._read: Read = self._stored
        self._layers: list[_Layer] = []
        self._start: bytes | None = b""
        """The first bytes, while they are too few to tell. None once they were found to be plain."""
        self._allowance = ALLOWANCE

    @property
    def compressed(self) -> bool:
        return bool(self._layers)

    @property
    def problem(self) -> str | None:
        """What is wrong, if the input ends here."""
        return next(filter(None, (layer.problem for layer in self._layers)), None)

    def read(self, size: int, wait_s: float) -> bytes | None:
        data = self._read(size, wait_s)
        if self._start is None or data is None:
            return data
        data = self._start + data
        codec = next((each for each in _CODECS if each.magic.startswith(data[: len(each.magic)])), None)
        if not codec or len(self._layers) == _MAX_LAYERS:
            self._start = None
            return data
        self._start = data if len(data) < len(codec.magic) else b""
        if data and not self._start:
            self._layers.append(_Layer(codec, data, self._read, self._charge))
            self._read = self._layers[-1].read
        return b""

    def _stored(self, size: int, wait_s: float) -> bytes | None:
        if data := self._read_stored(size if self._start is None else min(size, _PIECE), wait_s):
            self._allowance = min(self._allowance, ALLOWANCE) + self.max_ratio * len(data)
        return data or None

    def _charge(self, plain_bytes: int) -> None:
        self._allowance -= plain_bytes
        if self._allowance < 0:
            raise ExpandsTooFar(self._name, self.max_ratio)
