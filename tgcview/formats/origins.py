"""Splits a stream in which a log collector has interleaved several programs, each under its own prefix."""

from itertools import groupby

from tgcview.events.base import Event
from tgcview.formats import wrapping
from tgcview.formats.base import Dump
from tgcview.formats.lines import Lines
from tgcview.formats.stream import StreamReader

MAX_ORIGINS = 1000


class Origin(Event, frozen=True):
    """The following events are from the named program."""

    name: str


def has_origins(head: bytes) -> bool:
    return any(map(wrapping.origin, Lines("").feed(head[:8192]).split("\n")))


class OriginReader:
    """Has the methods of a StreamReader, and keeps one StreamReader for each program."""

    def __init__(self, name: str, detail: bool, unnamed: StreamReader) -> None:
        """`unnamed` goes on reading the lines whose prefix names no program."""
        self.lines_read = unnamed.lines_arrived
        self._name, self._detail = name, detail
        self._lines = Lines(name)
        self._readers: dict[str, StreamReader] = {"": unnamed}

    def feed(self, data: bytes) -> list[Event]:
        return self._distribute(self._lines.feed(data).split("\n")[:-1], "\n")

    def take_dumps(self) -> list[Dump]:
        return [dump for reader in self._readers.values() for dump in reader.take_dumps()]

    def tick(self) -> list[Event]:
        return [event for name, reader in self._readers.items() for event in (Origin(name), *reader.tick())]

    def flush(self) -> list[Event]:
        return [event for name, reader in self._readers.items() for event in (Origin(name), *reader.flush())]

    def finish(self) -> list[Event]:
        events = self._distribute(self._lines.feed(b"", final=True).split("\n")[:-1], "\n")
        events += self._distribute([self._lines.take_partial()], "")
        return events + [
            event for name, reader in self._readers.items() for event in (Origin(name), *reader.finish())
        ]

    def _distribute(self, texts: list[str], end: str) -> list[Event]:
        events: list[Event] = []
        for origin, group in groupby(texts, key=wrapping.origin):
            own = list(group)
            if origin not in self._readers:
                origin = origin if len(self._readers) < MAX_ORIGINS else ""
                self._readers.setdefault(origin, StreamReader(self._name, self._detail))
            reader = self._readers[origin]
            events += (
                Origin(origin),
                *reader.skip_to(self.lines_read),
                *reader.feed((end.join(own) + end).encode()),
            )
            self.lines_read += len(own)
        return events
