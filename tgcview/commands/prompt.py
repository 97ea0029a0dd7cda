"""A diagnosis on a terminal: its progress bar and its questions, both on standard error."""

import os
import select
import textwrap
import time
from contextlib import suppress

from tgcview.commands.status_line import StatusLine, width, write
from tgcview.diagnose.diagnosis import Diagnosis
from tgcview.diagnose.progress import progress_line
from tgcview.events.commands import ProbeOffer
from tgcview.widgets.line import text_of

ANSWER_S = 120
"""No answer in this time is a no, so that a diagnosis that was left alone still gives its report."""


class Prompt:
    def __init__(self) -> None:
        self.can_ask = os.isatty(2) and _in_foreground()
        self._status = StatusLine()
        self._asked_at: float | None = None

    def show(self, diagnosis: Diagnosis) -> None:
        """Never blocks, so that a signal or the JVM's exit also ends a question."""
        if diagnosis.question and self._asked_at is None:
            self._ask(diagnosis.question)
        elif diagnosis.question and self._asked_at is not None:
            if (agreed := self._answer(self._asked_at)) is not None:
                self._asked_at = None
                diagnosis.answer(agreed)
        elif self._status.visible and self._asked_at is None:
            self._status.draw(text_of([progress_line(diagnosis, width() - 1, "Ctrl-C reports now")]))

    def close(self) -> None:
        self._status.draw("")
        if self._asked_at is not None:
            write("\n")

    def _ask(self, offer: ProbeOffer) -> None:
        self._status.draw("")
        adds = f"This would add {offer.use.adds}. " if offer.use else ""
        write(f"{textwrap.fill(adds + offer.cost, min(100, width() - 1))}\n{offer.title}? [y/N] ")
        self._asked_at = time.monotonic()

    def _answer(self, asked_at: float) -> bool | None:
        typed = b""
        with suppress(OSError):
            if select.select([0], [], [], 0)[0]:
                typed = os.read(0, 1024)
            elif time.monotonic() < asked_at + ANSWER_S:
                return None
        write("" if typed.endswith(b"\n") else "\n")
        return typed.strip().lower() in (b"y", b"yes")


def _in_foreground() -> bool:
    """A job in the background would be stopped for reading its terminal."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        # A terminal that is not the controlling one has no jobs.
        return os.isatty(0)
