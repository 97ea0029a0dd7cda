"""When to close a followed file. A deleted file keeps its disk space while it is open."""

import time
from collections.abc import Iterable

from tgcview.sources.files import descriptors
from tgcview.sources.files.inputs import Input

MAX_DESCRIPTORS = 16
_WHEN_SCARCE = 2
"""Enough for a log and its trace. With one more for sniffing, 200 sources fit in 1,024 descriptors."""
_ABANDONED_S = 120.0


def abandoned(source: Input, superseded: bool = False) -> bool:
    """Whether the file is deleted and will not grow. Ask before the last read, or its end may be lost.

    A JVM goes on writing a log that was deleted under it, and then only an open descriptor can follow.
    """
    if not source.deleted():
        return False
    if (written := source.has_writer()) is not None:
        return not written
    return superseded or time.time() - source.written_ns / 1e9 > _ABANDONED_S


def suspend_surplus(sources: Iterable[Input]) -> None:
    """Suspends all but the files that were written last. Deleted files stay open first: they cannot be reopened."""
    opened = [source for source in sources if source.is_open]
    most = _WHEN_SCARCE if len(opened) > _WHEN_SCARCE and descriptors.scarce() else MAX_DESCRIPTORS
    if len(opened) > most:
        opened.sort(key=lambda source: (source.deleted(), source.written_ns), reverse=True)
        for source in opened[most:]:
            source.suspend()
