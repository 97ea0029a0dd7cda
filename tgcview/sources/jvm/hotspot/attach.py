"""HotSpot's attach protocol. SIGQUIT kills most processes, so it is sent only after every check has passed."""

import os
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.places import flag, hand_over, tmp_folder
from tgcview.sources.jvm.hotspot.state import State

MAX_ANSWER_BYTES = 64 << 20
START_S = 5.0
_STEP_S = 0.02
_CONNECT_AS = """
import os, socket, sys
connection, folder, uid, gid = map(int, sys.argv[1:5])
os.fchdir(folder); os.setgroups([]); os.setgid(gid); os.setuid(uid)
sys.exit(socket.socket(fileno=connection).connect_ex(sys.argv[5]))
"""


def disabled(jvm: Jvm, state: State | None) -> bool:
    """The counters know of flags that the command line does not show."""
    return not state.attachable if state else bool(flag(jvm, "DisableAttachMechanism"))


def command(
    jvm: Jvm,
    state: State | None,
    line: str,
    limit_s: float,
    *,
    wake: bool = True,
    cancelled: Callable[[], bool] = bool,
) -> str:
    """Runs a diagnostic command, as jcmd does. Without `wake`, only if the JVM already listens."""
    if disabled(jvm, state):
        raise TgcviewError("Attach is disabled in this JVM. Restart it without -XX:+DisableAttachMechanism.")
    try:
        with tmp_folder(jvm) as tmp:
            connection = _connect(jvm, tmp) or (_wake(jvm, state, tmp) if wake else None)
        if connection is None:
            raise TgcviewError(
                f"JVM {jvm.pid} did not open its attach socket. It may be hung or in a long pause: try again."
                f" If /tmp/.java_pid{jvm.inner_pid} was deleted, an older JVM needs a restart."
            )
        with connection:
            answer = _exchange(connection, line, time.monotonic() + limit_s, cancelled)
    except TimeoutError:
        raise TgcviewError(
            f"JVM {jvm.pid} did not answer within {limit_s:g} s. It may be hung or in a long pause,"
            " and may yet do what was asked."
        ) from None
    except OSError as error:
        if jvm.process.is_running() and not isinstance(error, ConnectionError | ProcessLookupError):
            raise TgcviewError(
                f"Cannot attach to JVM {jvm.pid} through its /tmp: {error.strerror}."
                " That must be writable, and tgcview must run as the JVM's user or as root."
            ) from None
        answer = ""
    status, _, text = answer.partition("\n")
    if not status:
        raise TgcviewError(
            f"JVM {jvm.pid} hung up. It is exiting, or wants tgcview run as its user and group."
        )
    if status != "0":
        said = text.strip().partition("\n")[0][:200] or f"error {status[:20]}"
        raise TgcviewError(f"JVM {jvm.pid} refused {line.split()[0]}: {said}")
    return text


def _exchange(connection: socket.socket, line: str, deadline: float, cancelled: Callable[[], bool]) -> str:
    # The protocol's version, the operation, and always three arguments.
    connection.sendall(b"\0".join([b"1", b"jcmd", line.encode(), b"", b"", b""]))
    answer, waiting = bytearray(), select.poll()
    waiting.register(connection, select.POLLIN)
    while len(answer) <= MAX_ANSWER_BYTES:
        if time.monotonic() > deadline or cancelled():
            raise TimeoutError
        if not waiting.poll(_STEP_S * 1000):
            continue
        if not (part := connection.recv(1 << 16)):
            return answer.decode(errors="replace")
        answer += part
    raise TgcviewError(f"The JVM's answer is over {MAX_ANSWER_BYTES >> 20} MiB. Use jcmd for it.")


