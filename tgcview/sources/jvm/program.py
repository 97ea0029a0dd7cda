"""A Java program that tgcview has started."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.sources.jvm import launch, zones
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.program_output import ProgramOutput, free_the_start

GRACE_S = 10


class Program:
    ending = f"It gets SIGTERM, so its shutdown hooks run, and is killed if it has not exited after {GRACE_S} seconds."

    def __init__(
        self, words: Sequence[str], output: ProgramOutput | None = None, traces: Sequence[str] = ()
    ) -> None:
        """Checks the command, but does not start it. Without `output`, it gets tgcview's own streams."""
        self._words, self._output = words, output
        self._java = launch.detect_java(words)
        self._traces = launch.checked_traces(traces, words, self._java)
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
        self._early_signals: list[int] = []

    def start(self) -> Jvm:
        """Describes the JVM from the command and not from /proc, since it may exit at once."""
        command = launch.with_logging(self._words, self._java, self._folder, self._traces)
        output = self._output
        began_s, offset_s = time.time(), zones.utc_offset_s(os.environ.get("TZ"), Path("/"))
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL if output else None,
                stdout=output.stdout if output else None,
                stderr=output.stderr if output else None,
                # Pass on redirects such as 3>file. Python's own descriptors are not inheritable.
                close_fds=False,
                # A new session keeps Ctrl-C and the terminal's hangup from reaching it.
                start_new_session=output is not None,
            )
        except OSError as error:
            raise TgcviewError(f"Cannot start {command[0]}: {error.strerror}.") from None
        line, pid = launch.command_line(command, self._java), self._process.pid
        process = psutil.Process(pid)
        for number in self._early_signals:
            self.send(number)
        return Jvm(
            process=process,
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
        """The program can be running before Popen has returned, so a signal that comes early is kept."""
        if self._process:
            self._process.send_signal(number)
        else:
            self._early_signals.append(number)

    def end(self) -> None:
        """Sends SIGTERM, then SIGKILL after GRACE_S or as soon as the wait is interrupted."""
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

    def lines(self, redirected: bool = True) -> Sequence[str]:
        """The last lines of its output."""
        return self._output.lines(redirected) if self._output else ()

    def incidents(self, last: bool = False) -> list[Event]:
        """The errors and dumps that it has announced since the previous call."""
        free_the_start(self._folder / "gc.tgc")
        return self._output.incidents(last) if self._output else []
