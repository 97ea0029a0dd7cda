"""Crosses into a JVM's Linux namespaces. Each change holds for the calling thread only, and is undone."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tgcview.sources.jvm.system import opened

_HOSTS_PID_NAMESPACE = "pid:[4026531836]"
"""The kernel gives the first one this fixed number."""
_libc = ctypes.CDLL(None, use_errno=True)


def is_other(pid: int, kind: str) -> bool:
    """False also if it cannot be seen."""
    try:
        return Path(f"/proc/{pid}/ns/{kind}").readlink() != Path(f"/proc/self/ns/{kind}").readlink()
    except OSError:
        return False


def in_a_container() -> bool:
    """Whether tgcview itself is."""
    try:
        return str(Path("/proc/self/ns/pid").readlink()) != _HOSTS_PID_NAMESPACE
    except OSError:
        return False


@contextmanager
def joined(pid: int, *kinds: str) -> Iterator[None]:
    """For those that differ, this needs CAP_SYS_ADMIN. A socket stays in the network in which it was made."""
    with ExitStack() as stack:
        for kind in kinds:
            if is_other(pid, kind):
                own = stack.enter_context(opened(f"/proc/self/ns/{kind}", os.O_RDONLY))
                # This changes nothing, but fails if there would be no way back.
                _join(own)
                _join(stack.enter_context(opened(f"/proc/{pid}/ns/{kind}", os.O_RDONLY)))
                stack.callback(_join, own)
        yield


def may_join(pid: int, *kinds: str) -> bool:
    try:
        with joined(pid, *kinds):
            return True
    except OSError:
        return False


def _join(namespace: int) -> None:
    if _libc.setns(namespace, 0):
        raise OSError(ctypes.get_errno(), "its namespace cannot be entered")


def is_remapped(pid: int) -> bool:
    """Whether tgcview is root, but may have no id at all in the process's user namespace."""
    return os.geteuid() == 0 and is_other(pid, "user")


@contextmanager
def creating_as(pid: int, uid: int, gid: int) -> Iterator[None]:
    """Around the making of a file for a process: a user namespace's file systems refuse an owner that they lack."""
    with ExitStack() as stack:
        if is_remapped(pid):
            stack.callback(_libc.setfsgid, _libc.setfsgid(gid))
            stack.callback(_libc.setfsuid, _libc.setfsuid(uid))
        yield
