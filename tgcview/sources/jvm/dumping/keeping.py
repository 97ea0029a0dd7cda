"""Keeps a dump in the folder that the user named."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import IO

from tgcview import units
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.dumping import places, room
from tgcview.sources.jvm.system import opened

_PIECE = 16 << 20


class KeptDump:
    def __init__(self, jvm: Jvm, folder: Path) -> None:
        # As OpenJ9 names its own, so that the time is read from the name later.
        stamp = time.strftime("%Y%m%d.%H%M%S", time.gmtime(jvm.now_s()))
        suffix = "phd" if jvm.family == "openj9" else "hprof"
        paths = (folder / f"heapdump.{stamp}.{jvm.pid}.{number:04}.{suffix}" for number in count(1))
        self.path = next(path for path in paths if not os.path.lexists(path))
        self._pid, self._linked = jvm.pid, False

    def link(self, file: IO[bytes]) -> None:
        """On the same file system, nothing has to be copied."""
        with suppress(OSError), opened(self.path.parent, os.O_PATH) as folder:
            os.fchmod(file.fileno(), 0o600)
            os.link(f"/proc/self/fd/{file.fileno()}", self.path.name, dst_dir_fd=folder)
            self._linked = True

    def finish(self, file: IO[bytes], progress: Callable[[float], None]) -> str | None:
        """Returns why it could not be kept. `progress` may raise to stop."""
        try:
            return None if self._linked else self._copy(file, progress)
        except OSError as error:
            return f"{self.path.parent} cannot be written ({error.strerror})"

    def _copy(self, file: IO[bytes], progress: Callable[[float], None]) -> str | None:
        size = os.fstat(file.fileno()).st_size
        with opened(self.path.parent, os.O_RDONLY) as folder:
            free = places.free_bytes(folder)
            if places.is_in_memory(folder, os.getpid()):
                free = min(free, *room.free_memory(self._pid))
        if size + min(room.SPARE_DISK_BYTES, free // 4) > free:
            return f"it is {units.size(size)}, and {self.path.parent} has only {units.size(free)} free"
        with opened(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as copy:
            done = 0
            try:
                while sent := os.sendfile(copy, file.fileno(), done, _PIECE):
                    # Pages that are not yet on the disk count as this container's memory.
                    os.fdatasync(copy)
                    progress((done := done + sent) / size)
            except BaseException:
                self.path.unlink()
                raise
        return None
