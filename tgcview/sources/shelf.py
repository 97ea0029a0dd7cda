"""The files that are open, and the runs that they feed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tgcview.events.vm import MemorySample, Skipped
from tgcview.formats.javacore import Javacore
from tgcview.sources.base import Batch
from tgcview.sources.cursor import Cursor
from tgcview.sources.feeds import Feed, LogFeed, TraceFeed
from tgcview.sources.inputs import Input, display_name
from tgcview.sources.ordering import doubt, in_order, log_of, number_in_set, set_name
from tgcview.sources.probe import Probe
from tgcview.sources.runs import Lifetimes

MAX_OPEN = 64
"""An older log is closed. If it changes after all, it is read again and only what is new counts."""


class Shelf:
    def __init__(self, live: bool) -> None:
        """A live one keeps its files open, and reads each pause in full."""
        self.replayed = False
        """A pipe has turned out to hold a recording."""
        self._live = live
        self._lifetimes = Lifetimes()
        self._feeds: list[LogFeed] = []
        self._traces: list[TraceFeed] = []
        self._logs: dict[Path, Probe] = {}
        self._cursors: dict[Path, Cursor] = {}
        self._paired: set[tuple[Probe, int]] = set()
        self._cores: set[object] = set()
        self._closed_bytes = 0
        self._understood = False

    @property
    def understood(self) -> bool:
        return self._understood or any(feed.understood for feed in self._open)

    @property
    def bytes_read(self) -> int:
        return self._closed_bytes + sum(feed.input.offset for feed in self._open)

    def holds(self, identity: tuple[int, int]) -> bool:
        return any(feed.input.identity == identity for feed in self._open)

    def cursor(self, path: Path, companions: Sequence[TraceFeed] = ()) -> Cursor:
        return Cursor(self._lifetimes, display_name(path), set_name(path), list(companions))

    def read(self, probes: Sequence[Probe]) -> Iterator[Batch]:
        logs = in_order([found for found in probes if found.kind == "log"])
        for log in logs:
            self._logs.pop(log.path, None)
            self._logs[log.path] = log
        companions, loose = self._pair([found for found in probes if found.kind == "trace"], logs)
        for found in [*logs, *loose, *(found for found in probes if found.kind in ("messages", "text"))]:
            cursor = self._cursors[found.path] = self.cursor(found.path, companions.get(found.path, ()))
            feed = LogFeed(Input(found.path), cursor, self._live)
            if earlier := self._leading_to(found):
                feed.take_over(earlier)
            else:
                # A hole or a copy is told from all that came before it.
                for other in self._feeds:
                    yield from other.settle() if other.hotspot else ()
            self._feeds.append(feed)
            yield from feed.drain()
            yield from feed.release()
            # The next file of a HotSpot log may hold the end of this one's last pause.
            for done in [] if self._live else [other for other in self._feeds if not other.hotspot]:
                yield from self._retire(done)
            while len(self._feeds) > MAX_OPEN:
                yield from self._retire(self._feeds[0])

    def place(self, core: Javacore, name: str) -> Batch:
        self._understood = True
        # One that was caught while being written comes again, and counts when its tree is there.
        seen = (core.pid, core.time_s, next((e for e in core.events if isinstance(e, MemorySample)), None))
        if seen in self._cores:
            return Batch(())
        self._cores.add(seen)
        problems = [Skipped(name, line, 1, reason) for line, reason in core.problems]
        return Batch([*core.events, *problems], self._lifetimes.of_javacore(core).key)

    def rewritten(self) -> list[Feed]:
        return [feed for feed in self._open if feed.input.rewritten()]

    def drain(self, rewritten: Sequence[Feed]) -> Iterator[Batch]:
        """Read what was added to the open files, and let go of those that were written anew."""
        for feed in list(self._feeds):
            # No VM appends to a compressed file, so one that has gone quiet is whole, or cut for good.
            done = feed in rewritten or (feed.input.compressed and feed.quiet)
            yield from self._retire(feed) if done else feed.drain()
        for trace in list(self._traces):
            if trace in rewritten or not trace.alignable:
                yield from self._rest(trace, last=trace in rewritten)

    def finish(self) -> Iterator[Batch]:
        for feed in list(self._feeds):
            yield from self._retire(feed)
        for trace in list(self._traces):
            yield from self._rest(trace, last=True)

    def close(self) -> None:
        for feed in self._open:
            feed.input.close()

    @property
    def _open(self) -> list[Feed]:
        return [*self._feeds, *self._traces]

    def _leading_to(self, log: Probe) -> LogFeed | None:
        """The file of the same set whose HotSpot log goes on in this one."""
        near = [
            (distance[0], _seam(feed.input, log), distance, number)
            for number, feed in enumerate(self._feeds)
            if log.section
            and (feed.input.path.parent, set_name(feed.input.path)) == (log.path.parent, set_name(log.path))
            and (distance := feed.distance_to(log.section)) is not None
        ]
        return self._feeds[min(near)[-1]] if near else None

    def _pair(
        self, traces: list[Probe], unread: list[Probe]
    ) -> tuple[dict[Path, list[TraceFeed]], list[Probe]]:
        """The traces for each log that is about to be read, and those that belong to no log."""
        companions: dict[Path, list[TraceFeed]] = {}
        loose = []
        for trace in traces:
            log = log_of(trace, list(self._logs.values()), only_trace=len(traces) == 1)
            if log is None:
                loose.append(trace)
            elif (log, trace.head) not in self._paired:
                self._paired.add((log, trace.head))
                self._traces.append(
                    feed := TraceFeed(Input(trace.path), trace.alignable, self._live, doubt(trace, log))
                )
                if log in unread or not (run := self._cursors[log.path].run):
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


def _seam(earlier: Input, log: Probe) -> tuple[float, ...]:
    """With no wall clock, two JVMs' files can fit alike. HotSpot numbers them in turn, and the newest has none."""
    if not (log.vm and log.vm.clock):
        return ()
    before, number = number_in_set(earlier.path), number_in_set(log.path)
    if number is None:
        return -earlier.modified_ns, -(before or 0)
    return (before != number - 1, -(before or 0) if number == 0 else 0)
