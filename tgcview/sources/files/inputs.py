"""The bytes of a file or a pipe, decompressed, as far as they have been written."""

import os
import select
import stat
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from tgcview.formats.inflate import Inflater
from tgcview.sources.files import descriptors
from tgcview.sources.files.marks import Mark, Stamp, has_mark, open_marked
from tgcview.sources.files.names import STDIN, display_name, unreadable
from tgcview.sources.files.text import Text

_PIECE = 1 << 17
_REMEMBERED = 256
_SETTLED_S = 1.0
"""A followed file that is this old is taken to end with a whole record."""
_SAMPLE_S = 0.5
"""How long a pipe's first lines may be held back."""


class Input:
    """A suspended file has no descriptor. It is opened again when it has changed."""

    def __init__(self, path: Path, mark: Mark | None = None) -> None:
        """With a mark, opens the marked file even if rotation has renamed it."""
        self._begin(path)
        try:
            if mark:
                self._fd, self._location = open_marked(path, mark)
            else:
                self._fd = descriptors.open_for_reading(None if path == STDIN else path)
            status = os.fstat(self._fd)
        except OSError as error:
            raise unreadable(path, error) from None
        self.identity = (status.st_dev, status.st_ino)
        self.is_file = stat.S_ISREG(status.st_mode) and path != STDIN
        self.size, self.modified_ns = status.st_size, status.st_mtime_ns
        self.written_ns = self.modified_ns
        """When it was last written, as of the latest read."""

    def _begin(self, path: Path) -> None:
        self.path = self._location = path
        self.name = display_name(path)
        self.closed = False
        """Closed for good. A suspended file is closed once it turns out to be deleted or written anew."""
        self.offset = self.plain_bytes = 0
        """How much has been read, before and after decompression."""
        self.ended = False
        """A pipe's writer has closed it."""
        self.inflater = Inflater(self.name, self._stored)
        self._text: Text | None = None
        self._followed = False
        self._sample_until: float | None = None
        self._last = self._peeked = b""

    def read_as_text(self, encoding: str | None, followed: bool = False) -> None:
        """From here on, it gives UTF-8 lines, out of any JSON or CSV and oldest first."""
        self._text, self._followed = Text(self.name, encoding), followed
        self._peeked = self._text.feed(self._peeked)

    @property
    def written_s(self) -> float:
        return self.written_ns / 1e9 if self.is_file else time.time()

    @property
    def compressed(self) -> bool:
        return self.inflater.compressed

    @property
    def grows(self) -> bool:
        """A JVM may be appending to it."""
        return not self.compressed

    @property
    def has_programs(self) -> bool:
        """Its records have turned out to be of several programs."""
        return self._text is not None and self._text.has_programs

    @property
    def problem(self) -> str | None:
        """Why a part is missing, if the input ends here."""
        return self.inflater.problem or (self._text.problem if self._text else None)

    def peek(self, size: int, wait_s: float = 0) -> bytes:
        """The next bytes, without consuming them: at least `size`, unless no more come within `wait_s`."""
        head, step = bytearray(), min(max(size, 4096), _PIECE) if self.is_file else _PIECE
        while len(head) < size and (data := self.read(step, wait_s)) is not None:
            head += data
        self._peeked = bytes(head)
        return self._peeked

    def to_the_end(self) -> Iterator[bytes]:
        """Waits for a pipe's writer to finish."""
        while (data := self.read(wait_s=0.25)) is not None or not (self.is_file or self.ended):
            yield data or b""

    def read(self, size: int = _PIECE, wait_s: float = 0) -> bytes | None:
        """The next bytes, which may be empty while decompressing. None when there are no more for now."""
        if self._peeked:
            peeked, self._peeked = self._peeked, b""
            return peeked
        text, data = self._text, self.inflater.read(size, wait_s)
        self.plain_bytes += len(data or b"")
        if text is None:
            return data
        if data is None:
            return text.drain(self._at_its_end()) or None
        data = text.feed(data)
        if text.sampling and not self.is_file:
            self._sample_until = self._sample_until or time.monotonic() + _SAMPLE_S
            data += text.drain(final=False) if time.monotonic() > self._sample_until else b""
        return data

    def plain_file(self) -> IO[bytes] | None:
        """The same file, to seek in. None if it is compressed, or is no file."""
        self.peek(1)
        return os.fdopen(os.dup(self._fd), "rb") if self.is_file and not self.compressed else None

    @property
    def is_open(self) -> bool:
        return self._fd >= 0

    @property
    def mark(self) -> Mark:
        return Mark(self.identity, self.offset, self._last)

    def rewritten(self) -> bool:
        """Whether the file was truncated, even if it has since grown past where reading stopped."""
        return self.is_file and self.is_open and not has_mark(self._fd, self.mark)

    def deleted(self) -> bool:
        with suppress(OSError):
            return self.is_file and self.is_open and os.fstat(self._fd).st_nlink == 0
        return False

    def has_writer(self) -> bool | None:
        """For a deleted file. None where it cannot be told."""
        return descriptors.has_writer(self._fd)

    def suspend(self) -> None:
        if self.is_file and self.is_open:
            descriptors.close(self._fd)
            self._fd = -1

    def seen_at(self, place: Path, stamp: Stamp) -> bool:
        """Records a suspended file's present name. Returns whether it has changed since it was read."""
        self._location = place
        return stamp != (self.identity, self.offset, self.written_ns)

    def resume(self) -> bool:
        """Reopens a suspended file if it has changed. Returns whether the file is open."""
        if self.is_open or self.closed:
            return self.is_open
        with suppress(OSError):
            if not self.seen_at(self._location, Stamp.of(self._location.stat())):
                return False
        try:
            self._fd, self._location = open_marked(self._location, self.mark)
        except OSError as error:
            # Any other trouble, such as a lack of descriptors, may pass.
            self.closed = isinstance(error, FileNotFoundError | PermissionError)
        else:
            self.written_ns = os.fstat(self._fd).st_mtime_ns
        return self.is_open

    def tail(self, size: int) -> bytes:
        """The last bytes of a file. One that is compressed or wrapped has to be read to its end for them."""
        last = self.peek(1)
        if not (self.compressed or (self._text and self._text.rewrites)):
            return self._last_bytes(size)
        self._peeked = b""
        while (data := self.read()) is not None:
            last = (last + data)[-size:]
        return last[-size:]

    def close(self) -> None:
        if self.is_open:
            descriptors.close(self._fd)
        if self._text:
            self._text.close()
        self._fd, self.closed = -1, True

    def _at_its_end(self) -> bool:
        if not self.is_file:
            return self.ended
        whole = not self.grows and not self.inflater.problem
        return not self._followed or whole or abs(time.time() - self.written_ns / 1e9) > _SETTLED_S

    def _last_bytes(self, size: int) -> bytes:
        return os.pread(self._fd, size, max(0, os.fstat(self._fd).st_size - size))

    def _stored(self, size: int, wait_s: float) -> bytes:
        try:
            data = self._next(size, wait_s)
        except OSError as error:
            raise unreadable(self.path, error) from None
        self.offset += len(data)
        return data

    def _next(self, size: int, wait_s: float) -> bytes:
        if self.is_file:
            data = os.pread(self._fd, size, self.offset) if self.resume() else b""
            if not data or self.rewritten():
                return b""
            self._last = (self._last + data[-_REMEMBERED:])[-_REMEMBERED:]
            self.written_ns = os.fstat(self._fd).st_mtime_ns
            return data
        if self.ended or not select.select([self._fd], [], [], wait_s)[0]:
            return b""
        data = os.read(self._fd, size)
        self.ended = not data
        return data


def first_bytes(path: Path, size: int) -> bytes:
    """At least `size` bytes of a file if it has as many, decompressed."""
    with closing(Input(path)) as source:
        return source.peek(size)
