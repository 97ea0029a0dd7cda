"""A GC log that tgcview adds to a running JVM through VM.log. The JVM's other outputs are never changed."""

import fcntl
import os
import re
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.environment import TMP, chown_to_jvm, tmp_folder

SELECTIONS = {
    "allocation": "gc+tlab=debug",
    "scavengerSurvivalStats": "gc+age=trace",
    "scavengerMemoryStats": "gc+age=trace",
    "compaction": "gc+phases=info",
    "freeList": "gc+heap=info",
    "freeListSummary": "gc+heap=info",
    "numa": "gc+heap+numa=debug",
    "exclusiveaccess": "safepoint=info",
}
"""What each trace option adds to gc*."""
_ROTATION = "filecount=2,filesize=2M"
"""Two old files and the current one: 6 MiB at most, even if a killed viewer leaves the log on."""
_FILE = "tgcview-gc.log"

Run = Callable[[str], str]


class PrivateLog:
    """A folder in the JVM's /tmp. Its viewer holds a lock on it, which the kernel drops if the viewer dies."""

    def __init__(self, jvm: Jvm, name: str) -> None:
        """Raises BlockingIOError if another viewer has it."""
        self._jvm, self._name = jvm, name
        self._inner = TMP / name / _FILE
        with tmp_folder(jvm) as tmp:
            self._folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=tmp)
        try:
            fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(self._folder)
            raise
        self._added = False

    @classmethod
    def create(cls, jvm: Jvm) -> "PrivateLog":
        name = f"{_prefix(jvm)}{secrets.token_hex(6)}"
        try:
            with tmp_folder(jvm) as tmp, jvm.creating_files():
                os.mkdir(name, 0o700, dir_fd=tmp)
            log = cls(jvm, name)
            chown_to_jvm(log._folder, jvm)
        except OSError as error:
            raise TgcviewError(
                f"Logging needs a folder in the JVM's /tmp, which must be writable: {error.strerror}."
            ) from None
        return log

    @classmethod
    def abandoned(cls, jvm: Jvm) -> list["PrivateLog"]:
        """The logs left by viewers that were killed."""
        found = []
        for path in jvm.path(TMP).glob(f"{_prefix(jvm)}*"):
            with suppress(OSError):
                if re.fullmatch(r"[\w-]+", path.name) and path.lstat().st_uid == jvm.uid:
                    found.append(cls(jvm, path.name))
                    found[-1]._added = True
        return found

    @property
    def path(self) -> Path:
        """Goes through the open folder, so it stays readable after /proc/PID/root has gone."""
        return Path(f"/proc/self/fd/{self._folder}/{_FILE}")

    def select(self, options: Collection[str], run: Run) -> None:
        what = ",".join(["all=off", "gc*=info", *sorted({SELECTIONS[name] for name in options})])
        # output_options is valid only for a new output. Look for any file: the log is absent during rotation.
        rotation = "" if any(self.path.parent.iterdir()) else f" output_options={_ROTATION}"
        # Set first, because the JVM may still carry out a request that timed out.
        self._added = True
        _log(run, f"output=file={self._inner} what={what} decorators=time,uptime,level,tags{rotation}")

    def stop(self, run: Run) -> None:
        """With nothing selected, the JVM closes the file and forgets the output."""
        if self._added:
            _log(run, f"output=file={self._inner} what=all=off")
            self._added = False

    def remove(self) -> None:
        for file in self.path.parent.iterdir():
            with suppress(OSError):
                file.unlink()
        # Not by way of /proc/PID/root, which has gone if the JVM has exited. Its /tmp may be a volume that stays.
        with suppress(OSError):
            os.rmdir(f"../{self._name}", dir_fd=self._folder)
        self.release()

    def release(self) -> None:
        os.close(self._folder)


def _prefix(jvm: Jvm) -> str:
    """Includes the process's start time, since containers that share a /tmp can have the same pids."""
    ticks = "0"
    with suppress(OSError):
        ticks = Path(f"/proc/{jvm.pid}/stat").read_bytes().rpartition(b")")[2].split()[19].decode()
    return f"tgcview-{jvm.inner_pid}-{ticks}-"


def _log(run: Run, arguments: str) -> None:
    """VM.log prints nothing on success."""
    if said := run(f"VM.log {arguments}").strip():
        raise TgcviewError(f"The JVM did not change its logging: {said.splitlines()[0][:200]}")
