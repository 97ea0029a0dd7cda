"""Keeps the last lines that agents print, as the VM's process has no terminal."""

import io
from collections import deque
from typing import Any, TextIO

from tgcview.events.base import Event
from tgcview.events.profile import AgentOutput
from tgcview.formats.masking import mask_text

MAX_LINES = 200
MAX_LINE = 500


class _Bytes(io.RawIOBase):
    def __init__(self, text: "Output") -> None:
        self._text = text

    def write(self, data: Any) -> int:
        self._text.write(bytes(data).decode(errors="replace"))
        return len(data)


class Output(io.StringIO):
    """Stands in for standard output and standard error."""

    encoding = "utf-8"

    def __init__(self) -> None:
        super().__init__()
        self._lines: deque[str] = deque(maxlen=MAX_LINES)
        self._unfinished = ""
        self._total = 0
        self._changed = False
        self.copy_to: TextIO | None = None

    @property
    def buffer(self) -> Any:
        return _Bytes(self)

    def fileno(self) -> int:
        """A child process that an agent starts writes to the real stderr, and its output is not kept."""
        return 2

    def write(self, text: str) -> int:
        if self.copy_to:
            print(text, end="", file=self.copy_to, flush=True)
        *lines, unfinished = (self._unfinished + text).split("\n")
        self._lines.extend(line[:MAX_LINE] for line in lines)
        self._unfinished, self._changed = unfinished[:MAX_LINE], True
        self._total += len(lines)
        return len(text)

    def new_events(self, time_s: float) -> list[Event]:
        """An AgentOutput if anything was written since the previous call."""
        if not self._changed:
            return []
        self._changed, last = False, [self._unfinished] if self._unfinished else []
        lines = (mask_text(line.encode(errors="replace").decode()) for line in (*self._lines, *last))
        return [AgentOutput(time_s, tuple(lines), self._total + len(last))]
