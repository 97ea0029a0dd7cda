"""A process of its own that removes the folder of a dump or a javacore, however the viewer ends.

Its arguments are the folder's name, and descriptors: of its parent, of the folder, and of any connection to OpenJ9.
It acts when its input ends. Any text there says that the JVM has finished.
"""

import mmap
import os
import select
import shutil
import signal
import socket
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

_STEP_S = 0.1
_TRIES = 3
_RECORDING_S = 3600
"""A recording takes seconds, unless the JVM hangs."""


def names_in(folder: int) -> list[str]:
    """Not by listing the descriptor, whose position the viewer and the remover share."""
    return [path.name for path in Path(f"/proc/self/fd/{folder}").iterdir()]


def discard_files(folder: int) -> None:
    """Frees their space now. A JVM that is still writing would keep that of a file that was only unlinked.

    They keep their sizes: HotSpot 25 spins for ever if a part shrinks while it joins the parts of its dump.
    """
    owner = os.fstat(folder).st_uid
    for name in names_in(folder):
        with (
            suppress(OSError, ValueError),
            os.fdopen(os.open(name, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "r+b") as file,
        ):
            status = os.fstat(file.fileno())
            # A kept dump has a second name.
            if stat.S_ISREG(status.st_mode) and status.st_uid == owner and status.st_nlink == 1:
                with mmap.mmap(file.fileno(), 0) as contents:
                    contents.madvise(mmap.MADV_REMOVE)


def _is_written(folder: int, pid: str) -> bool:
    """Whether the JVM has a file open in it."""
    with suppress(OSError):
        inodes = {os.stat(name, dir_fd=folder)[1:3] for name in names_in(folder)}
        for descriptor in Path(f"/proc/{pid}/fd").iterdir() if inodes else ():
            with suppress(OSError):
                if descriptor.stat()[1:3] in inodes:
                    return True
    return False


def _awaits_a_recording(folder: int, pid: str) -> bool:
    """Flight Recorder makes its file empty, and fills it at the end. If it cannot, it keeps the recording for ever."""
    with suppress(OSError):
        sizes = [os.lstat(name, dir_fd=folder).st_size for name in names_in(folder) if name.endswith(".jfr")]
        return 0 in sizes and any(Path(f"/proc/{pid}/fd").iterdir())
    return False


def _wait_for_answer(connection: int, folder: int) -> None:
    """Were the folder removed before OpenJ9 begins, it would make it again, open to all."""
    with suppress(OSError), socket.socket(fileno=connection) as attachment:
        # The JVM then hangs up as soon as it has nothing left to do.
        with suppress(OSError):
            attachment.shutdown(socket.SHUT_WR)
        waiting = select.poll()
        waiting.register(attachment, select.POLLIN)
        while not waiting.poll(1000 * _STEP_S):
            discard_files(folder)


def main(name: str, pid: str, *descriptors: str) -> None:
    parent, folder, *connection = map(int, descriptors)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    # The viewer waits for this exit, and so knows that the remover is ready.
    if os.fork():
        return
    answered = sys.stdin.buffer.read()
    if connection and not answered:
        _wait_for_answer(connection[0], folder)
    remove(name, pid, parent, folder, bool(answered))


def remove(name: str, pid: str, parent: int, folder: int, answered: bool) -> None:
    """A start that timed out may make its file at any moment. Only the removal of an empty folder is atomic."""
    deadline = time.monotonic() + _RECORDING_S
    for _ in range(_TRIES):
        names = []
        with suppress(OSError):
            names = names_in(folder)
        while _awaits_a_recording(folder, pid) and time.monotonic() < deadline:
            answered = False
            time.sleep(_STEP_S)
        while not answered and _is_written(folder, pid):
            discard_files(folder)
            select.select([], [], [], _STEP_S)
        with suppress(OSError):
            for each in names:
                os.unlink(each, dir_fd=folder)
            os.rmdir(name, dir_fd=parent)
            return
    shutil.rmtree(name, ignore_errors=True, dir_fd=parent)
