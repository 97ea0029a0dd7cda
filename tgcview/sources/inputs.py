"""The bytes of a file or a pipe, unpacked, as far as they have been written."""

import os
import select
import stat
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.formats import inflate

STDIN = Path("-")
_PIECE = 1 << 17
_REMEMBERED = 256


def display_name(path: Path) -> str:
    return "standard input" if path == STDIN else str(path).encode(errors="replace").decode()


class Vanished(TgcviewError):
    """The file is not there, or not any more."""


def unreadable(path: Path, error: OSError) -> TgcviewError:
    kind = Vanished if isinstance(error, FileNotFoundError) else TgcviewError
    return kind(f"Cannot read {display_name(path)}: {(error.strerror or str(error)).lower()}.")


class Input:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = display_name(path)
        try:
            # Opening a named pipe would otherwise wait for a writer.
            self._fd = os.dup(0) if path == STDIN else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            status = os.fstat(self._fd)
        except OSError as error:
            raise unreadable(path, error) from None
        self.identity = (status.st_dev, status.st_ino)
        self.is_file = stat.S_ISREG(status.st_mode) and path != STDIN
        self.size, self.modified_ns = status.st_size, status.st_mtime_ns
        self.offset = 0
        self.ended = False
        """A pipe's writer has gone."""
        self._start = b""
        self._inflater: inflate.Inflater | None = None
        self._last = b""

    @property
    def compressed(self) -> bool:
        return self._inflater is not None

    @property
    def problem(self) -> str | None:
        return self._inflater.problem if self._inflater else None

    def read(self, size: int = _PIECE, wait_s: float = 0) -> bytes | None:
        """The next bytes, which may be none while unpacking; None when there are no more for now."""
        sniffing = self.offset < len(inflate.MAGIC)
        try:
            data = self._next(min(size, inflate.PIECE) if sniffing or self._inflater else size, wait_s)
        except OSError as error:
            raise unreadable(self.path, error) from None
        if not data:
            return None
        self.offset += len(data)
        if sniffing:
            data = self._start = self._start + data
            if len(data) < len(inflate.MAGIC):
                return b""
            if data.startswith(inflate.MAGIC):
                self._inflater = inflate.Inflater(self.name)
            self._start = b""
        return self._inflater.feed(data) if self._inflater else data

    def rewritten(self) -> bool:
        """Whether the file was truncated, even if it has since grown past where reading stopped."""
        try:
            return (
                self.is_file
                and os.pread(self._fd, len(self._last), self.offset - len(self._last)) != self._last
            )
        except OSError:
            return True

    def tail(self, size: int) -> bytes:
        """The last bytes of a file. A compressed one has to be unpacked to its end for them."""
        self.read(len(inflate.MAGIC))
        if not self._inflater:
            return os.pread(self._fd, size, max(0, os.fstat(self._fd).st_size - size))
        last = b""
        while (data := self.read()) is not None:
            last = (last + data)[-size:]
        return last

    def close(self) -> None:
        if self._fd >= 0:
            os.close(self._fd)
            self._fd = -1

    def _next(self, size: int, wait_s: float) -> bytes:
        if self.is_file:
            data = os.pread(self._fd, size, self.offset)
            if not data or self.rewritten():
                return b""
            self._last = (self._last + data[-_REMEMBERED:])[-_REMEMBERED:]
            return data
        if self.ended or not select.select([self._fd], [], [], wait_s)[0]:
            return b""
        data = os.read(self._fd, size)
        self.ended = not data
        return data