def _connect(jvm: Jvm, tmp: int) -> socket.socket | None:
    """None if nothing listens, as when the socket is a dead JVM's."""
    name = f".java_pid{jvm.inner_pid}"
    if (
        not Path(f"/proc/self/fd/{tmp}/{name}").is_socket()
        or Path(f"/proc/self/fd/{tmp}/{name}").is_symlink()
    ):
        return None
    with ExitStack() as undo:
        connection = undo.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(START_S)
        if os.geteuid() == 0 and (jvm.uid, jvm.gid) != (0, os.getegid()):
            # Java 8, and any JVM in a user namespace, answers only its own user and group, not root.
            numbers = map(str, (connection.fileno(), tmp, jvm.uid, jvm.gid))
            child = [sys.executable, "-I", "-S", "-c", _CONNECT_AS, *numbers, name]
            failed = subprocess.run(
                child, pass_fds=(connection.fileno(), tmp), capture_output=True
            ).returncode
        else:
            failed = connection.connect_ex(f"/proc/self/fd/{tmp}/{name}")
        if failed:
            return None
        listener, _, _ = struct.unpack(
            "iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        )
        if listener != jvm.pid or not jvm.process.is_running():
            raise TgcviewError(
                f"/tmp/{name} is another process's, not JVM {jvm.pid}'s. Give each container its own /tmp."
            )
        undo.pop_all()
    return connection


def _wake(jvm: Jvm, state: State | None, tmp: int) -> socket.socket | None:
    """On SIGQUIT a JVM starts to listen if it finds the trigger file, and otherwise dumps its threads."""
    trigger = f".attach_pid{jvm.inner_pid}"
    with ExitStack() as undo:
        # Opened before the checks, so that the signal cannot reach a later owner of the pid.
        process = os.open(f"/proc/{jvm.pid}", os.O_RDONLY | os.O_DIRECTORY)
        undo.callback(os.close, process)
        _check_ready(jvm, state)
        undo.callback(_remove, trigger, tmp)
        _remove(trigger, tmp)
        descriptor = os.open(trigger, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=tmp)
        undo.callback(os.close, descriptor)
        hand_over(descriptor, jvm)
        _quit(jvm, process)
        deadline = time.monotonic() + START_S
        while not (connection := _connect(jvm, tmp)) and time.monotonic() < deadline:
            time.sleep(_STEP_S)
        return connection


def _quit(jvm: Jvm, process: int) -> None:
    try:
        signal.pidfd_send_signal(process, signal.SIGQUIT)
    except (AttributeError, OSError):
        # Before Linux 5.1, and in some sandboxes, there is only the pid, checked against its start time.
        if not jvm.process.is_running():
            raise ProcessLookupError from None
        os.kill(jvm.pid, signal.SIGQUIT)


def _check_ready(jvm: Jvm, state: State | None) -> None:
    if not jvm.process.is_running():
        raise ProcessLookupError
    status = Path(f"/proc/{jvm.pid}/status").read_text(errors="replace")
    if re.search(r"^State:\s+[Tt]", status, re.MULTILINE):
        raise TgcviewError(f"JVM {jvm.pid} is stopped. Let it go on with: kill -CONT {jvm.pid}")
    if "-Xrs" in jvm.arguments or flag(jvm, "ReduceSignalUsage"):
        raise TgcviewError(
            f"JVM {jvm.pid} runs with -Xrs and its attach socket is gone. Only a restart brings that back."
        )
    caught = re.search(r"^SigCgt:\s+(\w+)", status, re.MULTILINE)
    handled = caught is not None and int(caught[1], 16) >> (signal.SIGQUIT - 1) & 1
    # The counters appear once the JVM has started. After an exec, the pid is another program's.
    started = (state is not None or _has_dispatcher(jvm)) and _has_library(jvm)
    if not (handled and started):
        raise TgcviewError(
            f"JVM {jvm.pid} is not known to be ready for attach, so it was left alone."
            " If it is still starting, try again. Java 8 also needs its hsperfdata file."
        )


def _has_dispatcher(jvm: Jvm) -> bool:
    for name in Path(f"/proc/{jvm.pid}/task").glob("*/comm"):
        with suppress(OSError):
            if name.read_bytes().startswith(b"Signal Dispatch"):
                return True
    return False


def _has_library(jvm: Jvm) -> bool:
    maps = Path(f"/proc/{jvm.pid}/maps").read_bytes()
    return b"/libjvm.so" in maps and b"/libj9vm" not in maps


def _remove(name: str, folder: int) -> None:
    with suppress(FileNotFoundError):
        os.unlink(name, dir_fd=folder)
