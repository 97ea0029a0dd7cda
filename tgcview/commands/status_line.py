"""One line on standard error that is redrawn in place, where that is a terminal."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tgcview.sources.base import Source

_QUIET_S, _STEP_S = 0.7, 0.1
"""Work that is over sooner shows no bar."""
_LONGEST_BAR = 40


class StatusLine:
    def __init__(self) -> None:
        self.visible = os.isatty(2) and os.environ.get("TERM") != "dumb"
        self._drawn = ""

    def draw(self, line: str) -> None:
        if self.visible and line != self._drawn:
            self._drawn = line
            write(f"\r\x1b[K{line}")


@contextmanager
def reading_bar(source: "Source", name: str | None = None) -> Iterator[None]:
    """Shows how far the source has come while the block runs, and then clears the line."""
    status, done = StatusLine(), threading.Event()

    def follow() -> None:
        if done.wait(_QUIET_S):
            return
        from tgcview.widgets.bars import bar
        from tgcview.widgets.line import clip, safe, text_of

        while not done.wait(_STEP_S):
            if (share := source.progress) is None or not _owns_terminal():
                status.draw("")
                continue
            cells = max(4, min(_LONGEST_BAR, width() - 40))
            line = bar(share, cells, "accent", True)
            line = [("Reading ", "text"), *line, (f" {share:4.0%}  {safe(name or source.name)}", "text")]
            status.draw(text_of([clip(line, width() - 1)]))
        status.draw("")

    thread = threading.Thread(target=follow, name="progress", daemon=True)
    if status.visible:
        thread.start()
    try:
        yield
    finally:
        done.set()
        if status.visible:
            thread.join()


def width() -> int:
    with suppress(OSError):
        return max(20, os.get_terminal_size(2).columns or 80)
    return 80


def write(text: str) -> None:
    # After a hang-up the terminal has gone, and the report must still be written.
    with suppress(OSError):
        os.write(2, text.encode(sys.stderr.encoding, "replace"))


def _owns_terminal() -> bool:
    """A job in the background must not draw over the shell's prompt."""
    with suppress(OSError):
        return os.tcgetpgrp(2) == os.getpgrp()
    return True
