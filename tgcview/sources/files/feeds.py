"""One open file or pipe, and the reader that turns it into events."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause, Work
from tgcview.events.options import OPTION_OF_RECORD
from tgcview.events.vm import Incident, Skipped, StrayRecords
from tgcview.formats.hotspot.header import Section
from tgcview.formats.javacore import Javacore, JavacoreReader
from tgcview.formats.lines import Lines, without_prefixes
from tgcview.formats.origins import Origin, OriginReader, has_origins
from tgcview.formats.stream import StreamReader
from tgcview.sources.base import Batch
from tgcview.sources.files.align import Aligner
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.router import RunRouter

_QUIET_S = 1.0

_MISMATCH = "the trace does not match the log from about here: is it from another run?"
_BLIND = (
    "the log lacks pauses that the trace has, and without -Xtgc:allocation the two cannot be matched:"
    " open the trace by itself"
)


class Feed:
    def __init__(self, source: Input, detail: bool = False) -> None:
        self.input = source
        self.understood = False
        self._detail = detail
        self._reader: StreamReader | OriginReader = StreamReader(source.name, detail)
        self._heard: float | None = None

    @property
    def quiet(self) -> bool:
        return self._heard is None

    def _events(self, data: bytes) -> list[Event]:
        self._heard = time.monotonic()
        return self._noted(self._reader.feed(data))

    def _settled(self) -> list[Event] | None:
        """Once, when the input has been quiet for a while: what only lacked a terminator."""
        if self._heard is None or time.monotonic() - self._heard < _QUIET_S:
            return None
        self._heard = None
        return self._noted(self._reader.settle())

    def _last_events(self) -> list[Event]:
        self.input.close()
        events = self._noted(self._reader.finish())
        if problem := self.input.problem:
            events.append(Skipped(self.input.name, self._reader.lines_read, 1, problem))
        return events

    def _noted(self, events: list[Event]) -> list[Event]:
        self.understood = self.understood or not all(isinstance(event, Skipped | Origin) for event in events)
        return events


class LogFeed(Feed):
    def __init__(self, source: Input, router: RunRouter, detail: bool) -> None:
        super().__init__(source, detail)
        self.set = (source.path.parent, router.set_name)
        self._router = router
        self._routers = {"": router}
        self._begun = False
        self.superseded = False
        """A later file of its set has begun, and this one has not grown since."""

    @property
    def hotspot(self) -> bool:
        return isinstance(self._reader, StreamReader) and self._reader.hotspot.active

    def distance_to(self, section: Section) -> tuple[bool, bool, float] | None:
        """How badly that section fits as what comes after this file, if it can."""
        reader = self._reader
        return reader.hotspot.sections.distance_to(section) if isinstance(reader, StreamReader) else None

    def take_over(self, earlier: "LogFeed") -> None:
        assert isinstance(self._reader, StreamReader) and isinstance(earlier._reader, StreamReader)
        self._reader.take_over(earlier._reader)
        self._router, earlier._router = earlier._router, self._router
        self._routers, earlier._routers, self._begun = earlier._routers, self._routers, True

    def take(self, data: bytes) -> Iterator[Batch]:
        self.superseded = False
        if data and not self._begun:
            self._begun = True
            if has_origins(data):
                self._reader = OriginReader(self.input.name, self._detail)
        return self._route(self._events(data))

    def drain(self, wait_s: float = 0) -> Iterator[Batch]:
        """An empty batch after each piece lets the caller look up from a long read."""
        while (data := self.input.read(wait_s=wait_s)) is not None:
            yield from self.take(data)
            yield Batch(())
        yield from self._route(self._noted(self._reader.tick()))
        if (events := self._settled()) is not None:
            yield from self._route(events)
            yield from self.release()

    def settle(self) -> Iterator[Batch]:
        self._heard = None
        yield from self._route(self._noted(self._reader.settle()))
        yield from self.release()

    def release(self) -> Iterator[Batch]:
        for router in self._routers.values():
            yield from router.release()

    def finish(self) -> Iterator[Batch]:
        yield from self._route(self._last_events())
        yield from self.release()

    def _route(self, events: list[Event]) -> Iterator[Batch]:
        if isinstance(self._reader, StreamReader):
            yield from self._router.route(events)
            return
        shares: dict[str, list[Event]] = {}
        share: list[Event] = []
        for event in events:
            if isinstance(event, Origin):
                share = shares.setdefault(event.name, [])
            else:
                share.append(event)
        for origin, share in shares.items():
            yield from self._routers.setdefault(origin, self._router.sibling(origin)).route(share)


class TraceFeed(Feed):
    """A -Xtgc file beside the log of the same run. It is read as far as that log's pauses ask.

    Records of pauses that the log lacks are counted, but kept out of the figures of those that it has.
    """

    def __init__(self, source: Input, alignable: bool, live: bool, mismatch_reason: str | None) -> None:
        super().__init__(source)
        self.alignable = alignable
        self._live = live
        self._records: deque[TraceRecord] = deque()
        self._others: list[Event] = [Skipped(source.name, 1, 1, mismatch_reason)] if mismatch_reason else []
        self._aligner = Aligner(self._next)
        self._finished = self._aligned = False
        self._warned = bool(mismatch_reason)

    def for_work(self, work: Work) -> list[Event]:
        aligner = self._aligner
        aligner.follow(work)
        if not self.alignable or not isinstance(work, Pause):
            return []
        self._aligned = True
        records = aligner.for_pause(work)
        if (aligner.mismatches or aligner.blind) and not self._warned:
            self._warned = True
            reason = _BLIND if aligner.blind else _MISMATCH
            self._others.append(Skipped(self.input.name, self._reader.lines_read, 1, reason))
        strays, aligner.passed = aligner.passed, Counter()
        strays.update(map(type, records[: aligner.strays]))
        others, self._others = self._others, []
        return [*others, *_counted(strays), *records[aligner.strays :]]

    def rest(self, last: bool) -> Iterator[list[Event]]:
        """What no pause has taken, in pieces. `last` says that the file will not grow."""
        self._live = self._live and not last
        records = self._aligner.rest()
        while piece := list(islice(records, 1000)):
            yield _counted(Counter(map(type, piece))) if self._aligned else list(piece)
        others, self._others = self._others, []
        yield others

    def _next(self) -> TraceRecord | None:
        while not self._records and not self._finished:
            if (data := self.input.read(1 << 16)) is not None:
                self._sort(self._events(data))
            elif self._live:
                self._sort(self._settled() or [])
                break
            else:
                self._finished = True
                self._sort(self._last_events())
        return self._records.popleft() if self._records else None

    def _sort(self, events: list[Event]) -> None:
        self._records += (event for event in events if isinstance(event, TraceRecord))
        self._others += (event for event in events if isinstance(event, Skipped | Incident))


def _counted(kinds: Counter[type[TraceRecord]]) -> list[Event]:
    return [StrayRecords(OPTION_OF_RECORD[kind], count) for kind, count in kinds.items()]


def read_javacore(source: Input, head: bytes = b"") -> Javacore:
    reader, lines = JavacoreReader(), Lines(source.name)
    data: bytes | None = head
    while data is not None or not (source.is_file or source.ended):
        for line in without_prefixes(lines.feed(data or b"")).split("\n")[:-1]:
            reader.feed(line)
        data = source.read(wait_s=0.25)
    return reader.finish()
