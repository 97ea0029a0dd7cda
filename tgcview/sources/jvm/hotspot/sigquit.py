"""Whether SIGQUIT would start a JVM's attach listener. Otherwise it dumps the threads or ends the process."""

import os
import re
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.environment import flag, socket_name
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.system import thread_names

_SIGQUIT_BIT = 1 << 2
_SIGNAL_CALLS = (b"sigaction\0", b"signal\0", b"sigset\0", b"sigwait", b"sigtimedwait\0", b"signalfd\0")
"""A program that handles signals imports one of these symbols."""
_LAUNCHER_CALL = b"JLI_Launch\0"
_RESTARTS_LISTENER = (b"check_socket_file", b"Restart Attach Listener")
"""Strings in a libjvm that can reopen a deleted attach socket: the function's name and its log line."""
_C_RUNTIME = re.compile(r"(ld|libc|libdl|libgcc_s|libm|libnss_\w+|libpthread|librt|libstdc\+\+)[-.].*")
_CODE = re.compile(r" r-xp [^/\n]*(/.*)")
_CHUNK_BYTES = 1 << 20


def require_safe(jvm: Jvm, state: State | None) -> None:
    """Raises unless the JVM itself is known to handle SIGQUIT."""
    if not jvm.process.is_running():
        raise ProcessLookupError
    status = Path(f"/proc/{jvm.pid}/status").read_text(errors="replace")
    if re.search(r"^State:\s+[Tt]", status, re.MULTILINE):
        raise TgcviewError(f"JVM {jvm.pid} is stopped. Resume it with: kill -CONT {jvm.pid}")
    if flag(jvm, "ReduceSignalUsage"):
        raise TgcviewError(
            f"JVM {jvm.pid} runs with -Xrs and its attach socket is gone. Only a restart brings that back."
        )
    caught = re.search(r"^SigCgt:\s+(\w+)", status, re.MULTILINE)
    threads = thread_names(jvm.pid)
    # With -Xrs there is no dispatcher. An early Java 8 names no thread, but has counters once it has started.
    started = "Signal Dispatch" in threads if "VM Thread" in threads else state is not None
    code = set(_CODE.findall(os.fsdecode(Path(f"/proc/{jvm.pid}/maps").read_bytes())))
    # After an exec, the pid is another program's.
    loaded = any(name.removesuffix(" (deleted)") == str(jvm.library) for name in code)
    if not (caught and int(caught[1], 16) & _SIGQUIT_BIT and started and loaded and jvm.library):
        raise TgcviewError(
            f"JVM {jvm.pid} is not known to be ready for attach, so no signal was sent."
            " If it is still starting, try again. Java 8 also needs its hsperfdata file."
        )
    if _host_may_handle_signals(jvm, jvm.library, code):
        raise TgcviewError(
            f"JVM {jvm.pid} is embedded in a program that may handle SIGQUIT itself, so no signal was sent."
            " Start the JVM with -XX:+StartAttachListener, and attach needs no signal."
        )
    if listens(jvm) and not _contains(jvm.path(jvm.library), _RESTARTS_LISTENER):
        raise TgcviewError(
            f"/tmp/{socket_name(jvm)} was deleted, and JVM {jvm.pid} is not known to be able to open it again."
            " Only a restart brings that back."
        )


def listens(jvm: Jvm) -> bool:
    """It has started its listener, whether or not the socket's file is still there."""
    if "Attach Listener" in thread_names(jvm.pid):
        return True
    with suppress(OSError):
        # The kernel keeps the name that the socket had before the JVM renamed it.
        bound = rf"(?m) (\d+) \S*/{re.escape(socket_name(jvm))}\.tmp$"
        inodes = re.findall(bound, Path(f"/proc/{jvm.pid}/net/unix").read_text(errors="replace"))
        sockets = {f"socket:[{inode}]" for inode in inodes}
        for link in Path(f"/proc/{jvm.pid}/fd").iterdir() if sockets else ():
            with suppress(OSError):
                if str(link.readlink()) in sockets:
                    return True
    return False


def _host_may_handle_signals(jvm: Jvm, library: Path, code: set[str]) -> bool:
    """Linux shows that a signal has a handler, but not whose. An embedding program can replace the JVM's."""
    program = Path(f"/proc/{jvm.pid}/exe")
    if _contains(program, _SIGNAL_CALLS) is not False:
        return True
    if _contains(program, (_LAUNCHER_CALL,)):
        return False
    return any(
        _contains(jvm.path(path), _SIGNAL_CALLS) is not False
        for path in map(Path, code)
        if not (path.is_relative_to(library.parent.parent) or _C_RUNTIME.fullmatch(path.name))
    )


def _contains(path: Path, names: tuple[bytes, ...]) -> bool | None:
    """None if the file cannot be read."""
    overlap, data = max(map(len, names)), b""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    data = data[-overlap:] + chunk
                    if any(name in data for name in names):
                        return True
            return False
    return None
