"""The first process of a test container: it sets up the namespaces that its JSON argument describes, and execs.

It is started by unshare, so every mount here is private to the container.
"""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
from pathlib import Path

READ_ONLY, NO_EXEC, REMOUNT, BIND, MOVE, RECURSIVE = 1, 8, 32, 4096, 8192, 16384
NEW_CGROUP, NEW_USER, NEW_MOUNTS = 0x02000000, 0x10000000, 0x00020000
SET_INTERFACE_FLAGS, UP = 0x8914, 1
libc = ctypes.CDLL(None, use_errno=True)


def checked(result, what):
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), what)


def mount(source, target, kind="", flags=0, options=""):
    words = (os.fsencode(each) for each in (source, target, kind))
    checked(libc.mount(*words, ctypes.c_ulong(flags), options.encode()), str(target))


def bind(source, target, flags=RECURSIVE):
    target.parent.mkdir(parents=True, exist_ok=True)
    target.mkdir(exist_ok=True) if Path(source).is_dir() else target.touch()
    mount(source, target, flags=BIND | flags)


def new_file_system(kind, target, flags=0, options=""):
    target.mkdir(parents=True, exist_ok=True)
    mount(kind, target, kind, flags, options)


def join_cgroups(groups):
    for folder in groups.values():
        Path(folder, "cgroup.procs").write_text("0")
    checked(libc.unshare(NEW_CGROUP), "cgroup namespace")


def enter_user_namespace(uid):
    """As Docker's userns-remap: its root is `uid` outside, and the host's root has no id inside."""
    ready, tell = os.pipe()
    if not (mapper := os.fork()):
        os.read(ready, 1)
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{os.getppid()}/{name}").write_text(f"0 {uid} 1")
        os._exit(0)
    checked(libc.unshare(NEW_USER | NEW_MOUNTS), "user namespace")
    os.write(tell, b"x")
    os.waitpid(mapper, 0)
    become(0, 0)


def become(uid, gid):
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)


def application(root, files, tmp, uid, gid, groups, remapped):
    """Its root is read-only, and holds only `files`."""
    root = Path(root)
    join_cgroups(groups)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    new_file_system("tmpfs", root, options="mode=755")
    for inner, outer in (files | groups).items():
        bind(outer, root / inner.lstrip("/"))
    new_file_system("proc", root / "proc")
    (root / "tmp").mkdir(exist_ok=True)
    mount("", root, flags=REMOUNT | BIND | READ_ONLY)
    os.chdir(root)
    mount(".", "/", flags=MOVE)
    os.chroot(".")
    if remapped:
        enter_user_namespace(uid)
    if tmp:
        new_file_system("tmpfs", Path("/tmp"), NO_EXEC * (tmp == "noexec"), "mode=1777")
    if not remapped:
        become(uid, gid)


def sidecar(needed, groups):
    """It keeps the host's programs, but has a /tmp and a view of the cgroups of its own."""
    join_cgroups(groups)
    sources = {Path(path): os.open(path, os.O_PATH) for path in [*needed, *groups.values()]}
    closed = {above for path in needed for above in Path(path).parents if not above.stat().st_mode & 1}
    covered = sorted({*closed, Path("/tmp"), Path("/sys/fs/cgroup")})
    for folder in covered:
        new_file_system("tmpfs", folder, options="mode=1777")
    for inner, outer in ({path: path for path in needed} | groups).items():
        if any(map(Path(inner).is_relative_to, covered)):
            bind(f"/proc/self/fd/{sources[Path(outer)]}", Path(inner))
    os.chdir("/tmp")


if __name__ == "__main__":
    os.umask(0o022)
    {"application": application, "sidecar": sidecar}[sys.argv[1]](**json.loads(sys.argv[2]))
    os.execvp(sys.argv[3], sys.argv[3:])
