"""Reads what followed logs have gained, and finds the files that are new or have changed."""

import time
from collections.abc import Generator
from pathlib import Path

from tgcview.sources.base import Batch
from tgcview.sources.files.contents import heads_at
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.late_output import with_late_output
from tgcview.sources.files.marks import Stamp
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.files.selection import Selection

_RETRY_S, _SMALL = 5, 1 << 14


class Poller:
    def __init__(self, files: Selection, open_logs: OpenLogs) -> None:
        self.listing_s = 0.0
        """The CPU time that the latest look through the folders took."""
        self._files, self._open_logs = files, open_logs
        self._stamps = files.stamps
        self._retry_at: dict[Path, float] = {}

    def poll(self) -> Generator[Batch, None, list[FileHead]]:
        """Returns the files that are to be read from their start."""
        # List before reading: a new file then proves that the one before it is complete.
        began = time.thread_time()
        stamps = self._files.paths.current()
        self.listing_s = time.thread_time() - began
        reopened = yield from self._open_logs.drain(stamps)
        followed = self._open_logs.followed()
        due = {
            path: stamp
            for path, stamp in stamps.items()
            if stamp.identity not in followed and (stamp.identity in reopened or self._due(path, stamp))
        }
        self._stamps = {path: stamp for path, stamp in (self._stamps | due).items() if path in stamps}
        self._retry_at = {
            path: at for path, at in self._retry_at.items() if path in stamps and path not in due
        }
        heads: list[FileHead] = []
        for path, stamp in due.items():
            found = heads_at(path, stamp.identity, self._files.encoding, named=False)
            heads += (with_late_output(each) if each.kind == "dump" else each for each in found)
            # Do not reread a growing dump or an application's own log at every poll.
            if (found[0].kind != "log" or found[0].member) and stamp.size >= _SMALL:
                self._retry_at[path] = time.monotonic() + _RETRY_S
        return self._files.to_read(heads)

    def _due(self, path: Path, stamp: Stamp) -> bool:
        before = self._stamps.get(path)
        if before is None or before.identity != stamp.identity or stamp.size < before.size:
            return True
        return stamp != before and time.monotonic() >= self._retry_at.get(path, 0)
