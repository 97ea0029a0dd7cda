"""Finds and reads a JVM's hsperfdata file. The JVM cannot tell that it is being read."""

import os
import re
import stat
from contextlib import closing, suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.formats.perfdata import MAX_BYTES, Counters, PerfData
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.environment import flag, tmp_folder
from tgcview.sources.jvm.hotspot.memory_counters import Region, open_in_memory
from tgcview.sources.jvm.system import opened

_TRIES = 4


class PerfFile:
    """Uses pread and not mmap, since truncating a mapped file would kill the viewer with SIGBUS."""

    def __init__(self, jvm: Jvm) -> None:
        self._jvm = jvm
        self._descriptor: int | None = None
        self._in_memory: Region | None = None
        self._data = PerfData()

    def read(self) -> Counters | None:
        """None if the JVM has no counters yet. Once open, the file keeps its last values after the JVM exits."""
        try:
            if self._descriptor is None:
                self._descriptor = self._open()
            if self._descriptor is None:
                return None
            _, start, size = self._in_memory or (None, 0, os.fstat(self._descriptor).st_size)
            size = min(MAX_BYTES, size)
            data = os.pread(self._descriptor, size, start)
            # The JVM writes without a lock, so read until two reads agree.
            for _ in range(_TRIES):
                earlier, data = data, os.pread(self._descriptor, size, start)
                if data == earlier:
                    break
            return self._data.read(data)
        except (OSError, TgcviewError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise TgcviewError(f"The JVM's hsperfdata file cannot be read: {reason}.") from None

    def why_none(self) -> str:
        if flag(self._jvm, "UsePerfData") is False:
            return "The JVM keeps no counters: restart it without -XX:-UsePerfData."
        if flag(self._jvm, "PerfDisableSharedMem"):
            return "The JVM does not share its counters: restart it without -XX:+PerfDisableSharedMem."
        return (
            "The JVM has no hsperfdata file: it needs a writable /tmp, and a user with a name, to make one."
            " Root with CAP_SYS_PTRACE can read its counters from its memory instead."
        )

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _open(self) -> int | None:
        """Opens only the file that the JVM has mapped: another with its pid may be left from a dead JVM."""
        try:
            maps = Path(f"/proc/{self._jvm.pid}/maps").read_bytes()
        except (FileNotFoundError, ProcessLookupError):
            return None
        found = re.search(rb"/(hsperfdata_[^/\n]+)/(%d)( \(deleted\))?\n" % self._jvm.inner_pid, maps)
        if found is None:
            self._in_memory = None if are_counters_refused(self._jvm) else open_in_memory(self._jvm)
            return self._in_memory.descriptor if self._in_memory else None
        if found[3]:
            raise TgcviewError("it was deleted. Keep whatever cleans /tmp away from hsperfdata_*")
        flags = os.O_RDONLY | os.O_NOFOLLOW
        with tmp_folder(self._jvm) as tmp, opened(found[1], flags | os.O_DIRECTORY, dir_fd=tmp) as folder:
            descriptor = os.open(found[2], flags | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise TgcviewError("it is not a plain file")
        return descriptor


def are_counters_refused(jvm: Jvm) -> bool:
    return flag(jvm, "UsePerfData") is False or bool(flag(jvm, "PerfDisableSharedMem"))


def read_once(jvm: Jvm) -> Counters | None:
    """None if the counters are missing or unreadable."""
    with suppress(TgcviewError), closing(PerfFile(jvm)) as file:
        return file.read()
    return None
