"""The folders into which a JVM could write a dump, and the room in each."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.mounts import mounts_of
from tgcview.sources.jvm.system import opened

_PLAIN_PATH = re.compile(r"/[\w./+@-]+", re.ASCII)
"""Spaces, commas, = and % all mean something in one VM's command or the other's. / is no place for a dump."""
_IN_MEMORY = ("tmpfs", "ramfs", "devtmpfs", "rootfs")
_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class Place(NamedTuple):
    inner: Path
    """As the JVM sees it."""
    free_bytes: int
    in_memory: bool
    """What is written there counts as the writer's memory."""


def candidates(jvm: Jvm, keep: Path | None = None) -> list[Path]:
    """In order of preference, as the JVM sees them."""
    shared = jvm.root == Path("/")
    paths = [keep if shared else None, jvm.environment.get("TMPDIR"), "/tmp", "/var/tmp"]
    with suppress(OSError):
        paths += own_dump_folders(jvm)
    paths.append(jvm.directory)
    found = (str(jvm.resolved(path)) for path in paths if path)
    return [Path(path) for path in dict.fromkeys(found) if _PLAIN_PATH.fullmatch(path)]


def own_dump_paths(jvm: Jvm) -> list[Path]:
    """The files or folders that the JVM's options give for its own heap dumps."""
    pattern = re.compile(r"-XX:HeapDumpPath=(.+)|-Xdump:(?:directory=|heap:(?:.*[,:])?file=)([^,]+)")
    given = [found[1] or found[2] for found in map(pattern.match, jvm.arguments) if found]
    given += filter(None, [jvm.environment.get("IBM_HEAPDUMPDIR")])
    return [jvm.directory / re.sub("%p(?:id)?", str(jvm.inner_pid), path) for path in reversed(given)]


def own_dump_folders(jvm: Jvm) -> list[Path]:
    return [path if jvm.path(path).is_dir() else path.parent for path in own_dump_paths(jvm)]


def usable(jvm: Jvm, keep: Path | None = None) -> list[Place]:
    """Those on a disk come first."""
    places = (examined(jvm, inner, kept=inner == keep) for inner in candidates(jvm, keep))
    return sorted(filter(None, places), key=lambda place: place.in_memory)


def examined(jvm: Jvm, inner: Path, *, kept: bool = False) -> Place | None:
    """None if the JVM cannot write there. In a folder for `kept` dumps, it need only write to tgcview's."""
    with suppress(OSError), entered(jvm, inner) as folder:
        if os.access(".", os.W_OK, dir_fd=folder) and (kept or _jvm_may(os.W_OK, jvm, folder)):
            free = min(free_bytes(folder), _largest_file_bytes(jvm))
            return Place(inner, free, is_in_memory(folder, jvm.pid))
    return None


@contextmanager
def entered(jvm: Jvm, inner: Path) -> Iterator[int]:
    """Opens a folder for listing, if the JVM's user can reach it."""
    for above in (inner, *inner.parents[:-1]):
        with jvm.entered(above) as step:
            if not _jvm_may(os.X_OK, jvm, step):
                raise PermissionError(f"{inner} is closed to the JVM's user")
    with jvm.entered(inner) as step, opened(".", _FOLDER, step) as folder:
        yield folder


def free_bytes(descriptor: int) -> int:
    disk = os.statvfs(descriptor)
    return disk.f_bavail * disk.f_frsize


def is_in_memory(descriptor: int, pid: int) -> bool:
    """`pid` is a process that has the file system mounted."""
    device = os.fstat(descriptor).st_dev
    name = f"{os.major(device)}:{os.minor(device)}"
    return any(mount.device == name and mount.kind in _IN_MEMORY for mount in mounts_of(Path(f"/proc/{pid}")))


def _largest_file_bytes(jvm: Jvm) -> int:
    """Not by prlimit, which root in a container may not call for another user's process."""
    found = re.search(r"(?m)^Max file size +(\d+)", Path(f"/proc/{jvm.pid}/limits").read_text())
    return int(found[1]) if found else sys.maxsize


def _jvm_may(access: int, jvm: Jvm, folder: int) -> bool:
    """Root can use folders that the JVM cannot."""
    if jvm.uid in (0, os.geteuid()):
        return True
    status = os.fstat(folder)
    shift = 6 if status.st_uid == jvm.uid else 3 if status.st_gid == jvm.gid else 0
    return bool(status.st_mode >> shift & access)
