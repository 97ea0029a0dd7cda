"""Connects an open file or pipe to the reader of its format."""

import time
from collections.abc import Iterator

from tgcview.events.base import Event
from tgcview.events.vm import Skipped
from tgcview.formats.coverage import Coverage
from tgcview.formats.origins import Origin, OriginReader
from tgcview.formats.recording import RecordingReader
from tgcview.formats.stream import StreamReader
from tgcview.sources.base import Batch
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.undated import FoundDump

_QUIET_S = 1.0


class Feed:
    """An input that is read as log lines."""

    def __init__(self, source: Input, detail: bool = False) -> None:
        self.input = source
        self.understood = False
        self.coverage = Coverage()
        self._detail = detail
        self._reader: StreamReader | OriginReader = StreamReader(source.name, detail)
        self._last_data_at: float | None = None

    @property
    def quiet(self) -> bool:
        return self._last_data_at is None

    def take_dumps(self) -> list[FoundDump]:
        return [FoundDump(dump, self.input.name, self.input.written_s) for dump in self._reader.take_dumps()]

    def _events(self, data: bytes) -> list[Event]:
        self._last_data_at = time.monotonic()
        return self._checked(self._reader.feed(data), data)

    def _flush_if_quiet(self) -> list[Event] | None:
        """The events that only lacked a terminator, once the input has been quiet for a while."""
        if self._last_data_at is None or time.monotonic() - self._last_data_at < _QUIET_S:
            return None
        self._last_data_at = None
        return self._checked(self._reader.flush())

    def _last_events(self) -> list[Event]:
        self.input.close()
        events = self._checked(self._reader.finish())
        if problem := self.input.problem:
            events.append(Skipped(self.input.name, self._reader.lines_read, 1, problem, lost=True))
        return events

    def _checked(self, events: list[Event], data: bytes = b"") -> list[Event]:
        self.coverage.see(data, events, self._reader.lines_read)
        self.understood = self.understood or not all(isinstance(event, Skipped | Origin) for event in events)
        return events


class RecordingFeed:
    """One recording, as far as it has been written."""

    understood = True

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
