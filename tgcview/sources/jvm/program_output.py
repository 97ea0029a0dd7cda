"""What a program prints while the dashboard has the terminal."""

import codecs
import mmap
import os
import re
import shutil
import stat
import tempfile
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tgcview import units
from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Incident
from tgcview.formats.stream import StreamReader

MAX_LINES = 2000
MAX_LINE = 2000
KEPT_BYTES = 64 << 20
"""Of a file that cannot be rotated, at least this much stays on the disk and at most twice as much."""
_MOST_AT_A_TIME = 1 << 18
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class ProgramOutput:
    """It goes to a file and not a pipe, so that a slow or dead viewer cannot hold the program up."""

    def __init__(self) -> None:
        """Create it before the dashboard takes over standard error."""
        try:
            self.stdout, name = tempfile.mkstemp(prefix="tgcview-output-", suffix=".log")
        except OSError as error:
            raise TgcviewError(f"Cannot make a file for the program's output: {error}. Set TMPDIR.") from None
        self.path = Path(name)
        self.stderr = os.dup(self.stdout if os.isatty(2) else 2)
        self._tails = [_Tail(self.path, 0)]
        if not os.isatty(2) and stat.S_ISREG((status := os.fstat(2)).st_mode):
            self._tails.append(_Tail(Path(f"/proc/self/fd/{self.stderr}"), status.st_size))
        self._lock = threading.Lock()
        self._lines: deque[tuple[_Tail, str]] = deque(maxlen=MAX_LINES)
        self._dropped_bytes = 0
        self._what = "output" if os.isatty(2) else "standard output"

    def lines(self, redirected: bool = True) -> Sequence[str]:
        """The last lines that the program printed, with or without those that the user redirected."""
        with self._lock:
            self._read()
            lines = (*self._lines, *((tail, tail.unfinished) for tail in self._tails if tail.unfinished))
            return tuple(line for tail, line in lines if redirected or tail is self._tails[0])[-MAX_LINES:]

    def incidents(self, last: bool = False) -> list[Event]:
        """The errors and dumps that it has announced since the previous call."""
        with self._lock:
            self._dropped_bytes = free_the_start(self.path) or self._dropped_bytes
            self._read()
            return [incident for tail in self._tails for incident in tail.take_incidents(last)]

    def close(self) -> str | None:
        """Returns a message that says where the output is. A file that stayed empty is removed."""
        with self._lock:
            self._tails = []
            printed = os.fstat(self.stdout).st_size
            os.close(self.stdout)
            os.close(self.stderr)
        if not printed:
            self.path.unlink(missing_ok=True)
            return None
        if not self._dropped_bytes:
            return f"The program's {self._what} is in {self.path}"
        self._cut_off_the_start()
        return (
            f"The program's {self._what}, less its first {units.size(self._dropped_bytes)}, is in {self.path}."
            " To keep all of it, redirect it."
        )

    def _read(self) -> None:
        for tail in self._tails:
            self._lines += ((tail, line) for line in tail.new_lines())

    def _cut_off_the_start(self) -> None:
        """Removes the freed start of the file, which reads as NULs."""
        shorter = self.path.with_suffix(".tmp")
        with suppress(OSError), self.path.open("rb") as whole:
            shorter.touch(0o600, exist_ok=False)
            try:
                with shorter.open("wb") as end:
                    whole.seek(self._dropped_bytes)
                    shutil.copyfileobj(whole, end)
                shorter.replace(self.path)
            finally:
                shorter.unlink(missing_ok=True)


class _Tail:
    def __init__(self, path: Path, offset: int) -> None:
        self.unfinished = ""
        self._path, self._offset = path, offset
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._reader = StreamReader("the program's output", detail=False)
        self._events: list[Event] = []

    def new_lines(self) -> list[str]:
        lines = []
        with suppress(OSError), self._path.open("rb") as file:
            start = max(self._offset, file.seek(0, os.SEEK_END) - _MOST_AT_A_TIME)
            if start > self._offset:
                lines += [self.unfinished] * bool(self.unfinished)
                lines.append(f"[{start - self._offset:,} bytes came too fast to show]")
                self.unfinished = ""
            file.seek(start)
            data = file.read(_MOST_AT_A_TIME)
            self._offset = start + len(data)
            self._keep(self._reader.feed(data) if data else self._reader.tick())
            text = _COLOUR.sub("", self.unfinished + self._decoder.decode(data)).replace("\r\n", "\n")
            *whole, self.unfinished = (line[:MAX_LINE] for line in text.split("\n"))
            lines += whole
        return lines

    def take_incidents(self, last: bool) -> list[Event]:
        if last:
            self._keep(self._reader.finish())
        found, self._events = self._events, []
        return found

    def _keep(self, events: list[Event]) -> None:
        self._events += (event for event in events if isinstance(event, Incident))


def free_the_start(path: Path) -> int:
    """Frees the disk space of a large file's start. Returns how many bytes that was, or 0."""
    with suppress(OSError, ValueError):
        status = path.stat()
        if status.st_blocks * 512 > 2 * KEPT_BYTES:
            size = (status.st_size - KEPT_BYTES) // mmap.PAGESIZE * mmap.PAGESIZE
            with path.open("r+b") as file, mmap.mmap(file.fileno(), size) as start:
                start.madvise(mmap.MADV_REMOVE)
            return size
    return 0
