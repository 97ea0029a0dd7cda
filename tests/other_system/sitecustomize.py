"""Makes Python look like macOS's, in every process that has this folder on its path.

What only Linux has is taken out of the standard library, and /proc and /sys are closed to tgcview's own code.
psutil keeps its Linux backend, as it has one for each system.
"""

import contextlib
import fcntl
import mmap
import os
import resource
import select
import signal
import socket
import subprocess  # noqa: F401  It looks at the system as it loads, and so do the next two.
import sys
import sysconfig
import tempfile
import time

import asyncio  # noqa: F401  # isort: skip
import psutil  # noqa: F401  # isort: skip

LINUX_ONLY = {
    os: "memfd_create O_PATH O_TMPFILE O_NOATIME O_DIRECT posix_fadvise posix_fallocate sched_getaffinity pidfd_open"
    " splice copy_file_range getxattr eventfd pipe2 fdatasync getresuid setresuid setns unshare",
    fcntl: "F_SETSIG F_SETLEASE F_GETLEASE F_SETPIPE_SZ F_GETPIPE_SZ F_ADD_SEALS F_OFD_SETLK",
    mmap: "MADV_REMOVE MADV_HUGEPAGE MADV_DONTFORK MAP_POPULATE",
    resource: "prlimit RUSAGE_THREAD",
    select: "epoll POLLRDHUP",
    signal: "sigwaitinfo sigtimedwait pidfd_send_signal SIGRTMIN",
    socket: "SO_PEERCRED SOCK_CLOEXEC",
    time: "CLOCK_BOOTTIME",
}
for module, names in LINUX_ONLY.items():
    for name in names.split():
        with contextlib.suppress(AttributeError):
            delattr(module, name)

tempfile._O_TMPFILE_WORKS = False
sysconfig.get_config_vars()
sys.platform = "darwin"


def is_closed(path):
    if not isinstance(path, str | bytes | os.PathLike) or not os.fsdecode(path).startswith(("/proc", "/sys")):
        return False
    frame = sys._getframe()
    while frame and not frame.f_globals["__name__"].startswith("psutil"):
        frame = frame.f_back
    return frame is None


def refuse(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and is_closed(arguments[0]):
        raise FileNotFoundError(2, "No such file or directory", arguments[0])


sys.addaudithook(refuse)
