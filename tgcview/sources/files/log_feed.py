"""Reads one log, and routes its events to runs."""

from collections.abc import Iterator

from tgcview.events.base import Event
from tgcview.events.vm import Skipped
from tgcview.formats.origins import Origin, OriginReader, has_origins
from tgcview.formats.starts import LogStart
from tgcview.formats.stream import StreamReader
from tgcview.sources.base import Batch
from tgcview.sources.files.feeds import Feed
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.router import RunRouter

_EVENTS_IN_A_PIECE = 250
"""Many more leave the processor's cache before they are analysed, which can double the time."""
_SMALLEST_PIECE, _LARGEST_PIECE = 32 << 10, 256 << 10


class LogFeed(Feed):
    def __init__(self, source: Input, router: RunRouter, detail: bool) -> None:
        super().__init__(source, detail)
        self.set = (source.path.parent, router.to.source.key.name)
        self._router = router
        self._routers = {"": router}
        self._begun = self._warned = False
        self._piece_bytes = 2 * _SMALLEST_PIECE
        self.superseded = False
        """A later file of its set has begun, and this one has not grown since."""

    @property
    def may_continue(self) -> bool:
        return isinstance(self._reader, StreamReader) and self._reader.may_continue

    def distance_to(self, start: LogStart) -> tuple[float, ...] | None:
        return self._reader.distance_to(start) if isinstance(self._reader, StreamReader) else None

    def take_over(self, earlier: "LogFeed") -> None:
        assert isinstance(self._reader, StreamReader) and isinstance(earlier._reader, StreamReader)
        self._reader.take_over(earlier._reader)
        self._router, earlier._router = earlier._router, self._router
        self._routers, earlier._routers, self._begun = earlier._routers, self._routers, True

    def take(self, data: bytes) -> Iterator[Batch]:
        self.superseded = False
        named = bool(data) and not self._begun and has_origins(data)
        self._begun |= bool(data)
        if (named or self.input.has_programs) and isinstance(self._reader, StreamReader):
            self._reader = OriginReader(self.input.name, self._detail, self._reader)
        events = self._events(data)
        fitting = len(data) * _EVENTS_IN_A_PIECE // max(1, len(events))
        self._piece_bytes = max(_SMALLEST_PIECE, min(fitting, _LARGEST_PIECE))
        return self._route(events)

    def drain(self, wait_s: float = 0) -> Iterator[Batch]:
        """An empty batch after each piece lets the caller do other work during a long read."""
        while (data := self.input.read(self._piece_bytes, wait_s)) is not None:
            yield from self.take(data)
            yield Batch(())
        yield from self._route(self._checked(self._reader.tick()))
        if (events := self._flush_if_quiet()) is not None:
            yield from self._route(events)
            yield from self.release()
            yield from self._warn(self.coverage.disorder())

    def flush(self) -> Iterator[Batch]:
        self._last_data_at = None
        yield from self._route(self._checked(self._reader.flush()))
        yield from self.release()

    def release(self, growing: bool = False) -> Iterator[Batch]:
        for router in self._routers.values():
            yield from router.release(growing)
        self._count_steps_back()

    def finish(self) -> Iterator[Batch]:
        yield from self._route(self._last_events())
        yield from self.release()
        yield from self._warn(self.coverage.problem(ended=False) or self.coverage.lost_part())

    def _warn(self, problem: str | None) -> Iterator[Batch]:
        if problem and not self._warned:
            self._warned = True
            reason = f"this file {problem.partition('. ')[0].partition(', as at')[0]}"
            yield Batch([Skipped(self.input.name, 1, 0, reason, lost=True)])

    def _count_steps_back(self) -> None:
        # Each overlap with what came before is a step back too.
        routers = self._routers.values()
        count = sum(max(0, router.steps_back.count - router.to.repeats) for router in routers)
        self.coverage.see_steps_back(count, sum(router.steps_back.compared for router in routers))

    def _route(self, events: list[Event]) -> Iterator[Batch]:
        if isinstance(self._reader, StreamReader):
            yield from self._router.route(events)
            return
        by_origin: dict[str, list[Event]] = {}
        own: list[Event] = []
        for event in events:
            if isinstance(event, Origin):
                own = by_origin.setdefault(event.name, [])
            else:
                own.append(event)
        for origin, own in by_origin.items():
            yield from self._routers.setdefault(origin, self._router.for_program(origin)).route(own)
