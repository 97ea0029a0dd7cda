"""HotSpot's attach protocol. SIGQUIT kills most processes, so it is sent only after every check has passed."""

import fcntl
import os
import select
import signal
import socket
import struct
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from tgcview import children
from tgcview.errors import TgcviewError
from tgcview.sources.jvm import socket_as
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot import sigquit
from tgcview.sources.jvm.hotspot.environment import flag, socket_name, tmp_folder
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.hotspot.trigger import Trigger
from tgcview.sources.jvm.system import opened

MAX_ANSWER_BYTES = 64 << 20
START_S = 5.0
_QUICK_START_S = 0.5
"""A JVM that is not paused opens its socket within this time."""
_STEP_S = 0.02


def disabled(jvm: Jvm, state: State | None) -> bool:
    """Prefers the counters, which also reflect flags that are not on the command line."""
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
    """Runs a diagnostic command, as jcmd does. `wake` allows SIGQUIT to start the attach listener."""
    if disabled(jvm, state):
        raise TgcviewError("Attach is disabled in this JVM. Restart it without -XX:+DisableAttachMechanism.")
    try:
        with tmp_folder(jvm) as tmp:
            connection = _connect(jvm, tmp) or (_start_listener(jvm, state, tmp, cancelled) if wake else None)
        if connection is None:
            raise TgcviewError(
                f"JVM {jvm.pid} does not answer on its attach socket. It may be hung or in a long pause:"
                f" try again. If that fails while the JVM runs normally, remove /tmp/.attach_pid{jvm.inner_pid}."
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
            f"JVM {jvm.pid} hung up. It is exiting, or needs tgcview to run as its user and group."
        )
    if status != "0":
        said = text.strip().partition("\n")[0][:200] or f"error {status[:20]}"
        raise TgcviewError(f"JVM {jvm.pid} refused {line.split()[0]}: {said}")
    return text


def remove_stale_trigger(jvm: Jvm) -> None:
    """Removes a trigger file that a viewer left, if the JVM no longer needs it."""
    with suppress(OSError), tmp_folder(jvm) as tmp:
        trigger = Trigger(jvm, tmp)
        if trigger.ours and _has_listener(jvm, tmp):
            trigger.remove()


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
    """None if the socket is missing, is a dead JVM's, or has a full queue."""
    name = socket_name(jvm)
    path = Path(f"/proc/self/fd/{tmp}/{name}")
    if not path.is_socket() or path.is_symlink():
        return None
    with ExitStack() as undo:
        connection = undo.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(START_S)
        if os.geteuid() == 0 and (jvm.uid, jvm.gid) != (0, os.getegid()):
            # Java 8, and any JVM in a user namespace, answers only its own user and group, not root.
            passed = connection.fileno(), tmp
            failed = children.call(socket_as.__name__, *passed, jvm.uid, jvm.gid, name, pass_fds=passed)
        else:
            failed = connection.connect_ex(str(path))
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


def _has_listener(jvm: Jvm, tmp: int) -> bool:
    """If so, SIGQUIT would only print a thread dump, even when the socket refuses connections."""
    return Path(f"/proc/self/fd/{tmp}", socket_name(jvm)).exists() and sigquit.listens(jvm)


def _start_listener(
    jvm: Jvm, state: State | None, tmp: int, cancelled: Callable[[], bool]
) -> socket.socket | None:
    deadline, signalled = time.monotonic() + START_S, False
    while not cancelled():
        signalled = signalled or _signal(jvm, state, tmp)
        if connection := _connect(jvm, tmp):
            remove_stale_trigger(jvm)
            return connection
        if time.monotonic() > deadline:
            break
        time.sleep(_STEP_S if signalled else _QUICK_START_S)
    return None


def _signal(jvm: Jvm, state: State | None, tmp: int) -> bool:
    """Sends SIGQUIT, unless the JVM listens already or someone else has asked it to."""
    # Opened before the checks, so that the signal cannot reach a later owner of the pid.
    with opened(f"/proc/{jvm.pid}", os.O_RDONLY | os.O_DIRECTORY) as process, ExitStack() as undo:
        try:
            # Keeps two viewers from each replacing a stale trigger file.
            fcntl.flock(process, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        undo.callback(fcntl.flock, process, fcntl.LOCK_UN)
        if _has_listener(jvm, tmp):
            return False
        sigquit.require_safe(jvm, state)
        trigger = Trigger(jvm, tmp)
        if not trigger.create():
            return False
        with ExitStack() as unless_sent:
            unless_sent.callback(trigger.remove)
            # Another tool may have had its answer, and removed its file, since the check above.
            if _has_listener(jvm, tmp):
                return False
            _quit(jvm, process)
            unless_sent.pop_all()
        undo.callback(lambda: trigger.remove() if trigger.answered else trigger.remove_later(process))
        deadline = time.monotonic() + _QUICK_START_S
        while not trigger.answered and time.monotonic() < deadline:
            time.sleep(_STEP_S)
        return True


def _quit(jvm: Jvm, process: int) -> None:
    try:
        signal.pidfd_send_signal(process, signal.SIGQUIT)
    except (AttributeError, OSError):
        # Before Linux 5.1, and in some sandboxes, there is only the pid, checked against its start time.
        if not jvm.process.is_running():
            raise ProcessLookupError from None
        os.kill(jvm.pid, signal.SIGQUIT)
