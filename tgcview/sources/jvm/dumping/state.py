"""What the user allows for heap dumps, and what is known of the heap before one is taken."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import HeapSample


class DumpOptions(NamedTuple):
    keep: Path | None = None
    """The folder in which dumps are kept."""
    agent: bool = False
    """OpenJ9's agent may be loaded, to name static fields."""


def usable_folder(path: Path) -> Path:
    """Makes it if it is missing, so that a mistake shows before the JVM is stopped."""
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise TgcviewError(f"Dumps cannot be kept in {path}: {cause}.") from None
    if not os.access(path, os.W_OK | os.X_OK):
        raise TgcviewError(f"Dumps cannot be kept in {path}: you may not write there.")
    return path.resolve()


@dataclass
class DumpState:
    options: DumpOptions = field(default_factory=DumpOptions)
    used_bytes: int | None = None
    committed_bytes: int | None = None
    pause_s: float | None = None
    """How long the JVM took over the previous dump."""
    shortage: str | None = None
    """Why the previous probe took no dump, without the figures. The same reason is told only once."""

    def note(self, events: Sequence[Event]) -> None:
        for event in reversed(events):
            if isinstance(event, HeapSample):
                self.used_bytes, self.committed_bytes = event.used_bytes, event.total_bytes
                return
            if isinstance(event, Work) and event.collections and (after := event.collections[-1].after):
                self.used_bytes, self.committed_bytes = (
                    after.total_bytes - after.free_bytes,
                    after.total_bytes,
                )
                return
