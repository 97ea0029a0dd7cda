"""The file that makes SIGQUIT start a JVM's attach listener.

A JVM at a safepoint handles the signal only when the safepoint ends. It prints a thread dump if the file has gone
by then, or if a second signal comes. So the file stays until the socket is open, and no viewer signals while it exists.
"""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from tgcview import children
from tgcview.errors import TgcviewError
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.environment import chown_to_jvm, socket_name

_OUR_MODE = stat.S_IFREG | 0o400
"""This mode marks the file as tgcview's. Unlike content, it works on a full disk."""
_OUR_EXPIRY_S = 24 * 3600
_OTHER_EXPIRY_S = 12
"""jcmd removes its file after 10.5 s. An older one was left by a tool that was killed."""


class Trigger:
    def __init__(self, jvm: Jvm, tmp: int) -> None:
        self._jvm, self._tmp = jvm, tmp
        self._name = f".attach_pid{jvm.inner_pid}"
        self._made_ns = self._stale_socket_ns = 0

    def create(self) -> bool:
        """False if another tool's or viewer's signal may still be pending."""
        # The JVM looks in its working directory first, which is where jcmd writes.
        first = Path(f"/proc/{self._jvm.pid}/cwd", self._name)
        if self._is_pending(Path(f"/proc/self/fd/{self._tmp}", self._name)) or self._is_pending(first):
            return False
        self.remove()
        if first.exists() and first.stat().st_uid != self._jvm.uid:
            raise TgcviewError(
                f"Another user's {self._name} would make JVM {self._jvm.pid} dump its threads. Remove {first}."
            )
        self._stale_socket_ns = self._changed_ns(socket_name(self._jvm))
        try:
            with self._jvm.creating_files():
                descriptor = os.open(
                    self._name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _OUR_MODE, dir_fd=self._tmp
                )
        except FileExistsError:
            return False
        try:
            chown_to_jvm(descriptor, self._jvm)
            self._made_ns = os.fstat(descriptor).st_ctime_ns
        except OSError:
            self.remove()
            raise
        finally:
            os.close(descriptor)
        return True

    @property
    def ours(self) -> bool:
        """Whether any tgcview process made the file."""
        with suppress(OSError):
            return os.lstat(self._name, dir_fd=self._tmp).st_mode == _OUR_MODE
        return False

    @property
    def answered(self) -> bool:
        """The JVM has opened its socket since `create`."""
        return self._changed_ns(socket_name(self._jvm)) not in (0, self._stale_socket_ns)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._name, dir_fd=self._tmp)

    def remove_later(self, process: int) -> None:
        """Starts a daemon that removes it once the JVM answers or exits. `process` is the open /proc/PID."""
        passed, names = (self._tmp, process), (self._name, socket_name(self._jvm))
        times = _OUR_EXPIRY_S, self._made_ns, self._stale_socket_ns
        # If it cannot be started, the next viewer removes the file.
        with suppress(OSError):
            children.call("tgcview.sources.jvm.trigger_remover", *names, *passed, *times, pass_fds=passed)

    def _is_pending(self, path: Path) -> bool:
        """Whether this trigger file is recent. One older than the JVM was for an earlier JVM with this pid."""
        with suppress(OSError):
            status = path.lstat()
            expiry_s = _OUR_EXPIRY_S if status.st_mode == _OUR_MODE else _OTHER_EXPIRY_S
            return abs(time.time() - status.st_mtime) < min(expiry_s, self._jvm.now_s() - self._jvm.started_s)
        return False

    def _changed_ns(self, name: str) -> int:
        with suppress(FileNotFoundError):
            return os.lstat(name, dir_fd=self._tmp).st_ctime_ns
        return 0
