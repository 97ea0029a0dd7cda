"""A log output of the viewer's own, added through VM.log. The JVM's other outputs are never changed."""

import fcntl
import os
import re
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.places import TMP, hand_over, tmp_folder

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
"""With the file being written, 6 MiB at most, however long a killed viewer leaves it on."""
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
            with tmp_folder(jvm) as tmp:
                os.mkdir(name, 0o700, dir_fd=tmp)
            log = cls(jvm, name)
            hand_over(log._folder, jvm)
        except OSError as error:
            raise TgcviewError(
                f"Logging needs a folder in the JVM's /tmp, which must be writable: {error.strerror}."
            ) from None
        return log

    @classmethod
    def abandoned(cls, jvm: Jvm) -> list["PrivateLog"]:
        """Those of viewers that were killed."""
        found = []
        for path in jvm.path(TMP).glob(f"{_prefix(jvm)}*"):
            with suppress(OSError):
                if re.fullmatch(r"[\w-]+", path.name) and path.lstat().st_uid == jvm.uid:
                    found.append(cls(jvm, path.name))
                    found[-1]._added = True
        return found

    @property
    def path(self) -> Path:
        """By the descriptor, so that it can be read to its end after the JVM's root has gone."""
        return Path(f"/proc/self/fd/{self._folder}/{_FILE}")

    def select(self, options: Collection[str], run: Run) -> None:
        what = ",".join(["all=off", "gc*=info", *sorted({SELECTIONS[name] for name in options})])
        # The JVM takes an output's options only as it adds it. While it rotates, the file is missing.
        rotation = "" if any(self.path.parent.iterdir()) else f" output_options={_ROTATION}"
        # Before the answer: a request that timed out may still be carried out.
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
        # Once the JVM has exited, a /tmp of its own cannot be reached.
        with suppress(OSError), tmp_folder(self._jvm) as tmp:
            os.rmdir(self._name, dir_fd=tmp)
        self.release()

    def release(self) -> None:
        os.close(self._folder)


def _prefix(jvm: Jvm) -> str:
    """With the start time in ticks, since containers that share a /tmp repeat each other's pids."""
    ticks = "0"
    with suppress(OSError):
        ticks = Path(f"/proc/{jvm.pid}/stat").read_bytes().rpartition(b")")[2].split()[19].decode()
    return f"tgcview-{jvm.inner_pid}-{ticks}-"


def _log(run: Run, arguments: str) -> None:
    """VM.log reports success by saying nothing."""
    if said := run(f"VM.log {arguments}").strip():
        raise TgcviewError(f"The JVM did not change its logging: {said.splitlines()[0][:200]}")
