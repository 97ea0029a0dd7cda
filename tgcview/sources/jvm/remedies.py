"""What to run instead, where tgcview lacks the rights to reach a JVM from here."""

import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from tgcview.sources.jvm import namespaces
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.system import user_name

WRITABLE_TMP = (
    "Restart its container with a writable /tmp: docker run --tmpfs /tmp:exec, or an emptyDir volume."
)
_AS_A_TRACER = "start tgcview's container as root, with docker run --cap-add SYS_PTRACE"
_SET_IDS = 1 << 6 | 1 << 7
"""CAP_SETGID and CAP_SETUID."""
_ALWAYS_ON_THE_PATH = (Path("/usr/bin"), Path("/usr/local/bin"))


def for_closed(jvm: Jvm) -> str:
    """The kernel opens a process to one with the same user and group and all its capabilities, or to a tracer."""
    command, ids = _this_command(jvm.pid), f"{jvm.uid}:{jvm.gid}"
    own, its = _capabilities("self"), _capabilities(str(jvm.pid))
    if _is_in_own_rootless_container(jvm):
        return _in_its_user_namespace(jvm)
    if os.geteuid() == 0 and jvm.uid and not its and own & _SET_IDS == _SET_IDS and shutil.which("setpriv"):
        return f"run: setpriv --reuid={jvm.uid} --regid={jvm.gid} --clear-groups {command}"
    if os.geteuid() == 0 or (jvm.foreign and namespaces.in_a_container()):
        if its:
            return f"{_AS_A_TRACER}, or kubectl debug --profile general."
        return (
            f"start tgcview's container with docker run --user {ids},"
            f" or with runAsUser: {jvm.uid} and runAsGroup: {jvm.gid}."
        )
    # A process that has capabilities is closed even to its own user, who then needs plain sudo.
    user = user_name(jvm.uid)
    plain = jvm.foreign or jvm.uid in (0, os.geteuid()) or user.isdecimal()
    sudo = f"sudo {command}" if plain else f"sudo -u {user} {command}"
    if namespaces.in_a_container() and not shutil.which("sudo"):
        return f"enter the container with docker exec -u {ids}, or run: {sudo}"
    return f"run: {sudo}"


def for_other_namespaces(jvm: Jvm) -> str:
    """For the IPC and network namespaces."""
    if _is_in_own_rootless_container(jvm):
        return _in_its_user_namespace(jvm)
    if os.geteuid() and not namespaces.in_a_container():
        return f"run: sudo {_this_command(jvm.pid)}"
    return f"{_AS_A_TRACER} --cap-add SYS_ADMIN."


def _is_in_own_rootless_container(jvm: Jvm) -> bool:
    """Apart from root, only its owner can see another user namespace."""
    return os.geteuid() != 0 and namespaces.is_other(jvm.pid, "user")


def _in_its_user_namespace(jvm: Jvm) -> str:
    return f"run: nsenter -t {jvm.pid} -U --preserve-credentials {_joins(jvm)}{_this_command(jvm.pid)}"


def _joins(jvm: Jvm) -> str:
    return "".join(f"--{kind} " for kind in ("ipc", "net") if namespaces.is_other(jvm.pid, kind))


def _this_command(pid: int) -> str:
    """With the program's path, which sudo would not search for."""
    program = Path(sys.executable if getattr(sys, "frozen", False) else sys.argv[0]).absolute()
    by_name = not program.name.startswith("tgcview") or program in (
        folder / "tgcview" for folder in _ALWAYS_ON_THE_PATH
    )
    arguments = sys.argv[1:] if str(pid) in sys.argv[1:] else [str(pid)]
    return shlex.join(["tgcview" if by_name else str(program), *arguments])


def _capabilities(process: str) -> int:
    with suppress(OSError):
        if found := re.search(rb"(?m)^CapPrm:\s+(\w+)", Path("/proc", process, "status").read_bytes()):
            return int(found[1], 16)
    return 0
