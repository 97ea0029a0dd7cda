"""Chooses the heap dumps to offer: those that an error in the logs names, or else those beside a named log."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from tgcview.sources.base import Batch
from tgcview.sources.files.dump_offers import DumpOffers, dumps_in, pid_in_name
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.selection import Selection

_LOOK_EVERY_S = 2.0
_SAME_INCIDENT_S = 3600


class NearbyDumps:
    def __init__(self, files: Selection) -> None:
        self.offers = DumpOffers(self._locate)
        self._files = files
        self._look_at = 0.0
        self._last_run = 0

    def note(self, batch: Batch) -> None:
        if batch.events:
            self.offers.note(batch.events)
            self._last_run = batch.run

    def notices(self, *, finished: bool) -> Iterator[Batch]:
        if not finished and time.monotonic() < self._look_at:
            return
        self._look_at = time.monotonic() + _LOOK_EVERY_S
        files, offers = self._files, self.offers
        logs = [found for found in files.heads if found.kind != "heap" and found.path in files.paths.files]
        dumps = offers.named()
        if not dumps and (finished or offers.saw_error):
            beside = dumps_in(log.path.parent for log in logs)
            dumps = [path for path in beside if offers.saw_error or _written_with(path, logs)]
        if notices := offers.notices(dumps, None, finished=finished):
            yield Batch(notices, self._last_run)

    def _locate(self, printed: str) -> list[Path]:
        """Log and dump may have been copied from another machine, and the dump compressed."""
        name, paths = PureWindowsPath(printed).name, self._files.paths
        folders = [*(path.parent for path in paths.files), *paths.folders] or [Path()]
        return [folder / each for folder in folders for each in (printed, name, f"{name}.gz")]


def _written_with(dump: Path, logs: Sequence[FileHead]) -> bool:
    """A GC log does not show the error. A dump that a JVM named, from about when the log ended, is taken for its."""
    with suppress(OSError):
        written_s = dump.stat().st_mtime
        ends = (log.modified_ns / 1e9 for log in logs if log.kind == "log")
        return pid_in_name(dump) is not None and any(abs(written_s - at) < _SAME_INCIDENT_S for at in ends)
    return False
