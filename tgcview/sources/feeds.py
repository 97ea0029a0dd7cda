"""One open file or pipe, and the reader that turns it into events."""

import time
from collections import deque
from collections.abc import Iterator

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause
from tgcview.events.vm import Incident, Skipped
from tgcview.formats.javacore import Javacore, JavacoreReader
from tgcview.formats.lines import Lines, without_prefixes
from tgcview.formats.stream import StreamReader
from tgcview.sources.align import Aligner
from tgcview.sources.base import Batch
from tgcview.sources.inputs import Input
from tgcview.sources.runs import Cursor

_QUIET_S = 1.0


class Feed:
    def __init__(self, source: Input, detail: bool = False) -> None:
        self.input = source
        self.understood = False
        self._reader = StreamReader(source.name, detail)
        self._heard: float | None = None

    def events(self, data: bytes) -> list[Event]:
        self._heard = time.monotonic()
        return self._noted(self._reader.feed(data))

    def settled(self) -> list[Event] | None:
        """Once, when the input has been quiet for a while: what only lacked a terminator."""
        if self._heard is None or time.monotonic() - self._heard < _QUIET_S:
            return None
        self._heard = None
        return self._noted(self._reader.settle())

    def last_events(self) -> list[Event]:
        events = self._noted(self._reader.finish())
        if problem := self.input.problem:
            events.append(Skipped(self.input.name, self._reader.lines_read, 1, problem))
        return events

    def _noted(self, events: list[Event]) -> list[Event]:
        self.understood = self.understood or not all(isinstance(event, Skipped) for event in events)
        return events


class LogFeed(Feed):
    def __init__(self, source: Input, cursor: Cursor, detail: bool) -> None:
        super().__init__(source, detail)
        self.cursor = cursor

    def drain(self, wait_s: float = 0) -> Iterator[Batch]:
        """An empty batch after each piece lets the caller look up from a long read."""
        while (data := self.input.read(wait_s=wait_s)) is not None:
            yield from self.cursor.route(self.events(data))
            yield Batch(())
        if (events := self.settled()) is not None:
            yield from self.cursor.route(events)
            yield from self.cursor.release()

    def finish(self) -> Iterator[Batch]:
        self.input.close()
        yield from self.cursor.route(self.last_events())
        yield from self.cursor.release()


class TraceFeed(Feed):
    """A -Xtgc file beside the log of the same run. It is read as far as that log's pauses ask."""

    def __init__(self, source: Input, alignable: bool) -> None:
        super().__init__(source)
        self.alignable = alignable
        self._records: deque[TraceRecord] = deque()
        self._others: list[Event] = []
        self._aligner = Aligner(self._next)
        self._finished = self._warned = False

    def for_pause(self, pause: Pause) -> list[Event]:
        records = self._aligner.for_pause(pause) if self.alignable else []
        if self._aligner.mismatches and not self._warned:
            self._warned = True
            reason = "the trace does not match the log from about here: is it from another run?"
            self._others.append(Skipped(self.input.name, self._reader.lines_read, 1, reason))
        others, self._others = self._others, []
        return [*others, *records]

    def rest(self, last: bool) -> Iterator[list[Event]]:
        """What no pause has taken, in pieces. `last` says that the file will not grow."""
        piece: list[Event] = []
        for final in (False, True) if last else (False,):
            if final:
                self._sort(self.last_events())
                self.input.close()
                self._finished = True
            for record in self._aligner.rest():
                piece.append(record)
                if len(piece) == 1000:
                    yield piece
                    piece = []
        others, self._others = self._others, []
        yield piece + others

    def _next(self) -> TraceRecord | None:
        while not self._records and not self._finished and (data := self.input.read(1 << 16)) is not None:
            self._sort(self.events(data))
        if not self._records and not self._finished:
            self._sort(self.settled() or [])
        return self._records.popleft() if self._records else None

    def _sort(self, events: list[Event]) -> None:
        self._records += (event for event in events if isinstance(event, TraceRecord))
        self._others += (event for event in events if isinstance(event, Skipped | Incident))


def read_javacore(source: Input, head: bytes = b"") -> Javacore:
    reader, lines = JavacoreReader(), Lines(source.name)
    data: bytes | None = head
    while data is not None or not (source.is_file or source.ended):
        for line in without_prefixes(lines.feed(data or b"")).split("\n")[:-1]:
            reader.feed(line)
        data = source.read(wait_s=0.25)
    return reader.finish()
