"""The System V semaphore on which every OpenJ9 that shares an attach directory waits."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PROJECT = 0xA1
_NO_WAIT = 0o4000
_UNDO = 0x1000
_libc = ctypes.CDLL(None, use_errno=True)


class _Operation(ctypes.Structure):
    _fields_ = (("number", ctypes.c_ushort), ("change", ctypes.c_short), ("flags", ctypes.c_short))


def open_semaphore(notifier: Path) -> int:
    """Never creates it: if it is missing, no JVM is waiting on it."""
    key = _libc.ftok(os.fsencode(notifier), PROJECT)
    if key == -1 or (semaphore := _libc.semget(key, 0, 0)) == -1:
        raise OSError(ctypes.get_errno(), "its semaphore is gone", str(notifier))
    return int(semaphore)


@contextmanager
def posted(semaphore: int, count: int) -> Iterator[None]:
    """Posts that no JVM has taken are withdrawn afterwards, by the kernel if this process is killed."""
    if not _apply(semaphore, (count, _UNDO)):
        raise OSError(ctypes.get_errno(), "its semaphore cannot be posted")
    try:
        yield
    finally:
        while count and _apply(semaphore, (-1, _UNDO)):
            count -= 1
        if count:
            # A net change of zero clears our undo count, or our exit would withdraw another tool's posts.
            _apply(semaphore, (count, 0), (-count, _UNDO))


def _apply(semaphore: int, *changes: tuple[int, int]) -> bool:
    operations = (_Operation * len(changes))(*(_Operation(0, by, flags | _NO_WAIT) for by, flags in changes))
    return bool(_libc.semop(semaphore, operations, ctypes.c_size_t(len(changes))) == 0)
