"""The files that are being read, and the runs that they feed."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path

from tgcview.events.vm import MemorySample, Skipped
from tgcview.formats.javacore import Javacore
from tgcview.sources.base import Batch
from tgcview.sources.files.feeds import Feed, LogFeed, TraceFeed
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.holding import abandoned, park_surplus
from tgcview.sources.files.inputs import Input, Stamp, Vanished, display_name
from tgcview.sources.files.ordering import in_order, log_of, mismatch_reason
from tgcview.sources.files.provenance import KnownLogs, Provenance, key_of_set
from tgcview.sources.files.rotation import number_in_set
from tgcview.sources.files.router import RunRouter
from tgcview.sources.files.runs import Lifetime, Lifetimes

MAX_OPEN = 256
"""An older log is forgotten. If it changes after all, it is read again and only what is new counts."""
_VANISHED = "this file was deleted or overwritten before it could be read"


class OpenLogs:
    def __init__(self, live: bool) -> None:
        """A live one follows its files, and reads each pause in full."""
        self.replayed = False
        """A pipe has turned out to hold a recording."""
        self._live = live
        self._lifetimes = Lifetimes()
        self._feeds: list[LogFeed] = []
        self._traces: list[TraceFeed] = []
        self._logs: dict[Path, FileHead] = {}
        self._known = KnownLogs()
        self._routers: dict[Path, RunRouter] = {}
        self._paired: set[tuple[FileHead, int]] = set()
        self._cores: set[object] = set()
        self._closed_bytes = 0
        self._understood = False

    @property
    def understood(self) -> bool:
        return self._understood or any(feed.understood for feed in self._open)

    @property
    def bytes_read(self) -> int:
        return self._closed_bytes + sum(feed.input.offset for feed in self._open)

    def held(self) -> set[tuple[int, int]]:
        """The identities of the files that are followed, whether open or parked."""
        return {feed.input.identity for feed in self._open if not feed.input.closed}

    def router(
        self, path: Path, companions: Sequence[TraceFeed] = (), log: FileHead | None = None
    ) -> RunRouter:
        return RunRouter(
            self._lifetimes, Provenance(key_of_set(path, log), log, self._known), list(companions)
        )

    def run_of(self, path: Path) -> Lifetime | None:
        """The last one in a file that has been read."""
        return self._routers[path].run if path in self._routers else None

    def read(self, heads: Sequence[FileHead]) -> Iterator[Batch]:
        logs = in_order([found for found in heads if found.kind == "log"])
        for log in logs:
            self._logs.pop(log.path, None)
            self._logs[log.path] = log
            self._known.add(log)
        companions, loose = self._pair([found for found in heads if found.kind == "trace"], logs)
        for found in [*logs, *loose, *(found for found in heads if found.kind in ("messages", "text"))]:
            as_log = found if found.kind == "log" else None
            router = self._routers[found.path] = self.router(
                found.path, companions.get(found.path, ()), as_log
            )
            try:
                source = Input(found.path, found.mark)
            except Vanished:
                yield Batch([Skipped(display_name(found.path), 1, 1, _VANISHED)])
            else:
                yield from self._begin(LogFeed(source, router, self._live), found)
                yield from self._let_go()
        yield from self.release_cut()

    def release_cut(self) -> Iterator[Batch]:
        return self._lifetimes.release_cut()

    def place(self, core: Javacore, name: str) -> Batch:
        self._understood = True
        # One that was caught while being written comes again, and counts when its tree is there.
        seen = (core.pid, core.time_s, next((e for e in core.events if isinstance(e, MemorySample)), None))
        if seen in self._cores:
            return Batch(())
        self._cores.add(seen)
        problems = [Skipped(name, line, 1, reason) for line, reason in core.problems]
        return Batch([*core.events, *problems], self._lifetimes.of_javacore(core).key)

    def drain(self, stamps: Mapping[Path, Stamp]) -> Generator[Batch, None, set[tuple[int, int]]]:
        """Read what was added, and let go of the files that will get no more. Returns those that were written anew."""
        rewritten = [feed for feed in self._open if feed.input.rewritten()]
        places = {stamp.identity: (path, stamp) for path, stamp in stamps.items()}
        for feed in list(self._feeds):
            if not feed.input.is_open:
                place = places.get(feed.input.identity)
                if feed.superseded and not place:
                    feed.input.close()
                elif place and not feed.input.seen_at(*place) and feed.quiet and not feed.input.compressed:
                    continue
            # No VM appends to a compressed file, so one that has gone quiet is whole, or cut for good.
            if feed in rewritten or (feed.input.compressed and feed.quiet):
                yield from self._retire(feed)
                continue
            last, parked = abandoned(feed.input, feed.superseded), not feed.input.is_open
            yield from feed.drain()
            if last:
                feed.input.close()
            elif parked and feed.input.is_open:
                park_surplus(each.input for each in self._open)
        for trace in list(self._traces):
            last = trace in rewritten or (
                abandoned(trace.input) if trace.input.resume() else trace.input.closed
            )
            if last or not trace.alignable:
                yield from self._rest(trace, last)
            park_surplus(each.input for each in self._open)
        yield from self._let_go()
        yield from self.release_cut()
        return {feed.input.identity for feed in rewritten}

    def finish(self) -> Iterator[Batch]:
        for feed in list(self._feeds):
            yield from self._retire(feed)
        yield from self.release_cut()
        for trace in list(self._traces):
            yield from self._rest(trace, last=True)

    def close(self) -> None:
        for feed in self._open:
            feed.input.close()

    @property
    def _open(self) -> list[Feed]:
        return [*self._feeds, *self._traces]

    def _begin(self, feed: LogFeed, found: FileHead) -> Iterator[Batch]:
        others = list(self._feeds)
        if earlier := self._leading_to(feed, found):
            feed.take_over(earlier)
        self._feeds.append(feed)
        for other in others:
            if not earlier and other.hotspot and not other.quiet:
                # A hole or a copy is told from all that came before it.
                yield from other.settle()
            if found.kind == "log" and not found.compressed and other.set == feed.set:
                other.superseded = True
        yield from feed.drain()
        yield from feed.release()

    def _let_go(self) -> Iterator[Batch]:
        for feed in list(self._feeds):
            # The next file of a HotSpot log may hold the end of this one's last pause.
            if (feed.input.closed or not self._live) and not feed.hotspot:
                yield from self._retire(feed)
            elif feed.input.is_open and (not self._live or (feed.superseded and not feed.input.deleted())):
                feed.input.park()
        while len(self._feeds) > MAX_OPEN:
            yield from self._retire(
                min(self._feeds, key=lambda feed: (feed.input.is_open, not feed.superseded))
            )
        park_surplus(feed.input for feed in self._open)

    def _leading_to(self, later: LogFeed, log: FileHead) -> LogFeed | None:
        """The file of the same set whose HotSpot log goes on in this one."""
        near = [
            (distance[0], _seam(feed.input, log), distance, number)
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
        companions: dict[Path, list[TraceFeed]] = {}
        loose = []
        for trace in traces:
            log = log_of(trace, list(self._logs.values()), only_trace=len(traces) == 1)
            if log is None:
                loose.append(trace)
            elif (log, trace.head) not in self._paired:
                try:
                    source = Input(trace.path, trace.mark)
                except Vanished:
                    continue
                source.park()
                self._paired.add((log, trace.head))
                self._traces.append(
                    feed := TraceFeed(source, trace.alignable, self._live, mismatch_reason(trace, log))
                )
                if log in unread or not (run := self._routers[log.path].run):
                    companions.setdefault(log.path, []).append(feed)
                else:
                    run.companions.append(feed)
        return companions, loose

    def _retire(self, feed: LogFeed) -> Iterator[Batch]:
        yield from feed.finish()
        self._feeds.remove(feed)
        self._closed_bytes += feed.input.offset
        self._understood = self._understood or feed.understood

    def _rest(self, trace: TraceFeed, last: bool) -> Iterator[Batch]:
        run = next((run for run in self._lifetimes.all if trace in run.companions), None)
        for events in trace.rest(last) if run else ():
            yield Batch(events, run.key if run else 0)
        if last:
            trace.input.close()
            self._traces.remove(trace)
            self._closed_bytes += trace.input.offset
            if run:
                run.companions.remove(trace)


def _seam(earlier: Input, log: FileHead) -> tuple[float, ...]:
    """With no wall clock, two JVMs' files can fit alike. HotSpot numbers them in turn, and the newest has none."""
    if not (log.vm and log.vm.clock):
        return ()
    before, number = number_in_set(earlier.path), number_in_set(log.path)
    if number is None:
        return -earlier.modified_ns, -(before or 0)
    return (before != number - 1, -(before or 0) if number == 0 else 0)
