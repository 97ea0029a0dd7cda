"""A Java program that tgcview has started, and what it prints."""

import codecs
import mmap
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Incident
from tgcview.formats.stream import StreamReader
from tgcview.sources.jvm import launch, zones
from tgcview.sources.jvm.contract import Jvm

MAX_LINES = 2000
MAX_LINE = 2000
GRACE_S = 10
_MOST_AT_A_TIME = 1 << 18
_KEPT_ON_DISK = 64 << 20
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Program:
    """Its output goes to a file and not a pipe, so that a slow or dead viewer cannot hold it up."""

    ending = f"It gets SIGTERM, so its shutdown hooks run, and is killed if it has not exited after {GRACE_S} seconds."

    def __init__(self, words: Sequence[str], *, capture: bool) -> None:
        """Checks the command, but does not start it."""
        self._words, self._capture = words, capture
        self._java = launch.examine(words)
        try:
            self._folder = Path(tempfile.mkdtemp(prefix="tgcview-run-"))
        except OSError as error:
            raise TgcviewError(f"Cannot make a folder for the GC log: {error}. Set TMPDIR.") from None
        if re.search(r"[,:%#]", str(self._folder)):
            self._folder.rmdir()
            raise TgcviewError(
                f"A JVM cannot log into {self._folder.parent}: set TMPDIR to a path without , : % or #."
            )
        self._process: subprocess.Popen[bytes] | None = None
        self._output = self._folder / "output"
        self._lock = threading.Lock()
        self._offset = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._lines: deque[str] = deque([""], maxlen=MAX_LINES + 1)
        self._reader = StreamReader("the program's output", detail=False)
        self._incidents: list[Event] = []

    def start(self) -> Jvm:
        """What is known of the JVM even if it exits at once."""
        command = launch.with_logging(self._words, self._java, self._folder)
        began_s, offset_s = time.time(), zones.utc_offset_s(os.environ.get("TZ"), Path("/"))
        try:
            with self._output.open("ab") as file:
                # In a session of its own, it is out of reach of the keys and the terminal.
                stdin, stdout = (subprocess.DEVNULL, file) if self._capture else (None, None)
                self._process = subprocess.Popen(
                    command, stdin=stdin, stdout=stdout, stderr=stdout, start_new_session=self._capture
                )
        except OSError as error:
            raise TgcviewError(f"Cannot start {command[0]}: {error.strerror}.") from None
        line, pid = launch.command_line(command, self._java.family), self._process.pid
        return Jvm(
            process=psutil.Process(pid),
            family=self._java.family,
            inner_pid=pid,
            uid=os.geteuid(),
            gid=os.getegid(),
            root=Path("/"),
            foreign=False,
            arguments=line.options,
            environment=os.environ,
            utc_offset_s=offset_s,
            started_s=began_s + offset_s,
            command=line.command,
            directory=Path.cwd(),
        )

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def wait(self) -> int:
        """Its exit status, as a shell gives it."""
        status = self._process.wait() if self._process else 0
        return 128 - status if status < 0 else status

    def send(self, number: int) -> None:
        if self._process:
            self._process.send_signal(number)

    def end(self) -> None:
        """Its shutdown hooks get some time, unless the user will not wait."""
        if self._process:
            try:
                self.send(signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(GRACE_S)
            finally:
                self._process.kill()
                self._process.wait()

    def close(self) -> None:
        try:
            self.end()
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)

    def lines(self) -> Sequence[str]:
        """The last ones that it printed."""
        with self._lock:
            self._read()
            return tuple(self._lines)[: None if self._lines[-1] else -1][-MAX_LINES:]

    def incidents(self, last: bool = False) -> list[Event]:
        """The errors and dumps that it has announced since the previous call."""
        for path in (self._output, self._folder / "gc.tgc"):
            _free_the_start(path)
        with self._lock:
            self._read()
            if last:
                self._note(self._reader.finish())
            found, self._incidents = self._incidents, []
        return found

    def _read(self) -> None:
        with suppress(OSError), self._output.open("rb") as file:
            start = max(self._offset, file.seek(0, os.SEEK_END) - _MOST_AT_A_TIME)
            if start > self._offset:
                self._lines += (f"[{start - self._offset:,} bytes came too fast to show]", "")
            file.seek(start)
            data = file.read(_MOST_AT_A_TIME)
            self._offset = start + len(data)
            self._note(self._reader.feed(data) if data else self._reader.tick())
            text = _COLOUR.sub("", self._lines.pop() + self._decoder.decode(data)).replace("\r\n", "\n")
            self._lines += (line[:MAX_LINE] for line in text.split("\n"))

    def _note(self, events: list[Event]) -> None:
        self._incidents += (event for event in events if isinstance(event, Incident))


def _free_the_start(path: Path) -> None:
    """These files cannot be rotated, so the disk under what was read long ago is given back."""
    with suppress(OSError, ValueError):
        status = path.stat()
        if status.st_blocks * 512 > 2 * _KEPT_ON_DISK:
            with path.open("r+b") as file, mmap.mmap(file.fileno(), status.st_size - _KEPT_ON_DISK) as start:
                start.madvise(mmap.MADV_REMOVE)
