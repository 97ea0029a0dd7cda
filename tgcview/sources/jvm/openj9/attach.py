"""Sends commands to a JVM over OpenJ9's attach protocol."""

import fcntl
import os
import secrets
import select
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tgcview import children
from tgcview.errors import TgcviewError
from tgcview.sources.jvm import namespaces, socket_as
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.dumping import remover
from tgcview.sources.jvm.openj9.handshake import STEP_S, Check, connect
from tgcview.sources.jvm.openj9.properties import parse_properties
from tgcview.sources.jvm.system import opened

REPLY_S = 120.0
"""Long enough for a collection or a class histogram of a large heap."""
MAX_REPLY_BYTES = 64 << 20
_DETACH_S = 1.0
_LATE_REPLY_S = 1.0


class Attachment:
    def __init__(self, jvm: Jvm, connection: socket.socket, check: Check) -> None:
        self._jvm, self._connection, self._check = jvm, connection, check
        connection.settimeout(5 * STEP_S)
        self.unanswered = False

    def fileno(self) -> int:
        return self._connection.fileno()

    def request(self, command: str, within_s: float | None = None) -> bytes:
        within_s = within_s or REPLY_S
        deadline, reply = time.monotonic() + within_s, bytearray()
        self._connection.sendall(os.fsencode(command) + b"\0")
        self.unanswered = True
        while not reply.endswith(b"\0"):
            self._check()
            if time.monotonic() > deadline:
                raise TgcviewError(
                    f"JVM {self._jvm.pid} has not finished after {within_s:g} s. It may be hung or in a long pause."
                )
            with suppress(TimeoutError):
                if not (piece := self._connection.recv(1 << 20)):
                    raise TgcviewError(f"JVM {self._jvm.pid} hung up before it answered. It may have exited.")
                reply += piece
                self.unanswered = False
            if len(reply) > MAX_REPLY_BYTES:
                raise TgcviewError(
                    f"JVM {self._jvm.pid} answered with more than {MAX_REPLY_BYTES >> 20} MiB."
                )
        return bytes(reply[:-1])

    def remove_when_answered(self, name: str, parent: int, folder: int) -> bool:
        """If a request that was given up may still write there, starts a daemon that waits for its answer.

        Were the directory removed now, the JVM would make it again, open to all, and the file would stay.
        """
        if not self.unanswered or select.select([self._connection], [], [], _LATE_REPLY_S)[0]:
            return False
        descriptors = parent, folder, self._connection.fileno()
        with suppress(OSError):
            return not children.call(
                remover.__name__, name, self._jvm.pid, *descriptors, pass_fds=descriptors
            )
        return False

    def dump(self, command: str, *options: str, path: Path, within_s: float | None = None) -> str:
        """Runs a Dump command. Older releases take only a path, so they are asked again without the options."""
        try:
            return self.diagnose(command, *options, str(path), within_s=within_s).strip()
        except TgcviewError as error:
            if "wrong number of arguments" not in str(error):
                raise
            return self.diagnose(command, str(path), within_s=within_s).strip()

    def diagnose(self, *words: str, within_s: float | None = None) -> str:
        """Runs a diagnostic command, as jcmd does."""
        reply = self.request("ATTACH_DIAGNOSTICS:" + ",".join(words), within_s)
        answer = {
            key.removeprefix("openj9_diagnostics."): value for key, value in parse_properties(reply).items()
        }
        if answer.get("error") != "false":
            reason = answer.get("errormsg") or answer.get("errortype") or reply[:200].decode(errors="replace")
            raise TgcviewError(f"JVM {self._jvm.pid} refused {words[0]}: {reason}")
        return answer.get("string_result", "")


@contextmanager
def attached(jvm: Jvm, cancelled: threading.Event | None = None) -> Iterator[Attachment]:
    def check() -> None:
        if (cancelled and cancelled.is_set()) or not threading.main_thread().is_alive():
            raise TgcviewError("Cancelled.")

    try:
        with connect(jvm, check) as connection:
            attachment = Attachment(jvm, connection, check)
            yield attachment
            # After a failure the connection is just closed, which ends the JVM's thread as well.
            with suppress(TgcviewError, OSError):
                attachment.request("ATTACH_DETACH", _DETACH_S)
    except OSError as error:
        where = f" ({Path(error.filename).name})" if error.filename else ""
        raise TgcviewError(
            f"Attach to JVM {jvm.pid} failed: {error.strerror or error}{where}."
            " Check that it still runs, and that its temporary directory is intact and has room."
        ) from None


@dataclass(frozen=True)
class PrivateFolder:
    inner: Path
    """The path for the JVM."""
    _jvm: Jvm
    _descriptor: int

    @property
    def here(self) -> Path:
        """The path for this process."""
        return Path(f"/proc/self/fd/{self._descriptor}")

    def write(self, name: str, data: bytes) -> None:
        with self._jvm.creating_files(), (self.here / name).open("xb") as file:
            file.write(data)

    def listen(self, server: socket.socket, name: str) -> None:
        jvm = self._jvm
        os.fchmod(server.fileno(), 0o600)
        with jvm.creating_files():
            server.bind(str(self.here / name))
        server.listen()
        # The agent trusts its own user and root, and cannot tell a root outside its user namespace.
        if namespaces.is_remapped(jvm.pid):
            passed = server.fileno(), self._descriptor
            children.call(socket_as.__name__, *passed, jvm.uid, jvm.gid, pass_fds=passed)

    def chown_to_jvm(self) -> None:
        """Call this after filling it."""
        for path in self.here.iterdir():
            os.lchown(path, self._jvm.uid, -1)
        os.fchown(self._descriptor, self._jvm.uid, -1)


def temporary_folder(jvm: Jvm) -> Path:
    """As the JVM sees it. Resolved, because the agent's copy is later found by its name in the JVM's memory map."""
    tmp = jvm.environment.get("TMPDIR", "")
    # A comma separates a command's arguments, and % is a token in a dump's name.
    usable = tmp.startswith("/") and tmp.isascii() and not set(tmp) & set(",%")
    return jvm.resolved(tmp if usable and jvm.path(jvm.resolved(tmp)).is_dir() else "/tmp")


@contextmanager
def private_folder(jvm: Jvm, writer: Attachment | None = None) -> Iterator[PrivateFolder]:
    """`writer` is the attachment whose requests make the JVM write there."""
    inner = temporary_folder(jvm) / f"tgcview-{secrets.token_hex(6)}"
    with ExitStack() as stack:
        # Descriptors, since /proc/PID/root disappears when the JVM exits, and a name can be replaced by a link.
        parent = stack.enter_context(jvm.entered(inner.parent))
        with jvm.creating_files():
            os.mkdir(inner.name, 0o700, dir_fd=parent)
        folder = stack.enter_context(opened(inner.name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, parent))
        # If this process is killed, the free lock tells the next tgcview to remove the folder.
        with suppress(OSError):
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield PrivateFolder(inner, jvm, folder)
        finally:
            if not (writer and writer.remove_when_answered(inner.name, parent, folder)):
                shutil.rmtree(inner.name, ignore_errors=True, dir_fd=parent)
