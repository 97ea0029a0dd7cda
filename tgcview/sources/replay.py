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
from tgcview.formats.recording import RecordingReader, is_recording
from tgcview.sources.base import Batch, Source
from tgcview.sources.files.holding import abandoned, park_surplus
from tgcview.sources.files.inputs import STDIN, Input, display_name

if TYPE_CHECKING:
    from tgcview.sources.files.source import FileSource

_POLL_S = 0.25
_RUNS_OF_A_FILE = 1 << 20
_UNPACKED_RATIO = 15


def recordings_in(path: Path) -> list[Path]:
    """The file itself if it is one, or those of a folder that holds nothing else."""
    with suppress(OSError, TgcviewError):
        files = sorted(path.iterdir()) if path != STDIN and path.is_dir() else [path]
        if all(each != STDIN and each.is_file() and is_recording(_head(each)) for each in files):
            return files
    return []


def _head(path: Path) -> bytes:
    head = b""
    with closing(Input(path)) as source:
        while len(head) < 1024 and (data := source.read(1024)) is not None:
            head += data
    return head


def _parked(path: Path) -> Input:
    source = Input(path)
    source.park()
    return source


class Replay:
    """One recording, as far as it has been written."""

    def __init__(self, source: Input, first_run: int = 0) -> None:
        self.input, self._first_run = source, first_run
        self._reader = RecordingReader(source.name)

    def take(self, data: bytes) -> Iterator[Batch]:
        return self._placed(self._reader.feed(data))

    def drain(self, wait_s: float = 0) -> Iterator[Batch]:
        while (data := self.input.read(wait_s=wait_s)) is not None:
            yield from self.take(data)

    def finish(self) -> Iterator[Batch]:
        # A killed recorder leaves the gzip stream open, which loses nothing.
        problem = self.input.problem
        return self._placed(self._reader.finish(problem if problem and "damaged" in problem else None))

    def _placed(self, found: Iterator[tuple[int, list[Event]]]) -> Iterator[Batch]:
        return (Batch(events, self._first_run + run) for run, events in found)


class RecordingSource(Source):
    kind = "recording"

    def __init__(
        self, paths: Sequence[Path], *, follow: bool = False, beside: "FileSource | None" = None
    ) -> None:
        """`beside` is a source for the other files that were given. Its runs are kept apart."""
        inputs = {each.identity: each for each in map(_parked, paths)}.values()
        self._replays = [Replay(each, n * _RUNS_OF_A_FILE) for n, each in enumerate(inputs, bool(beside))]
        self._follow, self._beside, self._closed = follow, beside, threading.Event()
        more = len(paths) - 1 + bool(beside)
        self.name = display_name(paths[0]) + (f" +{more}" if more else "")
        self._stored_bytes = sum(each.size for each in inputs)
        self.size_bytes = self._stored_bytes * _UNPACKED_RATIO + (beside.size_bytes if beside else 0)
        self.progress = 0.0

    def extent(self) -> tuple[float, float] | None:
        times = list(self._beside.extent() or ()) if self._beside else []
        for replay in self._replays:
            with closing(Input(replay.input.path)) as again:
                for batch in Replay(again).drain():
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
            for replay in self._replays:
                replay.input.close()

    def close(self) -> None:
        self._closed.set()
        if self._beside:
            self._beside.close()

    def _everything(self) -> Iterator[Batch]:
        for replay in self._replays:
            for batch in replay.drain():
                self.progress = min(1, sum(each.input.offset for each in self._replays) / self._stored_bytes)
                yield batch
            if not self._follow:
                yield from replay.finish()
            park_surplus(each.input for each in self._replays)
        self.progress = None
        if self._beside:
            for batch in self._beside.turns():
                if batch.events:
                    yield batch
                elif self._follow:
                    yield from self._poll()
        while self._follow and not self._closed.wait(_POLL_S):
            yield from self._poll()

    def _poll(self) -> Iterator[Batch]:
        for replay in self._replays:
            last = abandoned(replay.input)
            yield from replay.drain()
            if last:
                replay.input.close()
            if replay.input.is_open:
                park_surplus(each.input for each in self._replays)


def _times(event: Event) -> list[float]:
    """Those that bound a run. An incident can be stamped long after it."""
    if isinstance(event, Work):
        return [event.time_s, event.end_s or event.time_s]
    if isinstance(event, VmInfo | HeapSample | ProcessSample | MemorySample) and event.time_s is not None:
        return [event.time_s]
    return []
