"""Recordings as a source."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import HeapSample, MemorySample, ProcessSample, VmInfo
from tgcview.formats.table import Recording, detect_binary
from tgcview.sources.base import Batch, Source
from tgcview.sources.files.closing import abandoned, suspend_surplus
from tgcview.sources.files.feeds import RecordingFeed
from tgcview.sources.files.inputs import Input, first_bytes
from tgcview.sources.files.names import STDIN, display_name

if TYPE_CHECKING:
    from tgcview.sources.files.source import FileSource

_POLL_S = 0.25
_RUNS_OF_A_FILE = 1 << 20
_UNPACKED_RATIO = 15


def recordings_in(path: Path) -> list[Path]:
    """The file if it is a recording, or the files of a folder that holds only recordings."""
    with suppress(OSError, TgcviewError):
        files = sorted(path.iterdir()) if path != STDIN and path.is_dir() else [path]
        rows = (each != STDIN and each.is_file() and detect_binary(first_bytes(each, 1024)) for each in files)
        if all(isinstance(row, Recording) for row in rows):
            return files
    return []


def _suspended(path: Path) -> Input:
    source = Input(path)
    source.suspend()
    return source


class RecordingSource(Source):
    kind = "recording"

    def __init__(
        self, paths: Sequence[Path], *, follow: bool = False, beside: "FileSource | None" = None
    ) -> None:
        """`beside` is a source for the other files that were given. Its runs are kept apart."""
        inputs = {each.identity: each for each in map(_suspended, paths)}.values()
        self._feeds = [
            RecordingFeed(each, n * _RUNS_OF_A_FILE) for n, each in enumerate(inputs, bool(beside))
        ]
        self._follow, self._beside, self._closed = follow, beside, threading.Event()
        more = len(paths) - 1 + bool(beside)
        self.name = display_name(paths[0]) + (f" +{more}" if more else "")
        self._stored_bytes = sum(each.size for each in inputs)
        self.size_bytes = self._stored_bytes * _UNPACKED_RATIO + (beside.size_bytes if beside else 0)
        self.progress = 0.0

    def extent(self) -> tuple[float, float] | None:
        times = list(self._beside.extent() or ()) if self._beside else []
        for feed in self._feeds:
            with closing(Input(feed.input.path)) as again:
                for batch in RecordingFeed(again).drain():
                    times += [at for event in batch.events for at in _times(event)]
                    times = [min(times), max(times)] if times else []
        return (min(times), max(times)) if times else None

    def batches(self) -> Iterator[Batch]:
        try:
            for batch in self._everything():
                if self._closed.is_set():
                    return
                yield batch
        finally:
            for feed in self._feeds:
                feed.input.close()

    def close(self) -> None:
        self._closed.set()
        if self._beside:
            self._beside.close()

    def _everything(self) -> Iterator[Batch]:
        for feed in self._feeds:
            for batch in feed.drain():
                self.progress = min(1, sum(each.input.offset for each in self._feeds) / self._stored_bytes)
                yield batch
            if not self._follow:
                yield from feed.finish()
            suspend_surplus(each.input for each in self._feeds)
        self.progress = None
        if self._beside:
            for batch in self._beside.batches_with_breaks():
                if batch.events:
                    yield batch
                elif self._follow:
                    yield from self._poll()
        while self._follow and not self._closed.wait(_POLL_S):
            yield from self._poll()

    def _poll(self) -> Iterator[Batch]:
        for feed in self._feeds:
            last = abandoned(feed.input)
            yield from feed.drain()
            if last:
                feed.input.close()
            if feed.input.is_open:
                suspend_surplus(each.input for each in self._feeds)


def _times(event: Event) -> list[float]:
    """The times of an event that count towards the extent of a run. An incident can be stamped long after it."""
    if isinstance(event, Work):
        return [event.time_s, event.end_s or event.time_s]
    if isinstance(event, VmInfo | HeapSample | ProcessSample | MemorySample) and event.time_s is not None:
        return [event.time_s]
    return []
