"""Follows a live JVM's own log files, for a Watcher."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

import msgspec

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Notice, Skipped, VmInfo
from tgcview.sources.base import Batch
from tgcview.sources.files.head import FileHead, read_head
from tgcview.sources.files.marks import Stamp
from tgcview.sources.files.names import Vanished, display_name
from tgcview.sources.files.open_logs import OpenLogs
from tgcview.sources.files.paths import stamp_listing
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.log_files import FileSet, LogFinder
from tgcview.sources.jvm.zones import utc_offset_s

_POLL_BUDGET_S = 0.1
_LOOK_AGAIN_S = 2.0
_SLACK_S = 2.0
_UPTIME_BELOW_S = 1e9
"""A log that gives only uptimes counts from 1970."""
_TIMELESS = (
    "One of the JVM's logs gives no times, so it is not followed."
    " Add the time or uptime decorator, or on Java 8 -XX:+PrintGCTimeStamps."
)


class Logs:
    """All that this JVM has logged since it started, and then what it adds, on its wall clock."""

    def __init__(self, jvm: Jvm, only: Sequence[Path] | None = None) -> None:
        """`only` limits it to these files and their rotations, by tgcview's paths. They may not exist yet."""
        self.behind = False
        self.found = False
        """A GC log of this JVM has been read, if only its header. One whose tags leave out the pauses is none."""
        self._jvm = jvm
        # If summer time has begun since, the start of its log is an hour earlier on the clock.
        now_s, then_s = (
            utc_offset_s(jvm.environment.get("TZ"), jvm.root, ago_s)
            for ago_s in (0, jvm.now_s() - jvm.started_s)
        )
        self._earliest_s = jvm.started_s - _SLACK_S - max(0, now_s - then_s)
        self._finder = LogFinder(jvm) if only is None else None
        monotonic = self._finder and self._finder.monotonic
        self._origin_s = jvm.now_s() - time.monotonic() if monotonic else jvm.started_s
        """The time zero of a log with no wall clock."""
        self._sets = [FileSet.of(path) for path in only or ()]
        self._looked_at = -_LOOK_AGAIN_S
        self._open_logs = OpenLogs(live=True)
        self._reading: Iterator[Batch] = iter(())
        self._examined: dict[Path, Stamp] = {}
        self._own: dict[int, bool] = {}
        self._timeless: set[int] = set()
        self._offsets: dict[int, int] = {}
        self._first_own: int | None = None
        self._problems: set[str] = set()

    def paths(self) -> list[Path]:
        """The files that this JVM has written to, so far as is known."""
        return list(self._stamps())

    def poll(self) -> list[Event]:
        """Returns within about a tenth of a second. If `behind` is then set, there is more to read."""
        if not self.behind:
            self._reading = self._read()
        events: list[Event] = []
        deadline = time.monotonic() + _POLL_BUDGET_S
        self.behind = False
        try:
            for batch in self._reading:
                events += self._of_this_jvm(batch)
                if time.monotonic() > deadline:
                    self.behind = True
                    break
        except TgcviewError as error:
            events += self._notice_once(str(error))
        return events

    def close(self) -> None:
        self._open_logs.close()

    def _stamps(self) -> dict[Path, Stamp]:
        if self._finder and time.monotonic() - self._looked_at >= _LOOK_AGAIN_S:
            self._sets, self._looked_at = self._finder.sets(), time.monotonic()
        stamps = stamp_listing(
            lambda: [path for files in self._sets for path in sorted(files.paths(), key=str)]
        )
        since_s = self._jvm.started_s - self._jvm.utc_offset_s - 0.05
        return {path: stamp for path, stamp in stamps.items() if stamp.modified_ns / 1e9 > since_s}

    def _read(self) -> Iterator[Batch]:
        # List before reading: a new file then proves that the one before it is complete.
        stamps = self._stamps()
        reopened = yield from self._open_logs.drain(stamps)
        before, self._examined, followed = set(self._examined.values()), stamps, self._open_logs.followed()
        fresh: list[FileHead] = []
        for path, stamp in stamps.items():
            if stamp.identity not in followed and (stamp not in before or stamp.identity in reopened):
                try:
                    found = read_head(path, stamp.identity)
                except Vanished:
                    continue
                except TgcviewError as error:
                    yield Batch(self._notice_once(f"{error} Run tgcview as the JVM's user."), -1)
                    continue
                if found.kind in ("log", "trace", "messages") or (found.kind == "text" and not found.whole):
                    fresh.append(found)
                    # Such a header has no time, so it gives no event until the first pause.
                    self.found |= bool(found.vm and found.vm.before_java_9 and found.vm.arguments)
                elif found.kind == "unusable":
                    yield Batch(self._notice_once(f"The JVM's log {display_name(path)} {found.problem}"), -1)
        if fresh and self._first_own is None:
            yield from self._find_own_run(fresh)
        yield from self._open_logs.read(fresh)

    def _find_own_run(self, heads: list[FileHead]) -> Iterator[Batch]:
        """In a file that several JVMs appended to, this JVM's run is the last. Uptimes cannot show that."""
        self._first_own = 0
        if self._finder and self._finder.appended and self._jvm.family == "hotspot":
            with closing(OpenLogs(live=False)) as open_logs:
                for batch in chain(open_logs.read(heads), open_logs.finish()):
                    self._first_own = max(self._first_own, batch.run)
                    yield Batch(())

    def _of_this_jvm(self, batch: Batch) -> Iterator[Event]:
        """A file that is appended to, such as nohup.out, also holds the runs before this one."""
        if 0 <= batch.run < (self._first_own or 0):
            return
        events = [self._on_the_wall_clock(event, batch.run) for event in batch.events]
        times = [time_s for event in events if (time_s := getattr(event, "time_s", None)) is not None]
        if batch.run in self._timeless:
            yield from self._notice_once(_TIMELESS)
            return
        if times:
            self._own[batch.run] = max(times) > self._earliest_s
        for event in events:
            if isinstance(event, Work):
                if event.time_s < self._earliest_s:
                    continue
                self.found |= not event.other_safepoints
            elif not self._own.get(batch.run, True) and not isinstance(event, Skipped | Notice):
                continue
            self.found = self.found or (
                isinstance(event, VmInfo) and bool(event.policy) and not event.may_lack_pauses
            )
            yield event

    def _on_the_wall_clock(self, event: Event, run: int) -> Event:
        own_s = self._jvm.utc_offset_s
        if isinstance(event, VmInfo):
            if event.clock == "none":
                self._timeless.add(run)
            if event.utc_offset_s is not None:
                self._offsets[run] = event.utc_offset_s
            if event.before_java_9:
                # The process shows its real options, where the log has the flags that they led to.
                event = msgspec.structs.replace(event, version=None, arguments=())
            event = msgspec.structs.replace(event, utc_offset_s=own_s, clock=None)
        if (time_s := getattr(event, "time_s", None)) is None:
            return event
        shift_s = self._origin_s if time_s < _UPTIME_BELOW_S else own_s - self._offsets.get(run, own_s)
        if not shift_s:
            return event
        times = {name: getattr(event, name, None) for name in ("time_s", "end_s")}
        return msgspec.structs.replace(
            event, **{name: at + shift_s for name, at in times.items() if at is not None}
        )

    def _notice_once(self, problem: str) -> list[Event]:
        known = problem in self._problems
        self._problems.add(problem)
        return [] if known else [Notice(self._jvm.now_s(), problem)]
