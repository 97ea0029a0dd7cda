"""Which followed files stay open. An open file that is deleted keeps its space on the disk."""

import time
from collections.abc import Iterable

from tgcview.sources.files import descriptors
from tgcview.sources.files.inputs import Input

MAX_DESCRIPTORS = 16
_WHEN_SCARCE = 2
"""A log and its trace. With one more that is being looked at, 200 sources fit in 1,024 descriptors."""
_ABANDONED_S = 120.0


def abandoned(source: Input, superseded: bool = False) -> bool:
    """Whether the file is deleted, and will get no more. Ask first, and then read it to its end.

    A JVM goes on writing a log that was deleted under it, and then only an open descriptor can follow.
    """
    if not source.deleted():
        return False
    if (written := source.has_writer()) is not None:
        return not written
    return superseded or time.time() - source.written_ns / 1e9 > _ABANDONED_S


def park_surplus(sources: Iterable[Input]) -> None:
    """Leaves those open that were written last. A deleted one cannot be opened again, so it comes first."""
    held = [source for source in sources if source.is_open]
    most = _WHEN_SCARCE if len(held) > _WHEN_SCARCE and descriptors.scarce() else MAX_DESCRIPTORS
    if len(held) > most:
        held.sort(key=lambda source: (source.deleted(), source.written_ns), reverse=True)
        for source in held[most:]:
            source.park()
