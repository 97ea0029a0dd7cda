"""-Xverbosegclog: one file, or a rotating set."""

import os
import re
import time
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.formats.verbosegc.writer import FOOTER, Writer
from tgcview.vm_protocol.options import LogOption


class LogFile:
    """As in OpenJ9, writes are not buffered, and a rotated file is truncated when it is reused."""

    def __init__(self, option: LogOption, writer: Writer) -> None:
        self._writer, self._pauses_in_a_file = writer, option.cycles
        name = re.sub(
            "%[YmdHMS]", lambda token: time.strftime(token[0]), option.name.replace("%pid", str(os.getpid()))
        )
        if option.files:
            pattern = name.replace("%seq", "#") if "#" in name or "%seq" in name else f"{name}.#"
            self._paths = [Path(pattern.replace("#", f"{number + 1:03}")) for number in range(option.files)]
        else:
            self._paths = [Path(name)]
        self._current = min(range(len(self._paths)), key=lambda number: _written_at(self._paths[number]))
        self._pauses = 0
        self._put(writer.header(), "w")

    def write(self, text: str) -> None:
        self._put(text)
        self._pauses += "<exclusive-end " in text
        if self._pauses_in_a_file and self._pauses == self._pauses_in_a_file:
            self._put(FOOTER)
            self._current, self._pauses = (self._current + 1) % len(self._paths), 0
            self._put(self._writer.header(), "w")

    def close(self) -> None:
        self._put(FOOTER)

    def _put(self, text: str, mode: str = "a") -> None:
        path = self._paths[self._current]
        try:
            with path.open(mode, encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise TgcviewError(
                f"Cannot write the verbose GC log {path}: {(error.strerror or '').lower()}."
            ) from None


def _written_at(path: Path) -> int:
    """The VM begins with the first file that is missing, or else the oldest."""
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return -1
