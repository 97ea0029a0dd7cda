"""Takes apart a stream in which a log collector has interleaved several programs, each under its own prefix."""

from itertools import groupby

from tgcview.events.base import Event
from tgcview.formats import lines
from tgcview.formats.stream import StreamReader

MAX_ORIGINS = 1000


class Origin(Event, frozen=True):
    """The events after this one are from that program."""

    name: str


def has_origins(head: bytes) -> bool:
    return any(map(lines.origin, lines.Lines("").feed(head[:8192]).split("\n")))


class OriginReader:
    """Like a StreamReader, with one of those for each program."""

    def __init__(self, name: str, detail: bool) -> None:
        self.lines_read = 0
        self._name, self._detail = name, detail
        self._lines = lines.Lines(name)
        self._readers: dict[str, StreamReader] = {}

    def feed(self, data: bytes) -> list[Event]:
        return self._share_out(self._lines.feed(data).split("\n")[:-1], "\n")

    def tick(self) -> list[Event]:
        return [event for name, reader in self._readers.items() for event in (Origin(name), *reader.tick())]

    def settle(self) -> list[Event]:
        return [event for name, reader in self._readers.items() for event in (Origin(name), *reader.settle())]

    def finish(self) -> list[Event]:
        events = self._share_out(self._lines.feed(b"", final=True).split("\n")[:-1], "\n")
        events += self._share_out([self._lines.take_partial()], "")
        return events + [
            event for name, reader in self._readers.items() for event in (Origin(name), *reader.finish())
        ]

    def _share_out(self, texts: list[str], end: str) -> list[Event]:
        events: list[Event] = []
        for origin, group in groupby(texts, key=lines.origin):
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
