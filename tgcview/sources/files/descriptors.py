"""The descriptors that all the sources of this process share."""

import fcntl
import os
import resource
import signal
import sys
from pathlib import Path

_SHARE = 8
"""Past this fraction of the process's limit, each source keeps only a few files open."""

_open: set[int] = set()


def open_for_reading(path: Path | None) -> int:
    """None stands for standard input."""
    # Opening a named pipe would otherwise wait for a writer.
    fd = os.dup(0) if path is None else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    _open.add(fd)
    return fd


def close(fd: int) -> None:
    _open.discard(fd)
    os.close(fd)


def scarce() -> bool:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit != resource.RLIM_INFINITY and len(_open) > limit // _SHARE


def has_writer(fd: int) -> bool | None:
    """Whether any process has the file open for writing. None if the system will not say.

    Linux grants the file's owner a read lease only when there is no writer. Ask only about a deleted file:
    a lease would hold up a JVM that opened the file at that moment.
    """
    if sys.platform != "linux":
        return None
    try:
        # The holder of a lease is told of a new writer by SIGIO, which would end the process.
        fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False
