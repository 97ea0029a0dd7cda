"""Small reads of /proc, and descriptors that close themselves."""

import os
import pwd
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def opened(path: Path | str | bytes, flags: int, dir_fd: int | None = None) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600, dir_fd=dir_fd)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def user_name(uid: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return str(uid)


def open_written_by(owner: int, path: Path | str, dir_fd: int | None = None) -> IO[bytes]:
    """Only a plain file of the JVM's user, who could otherwise have root read any file."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=dir_fd)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode) or status.st_uid != owner:
        os.close(descriptor)
        raise PermissionError(f"{Path(path).name} is not a file that the JVM wrote")
    return os.fdopen(descriptor, "rb")


def thread_names(pid: int) -> set[str]:
    """Linux keeps 15 bytes of each. Empty if the process has gone."""
    names = set()
    # Plain descriptors take a third of the time of Python's files, and there may be thousands.
    with suppress(OSError), os.scandir(f"/proc/{pid}/task") as tasks:
        for task in tasks:
            with suppress(OSError), opened(f"{task.path}/comm", os.O_RDONLY) as comm:
                names.add(os.read(comm, 64).decode(errors="replace").strip())
    return names
