"""The files that are being read, and the runs that they feed."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tgcview.events.heap_contents import HeapContents
from tgcview.events.vm import MemorySample, Skipped
from tgcview.formats.base import MAX_DUMPS, Dump
from tgcview.formats.coverage import Coverage
from tgcview.sources.base import Batch
from tgcview.sources.files.closing import abandoned, suspend_surplus
from tgcview.sources.files.feeds import Feed
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.hotspot_runs import HotSpotRuns
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.log_feed import LogFeed
from tgcview.sources.files.log_sets import KnownLogs, SetMember, key_of_set
from tgcview.sources.files.marks import Stamp
from tgcview.sources.files.names import Vanished, display_name
from tgcview.sources.files.openj9_runs import OpenJ9Runs
from tgcview.sources.files.ordering import in_order, log_of, mismatch_reason, numbering_distance
from tgcview.sources.files.router import RunRouter
from tgcview.sources.files.runs import Run, Runs
from tgcview.sources.files.traces import TraceFeed
from tgcview.sources.files.undated import FoundDump, dumps_in_order

if TYPE_CHECKING:
    from tgcview.sources.files.flight_recordings import FlightRecordings

MAX_OPEN = 256
"""Past this, the oldest log is forgotten. If it then changes, it is read again and only what is new counts."""
_VANISHED = "this file was deleted or overwritten before it could be read"


class OpenLogs:
    def __init__(self, live: bool) -> None:
        """With `live`, files are followed and each pause is read in full."""
        self.replayed = False
        """A pipe has turned out to hold a recording."""
        self.live = live
        self._runs = Runs()
        self._openj9, self._hotspot = OpenJ9Runs(self._runs), HotSpotRuns(self._runs)
        self._feeds: list[LogFeed] = []
        self._traces: list[TraceFeed] = []
        self._logs: dict[Path, FileHead] = {}
        self._known = KnownLogs()
        self._routers: dict[Path, RunRouter] = {}
        self._paired: set[tuple[FileHead, int]] = set()
        self._dumps: set[object] = set()
        self._found: list[FoundDump] = []
        """In logs that have been closed."""
        self._flights: FlightRecordings | None = None
        self._closed_bytes = 0
        self._understood = False
        self._coverage = Coverage()
        self._piped: list[Feed] = []

    def count(self, feed: Feed) -> None:
        """Include a pipe's feed in `problem`."""
        self._piped.append(feed)

    def problem(self, ended: bool) -> str | None:
        """Why the figures of all the logs together would mislead, after the source's name."""
        coverage = Coverage()
        for each in (self._coverage, *(feed.coverage for feed in (*self._feeds, *self._piped))):
            coverage.add(each)
        return coverage.problem(ended)

    @property
    def understood(self) -> bool:
        return self._understood or any(feed.understood for feed in self._open)

    @property
    def bytes_read(self) -> int:
        return self._closed_bytes + sum(feed.input.offset for feed in self._open)

    def followed(self) -> set[tuple[int, int]]:
        """The identities of the files that are followed, whether open or suspended."""
        return {feed.input.identity for feed in self._open if not feed.input.closed}

    def router(self, path: Path, traces: Sequence[TraceFeed] = (), log: FileHead | None = None) -> RunRouter:
        source = SetMember(key_of_set(path, log), log, self._known)
        return RunRouter(self._openj9, self._hotspot, source, list(traces))

    def run_of(self, path: Path) -> Run | None:
        """The last run in a file that has been read."""
        return self._routers[path].to.run if path in self._routers else None

    def read(self, heads: Sequence[FileHead]) -> Iterator[Batch]:
        logs = in_order([found for found in heads if found.kind == "log"])
        for log in logs:
            self._logs.pop(log.path, None)
            self._logs[log.path] = log
            self._known.add(log)
        paired, loose = self._pair([found for found in heads if found.kind == "trace"], logs)
        for found in [
            *logs,
            *loose,
            *(found for found in heads if found.kind in ("messages", "mixed", "text")),
        ]:
            as_log = found if found.kind == "log" else None
            router = self._routers[found.path] = self.router(found.path, paired.get(found.path, ()), as_log)
            try:
                source = found.open_text(self.live)
            except Vanished:
                yield Batch([Skipped(display_name(found.path), 1, 1, _VANISHED)])
            else:
                yield from self._begin(LogFeed(source, router, self.live), found)
                yield from self._close_finished()
        yield from self.release_unfinished()

    def release_unfinished(self) -> Iterator[Batch]:
        return self._openj9.release_unfinished()

    def add_dumps(self, dumps: Iterable[FoundDump] = ()) -> Iterator[Batch]:
        """These, and those that have turned up within the logs."""
        within = [found for feed in (*self._feeds, *self._piped) for found in feed.take_dumps()]
        within, self._found = self._found + within, []
        for found in dumps_in_order([*within, *dumps]):
            yield self.add_dump(found.dump, found.name)

    def add_dump(self, dump: Dump, name: str) -> Batch:
        self._understood = True
        # A javacore that was read while being written comes again, and then counts if its memory tree is new.
        # Two heap dumps may have one time, as when an archive has reset their dates.
        body = next((event for event in dump.events if isinstance(event, MemorySample | HeapContents)), None)
        if (key := (dump.pid, dump.time_s or dump.events, body)) in self._dumps:
            return Batch(())
        self._dumps.add(key)
        problems = [Skipped(name, line, 1, reason) for line, reason in dump.problems]
        return Batch([*dump.events, *problems], self._runs.of_dump(dump).key)

    def read_flight(self, source: Input) -> Iterator[Batch]:
        from tgcview.sources.files.flight_recordings import FlightRecordings  # Slow to load.

        self._flights = self._flights or FlightRecordings(self._runs, self.live)
        before = self._closed_bytes
        for batch in self._flights.read(source):
            self._understood, self._closed_bytes = True, before + source.offset
            yield batch

    def drain(self, stamps: Mapping[Path, Stamp]) -> Generator[Batch, None, set[tuple[int, int]]]:
        """Read what was added, and close the files that will not grow. Returns those that were overwritten."""
        rewritten = [feed for feed in self._open if feed.input.rewritten()]
        places = {stamp.identity: (path, stamp) for path, stamp in stamps.items()}
        for feed in list(self._feeds):
            if not feed.input.is_open:
                place = places.get(feed.input.identity)
                if feed.superseded and not place:
                    feed.input.close()
                elif place and not feed.input.seen_at(*place) and feed.quiet and feed.input.grows:
                    continue
            # No VM appends to a compressed file, so one that has gone quiet is whole, or cut for good.
            if feed in rewritten or (not feed.input.grows and feed.quiet):
                yield from self._finish_feed(feed)
                continue
            last, suspended = abandoned(feed.input, feed.superseded), not feed.input.is_open
            yield from feed.drain()
            if last:
                feed.input.close()
            elif suspended and feed.input.is_open:
                suspend_surplus(each.input for each in self._open)
        for trace in list(self._traces):
            last = trace in rewritten or (
                abandoned(trace.input) if trace.input.resume() else trace.input.closed
            )
            if last or not trace.alignable:
                yield from self._rest_of_trace(trace, last)
            suspend_surplus(each.input for each in self._open)
        yield from self._close_finished()
        yield from self.release_unfinished()
        return {feed.input.identity for feed in rewritten}

    def finish(self) -> Iterator[Batch]:
        for feed in list(self._feeds):
            yield from self._finish_feed(feed)
        yield from self.release_unfinished()
        for trace in list(self._traces):
            yield from self._rest_of_trace(trace, last=True)

    def close(self) -> None:
        for feed in self._open:
            feed.input.close()

    @property
    def _open(self) -> list[Feed]:
        return [*self._feeds, *self._traces]

    def _begin(self, feed: LogFeed, found: FileHead) -> Iterator[Batch]:
        others = list(self._feeds)
        if earlier := self._predecessor(feed, found):
            feed.take_over(earlier)
        self._feeds.append(feed)
        for other in others:
            if (
                not earlier
                and (other.may_continue or (found.section and other.set == feed.set))
                and not other.quiet
            ):
                # To recognise a gap or a copy, all that came before it must have been routed.
                yield from other.flush()
            if found.kind == "log" and not found.compressed and not found.member and other.set == feed.set:
                other.superseded = True
        yield from feed.drain()
        yield from feed.release(growing=self.live)

    def _close_finished(self) -> Iterator[Batch]:
        for feed in list(self._feeds):
            if (feed.input.closed or not self.live) and not feed.may_continue:
                yield from self._finish_feed(feed)
            elif feed.input.is_open and (not self.live or (feed.superseded and not feed.input.deleted())):
                feed.input.suspend()
        while len(self._feeds) > MAX_OPEN:
            yield from self._finish_feed(
                min(self._feeds, key=lambda feed: (feed.input.is_open, not feed.superseded))
            )
        suspend_surplus(feed.input for feed in self._open)

    def _predecessor(self, later: LogFeed, log: FileHead) -> LogFeed | None:
        """The file of the same set whose HotSpot log continues in this one."""
        near = [
            (distance[0], numbering_distance(feed.input, log), distance, number)
            for number, feed in enumerate(self._feeds)
            if log.section
            and feed.set == later.set
            and (distance := feed.distance_to(log.section)) is not None
        ]
        return self._feeds[min(near)[-1]] if near else None

    def _pair(
        self, traces: list[FileHead], unread: list[FileHead]
    ) -> tuple[dict[Path, list[TraceFeed]], list[FileHead]]:
        """The traces for each log that is about to be read, and those that belong to no log."""
        paired: dict[Path, list[TraceFeed]] = {}
        loose = []
        for trace in traces:
            log = log_of(trace, list(self._logs.values()), only_trace=len(traces) == 1)
            if log is None:
                loose.append(trace)
            elif (log, trace.head) not in self._paired:
                try:
                    source = trace.open_text(self.live)
                except Vanished:
                    continue
                source.suspend()
                self._paired.add((log, trace.head))
                self._traces.append(
                    feed := TraceFeed(source, trace.alignable, self.live, mismatch_reason(trace, log))
                )
                if log in unread or not (run := self._routers[log.path].to.run):
                    paired.setdefault(log.path, []).append(feed)
                else:
                    run.traces.append(feed)
        return paired, loose

    def _finish_feed(self, feed: LogFeed) -> Iterator[Batch]:
        yield from feed.finish()
        self._feeds.remove(feed)
        self._found = [*self._found, *feed.take_dumps()][-MAX_DUMPS:]
        self._coverage.add(feed.coverage)
        self._closed_bytes += feed.input.offset
        self._understood = self._understood or feed.understood

    def _rest_of_trace(self, trace: TraceFeed, last: bool) -> Iterator[Batch]:
        run = next((run for run in self._runs.all if trace in run.traces), None)
        for events in trace.rest(last) if run else ():
            yield Batch(events, run.key if run else 0)
        if last:
            trace.input.close()
            self._traces.remove(trace)
            self._closed_bytes += trace.input.offset
            if run:
                run.traces.remove(trace)
