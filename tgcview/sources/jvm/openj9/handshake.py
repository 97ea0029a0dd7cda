"""OpenJ9's attach handshake: write a port into the JVM's directory, post the semaphore, and accept its connection.

The locks and the semaphore are shared with every other JVM, so they are held briefly and always released.
"""

import errno
import fcntl
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.jvm import namespaces
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.openj9.advertisement import NAMESPACES, find_advertisement, system_property
from tgcview.sources.jvm.openj9.semaphore import open_semaphore, posted
from tgcview.sources.jvm.system import opened

ROUNDS_S = (1.0, 2.0, 4.0)
"""The wait in each try. Another JVM can take this one's post, hence retries. A JVM breaks locks after 20 s."""
LOCK_S = 10.0
STEP_S = 0.02
_SYNC_LOCKS_S = 0.5
_GREETING_S = 2.0
_PROMPT_S = 0.2
"""A JVM that was waiting on the semaphore connects within this time."""
_REPLY = "replyInfo"
_CONTROL_FILES = ("_attachlock", "_controller", "_notifier")
_thread_lock = threading.Lock()
"""File locks do not exclude threads of the same process."""

Check = Callable[[], None]
"""Called during every wait. It raises to cancel the attach."""


def connect(jvm: Jvm, check: Check) -> socket.socket:
    own = find_advertisement(jvm, check)
    with jvm.entered(own.parent) as common, namespaces.joined(jvm.pid, *NAMESPACES):
        return _connect(jvm, Path(f"/proc/self/fd/{common}", own.name), check)


def _connect(jvm: Jvm, own: Path, check: Check) -> socket.socket:
    common, key = own.parent, secrets.token_hex(16)
    greeting = f"ATTACH_CONNECTED {key} \0".encode()
    ipv6 = (system_property(jvm, "java.net.preferIPv6Addresses") or "").lower() == "true"
    ipv6 &= (system_property(jvm, "java.net.preferIPv4Stack") or "").lower() != "true"
    address, family = ("::1", socket.AF_INET6) if ipv6 else ("127.0.0.1", socket.AF_INET)
    with socket.create_server((address, 0), family=family) as server:
        server.settimeout(STEP_S)
        for wait_s in ROUNDS_S:
            with _thread_lock, ExitStack() as held:
                semaphore = open_semaphore(common / "_notifier")
                held.enter_context(_shared_lock(jvm, common / "_attachlock", check))
                with _shared_lock(jvm, common / "_controller", check):
                    vm_folders = [path for path in common.iterdir() if _is_vm_folder(path.name)]
                # A woken JVM blocks on its lock, and so takes only one post.
                deadline, own_lock = time.monotonic() + _SYNC_LOCKS_S, held.enter_context(ExitStack())
                for directory in vm_folders:
                    with suppress(OSError):
                        holder = own_lock if directory == own else held
                        sync = holder.enter_context(
                            _opened(directory / "attachNotificationSync", os.O_WRONLY)
                        )
                        _lock(sync, deadline, check)
                held.enter_context(_reply_file(jvm, own, f"{key}\n{server.getsockname()[1]}\n"))
                held.enter_context(posted(semaphore, len(vm_folders)))
                if connection := _accept(server, greeting, min(_PROMPT_S, wait_s), check):
                    return connection
                # After another tool's attach, the JVM may still be blocked on its lock, which passed straight to us.
                own_lock.close()
                if connection := _accept(server, greeting, wait_s - _PROMPT_S, check):
                    return connection
            # A JVM's first connection is slow, and needs no lock once it has read the port.
            if connection := _accept(server, greeting, _PROMPT_S, check):
                return connection
    raise TgcviewError(
        f"JVM {jvm.pid} did not answer within {sum(ROUNDS_S) + len(ROUNDS_S) * _PROMPT_S:.0f} s."
        " It may be stopped, hung, out of memory or in a long pause; try again when it runs."
    )


def _is_vm_folder(name: str) -> bool:
    return name.lower() not in _CONTROL_FILES and not name.startswith(".trash_")


def _opened(path: Path, flags: int) -> AbstractContextManager[int]:
    """Anyone can write in these directories, so a link is never followed. Closing releases a lock."""
    return opened(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


@contextmanager
def _shared_lock(jvm: Jvm, path: Path, check: Check) -> Iterator[None]:
    with (
        suppress(FileExistsError),
        jvm.creating_files(),
        _opened(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as created,
    ):
        os.fchmod(created, 0o666)
    with _opened(path, os.O_WRONLY) as descriptor:
        if not _lock(descriptor, time.monotonic() + LOCK_S, check):
            raise TgcviewError(
                f"Another tool has held the attach lock {path.name} for {LOCK_S:g} s. Try again when it is done."
            )
        yield


def _lock(descriptor: int, deadline: float, check: Check) -> bool:
    while True:
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1)
            return True
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EAGAIN):
                raise
        if time.monotonic() >= deadline:
            return False
        check()
        time.sleep(STEP_S)


@contextmanager
def _reply_file(jvm: Jvm, directory: Path, text: str) -> Iterator[None]:
    """Writes replyInfo atomically. If it is partial or has the wrong owner, the JVM consumes other JVMs' posts."""
    draft = f"{_REPLY}.tgcview"
    with _opened(directory, os.O_RDONLY | os.O_DIRECTORY) as folder:
        try:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=folder)
            with jvm.creating_files():
                descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
            with os.fdopen(descriptor, "w") as file:
                file.write(text)
                os.fchown(descriptor, jvm.uid, -1)
            with jvm.creating_files():
                os.rename(draft, _REPLY, src_dir_fd=folder, dst_dir_fd=folder)
            yield
        finally:
            for name in (_REPLY, draft):
                with suppress(FileNotFoundError):
                    os.unlink(name, dir_fd=folder)


def _accept(server: socket.socket, greeting: bytes, wait_s: float, check: Check) -> socket.socket | None:
    """Anyone on this machine can connect, but only the JVM can have read the key."""
    deadline = time.monotonic() + wait_s
    while time.monotonic() < deadline:
        check()
        with suppress(TimeoutError, ConnectionError), ExitStack() as unverified:
            connection = unverified.enter_context(server.accept()[0])
            connection.settimeout(_GREETING_S)
            with connection.makefile("rb") as stream:
                if stream.read(len(greeting)) == greeting:
                    unverified.pop_all()
                    return connection
    return None
