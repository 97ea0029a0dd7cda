"""Tells whether a file has changed, and finds it again after a rename."""

import errno
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tgcview.sources.files import descriptors


class Stamp(NamedTuple):
    identity: tuple[int, int]
    size: int
    modified_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls((status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns)


class Mark(NamedTuple):
    """Recognises a file after a rename, and tells it from a new file that was given its inode."""

    identity: tuple[int, int]
    offset: int = 0
    before: bytes = b""
    """The last bytes before that offset."""


def open_marked(path: Path, mark: Mark) -> tuple[int, Path]:
    """Opens the marked file, by that name or by another in the same folder."""
    for place in _names_of(path, mark.identity[1]):
        with suppress(FileNotFoundError):
            fd = descriptors.open_for_reading(place)
            status = os.fstat(fd)
            same = (status.st_dev, status.st_ino) == mark.identity
            if same and has_mark(fd, mark):
                return fd, place
            descriptors.close(fd)
            if same:
                break
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))


def _names_of(path: Path, inode: int) -> Iterator[Path]:
    yield path
    for other in list(path.parent.iterdir()):
        with suppress(OSError):
            if other.stat().st_ino == inode:
                yield other


def has_mark(fd: int, mark: Mark) -> bool:
    try:
        return os.pread(fd, len(mark.before), mark.offset - len(mark.before)) == mark.before
    except OSError:
        return False
