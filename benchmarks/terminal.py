"""A program on a pseudo-terminal of its own."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self


class Terminal:
    def __init__(
        self,
        command: Sequence[str],
        size: tuple[int, int] = (160, 48),
        stdin: int | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._own, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")
        }
        self.output = b""
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=theirs if stdin is None else stdin,
            stdout=theirs,
            stderr=theirs,
            env={**inherited, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(environment or {})},
            start_new_session=True,
        )
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._own)

    def hang_up(self) -> None:
        """Closes the terminal, as a dropped SSH connection does."""
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self._own)

    def type(self, keys: str) -> None:
        os.write(self._own, keys.encode())

    def read(self, seconds: float, until: str | None = None) -> bool:
        """Collects output for up to `seconds`. Returns True as soon as it contains `until`."""
        deadline = time.perf_counter() + seconds
        with suppress(OSError):  # The program has closed the terminal.
            while (
                not (until and until.encode() in self.output) and (left := deadline - time.perf_counter()) > 0
            ):
                if select.select([self._own], [], [], left)[0]:
                    self.output = self.output[-1_000_000:] + os.read(self._own, 1 << 16)
        return bool(until and until.encode() in self.output)
