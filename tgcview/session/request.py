"""From what the user asked for to a session."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from tgcview.analysis.clock import Bound, Clock, Span, parse_duration, parse_zone
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.spool import EntryStore
from tgcview.errors import TgcviewError
from tgcview.session.session import Session
from tgcview.sources.base import Source
from tgcview.sources.jvm import require_linux

DEFAULT_DURATION = "30s"
WATCH_DURATION = "5s"
MAX_DURATION_S = 30 * 86_400
_LONGEST_UPTIME_S = 10 * 365 * 86_400


@dataclass(frozen=True)
class Request:
    sources: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    tz: str | None = None
    encoding: str | None = None
    run: int | None = None
    duration: str | None = None
    seed: int | None = None
    speed: float | None = None
    vm_options: Sequence[str] = ()
    record: Path | None = None
    agent: bool = False
    agent_for_dumps: bool = False
    """The agent may be loaded when a heap dump needs it, where `agent` loads it at once."""
    keep_dumps: Path | None = None

    @property
    def is_running_vm(self) -> bool:
        """It names one JVM or the simulated VM, and no file."""
        return self._is_pid or (len(self.sources) == 1 and _is_simulated(self.sources[0]))

    @property
    def _is_pid(self) -> bool:
        name = self.sources[0] if len(self.sources) == 1 else ""
        return name.isascii() and name.isdecimal() and not os.path.lexists(name)

    def session(self, *, live: bool, detail: bool | None = None, store: EntryStore | None = None) -> Session:
        """A live session follows its files, or runs the VM in real time."""
        span = Span(
            None if self.since is None else Bound.parse(self.since),
            None if self.until is None else Bound.parse(self.until),
            None if self.tz is None else parse_zone(self.tz),
        )
        detail = live if detail is None else detail
        return Session(self._source(live), span, detail=detail, record=self.record, store=store)

    def read_all(self) -> Snapshot:
        return self.read()[0]

    def read(
        self,
        store: EntryStore | None = None,
        around: Callable[[Source], AbstractContextManager[object]] = nullcontext,
    ) -> tuple[Snapshot, Session]:
        session = self.session(live=False, store=store)
        try:
            with around(session.source):
                session.run()
        except KeyboardInterrupt:
            # Ctrl-C ends the watching of a JVM early, and what was seen cannot be read again.
            if not session.status.traits.attached:
                raise
        return self.result(session), session

    def result(self, session: Session) -> Snapshot:
        """What a session has read, narrowed to the run that was asked for."""
        snapshot = session.snapshot()
        if not snapshot.runs:
            if snapshot.status.error:
                raise TgcviewError(snapshot.status.error)
            within = " between --since and --until" if self.since or self.until else ""
            raise TgcviewError(
                f"{snapshot.status.name} has no GC data{within}.{_extent_text(session) if within else ''}"
            )
        if self.run is None:
            return snapshot
        if not 1 <= self.run <= len(snapshot.runs):
            raise TgcviewError(
                f"There is no run {self.run}: the input has {len(snapshot.runs)}, counted from 1."
            )
        chosen = snapshot.runs[self.run - 1]
        snapshot = session.snapshot(chosen.key)
        own = tuple(structs.replace(each, run=0) for each in snapshot.findings if each.run == self.run - 1)
        counts = snapshot.totals.traces.counts
        return replace(snapshot, runs=(chosen,), overall=chosen.summary, findings=own, trace_counts=counts)

    def _source(self, live: bool) -> Source:
        if self.agent and not any(name.isdecimal() for name in self.sources):
            raise TgcviewError("--agent is for a live OpenJ9. Give its pid, which tgcview ps shows.")
        if self.keep_dumps and not self._is_pid:
            raise TgcviewError("--keep-dumps is for a live JVM. Give its pid, which tgcview ps shows.")
        simulated = list(filter(_is_simulated, self.sources))
        if not self.sources or simulated:
            if len(self.sources) > 1:
                raise TgcviewError(
                    f"{simulated[0]} cannot be combined with other sources. For a file, write ./{simulated[0]}."
                )
            return self._simulated(
                simulated[0][4:] if simulated and simulated[0] != "sim" else "service", live
            )
        first, is_pid = self.sources[0], self._is_pid
        given = {
            "VM options after --": self.vm_options or None,
            "--duration": None if is_pid else self.duration,
            "--seed": self.seed,
            "--speed": self.speed,
        }
        if misplaced := [name for name, value in given.items() if value is not None]:
            raise TgcviewError(
                f"Only the simulated VM takes {misplaced[0]}, and {self.sources[0]} is not it."
            )
        if is_pid:
            require_linux()
            from tgcview.sources.jvm.dumping.state import DumpOptions, usable_folder
            from tgcview.sources.jvm.source import JvmSource

            duration_s = None if live else self._duration_s(WATCH_DURATION)
            keep = self.keep_dumps and usable_folder(self.keep_dumps)
            dumps = DumpOptions(keep, self.agent or self.agent_for_dumps)
            return JvmSource(int(first[:20]), agent=self.agent, live=live, duration_s=duration_s, dumps=dumps)
        for name in self.sources:
            if not name or "\0" in name:
                raise TgcviewError("A source's name is empty or invalid. Give a file, a folder, - or sim.")
            if name.isdecimal() and not os.path.lexists(name):
                raise TgcviewError(f"A pid ({name}) cannot be combined with other sources.")
        from tgcview.formats.decoding import encoding_named
        from tgcview.sources.files.source import FileSource
        from tgcview.sources.replay import RecordingSource, recordings_in

        encoding_named(self.encoding)
        found = {path: recordings_in(path) for path in map(Path, self.sources)}
        logs = [Path(name) for name in self.sources if not found[Path(name)]]
        files = FileSource(logs, follow=live, encoding=self.encoding) if logs else None
        recordings = [path for paths in found.values() for path in paths]
        return files if files and not recordings else RecordingSource(recordings, follow=live, beside=files)

    def _simulated(self, workload: str, live: bool) -> Source:
        from tgcview.sources.simulated import SimulatedSource

        duration_s = None if live else self._duration_s(DEFAULT_DURATION)
        speed = 1.0 if live and self.speed is None else self.speed
        seed = 1 if self.seed is None else self.seed
        return SimulatedSource(workload, self.vm_options, seed=seed, speed=speed, duration_s=duration_s)

    def _duration_s(self, default: str) -> float:
        return seconds_of(default if self.duration is None else self.duration)


def seconds_of(text: str) -> float:
    duration_s = parse_duration(text) or parse_duration(f"{text}s")
    if not duration_s or duration_s > MAX_DURATION_S:
        raise TgcviewError(f"'{text}' is not a duration from 1ms to 30d. Try 20s, 5m or 1h30m.")
    return duration_s


def _is_simulated(name: str) -> bool:
    return name == "sim" or name.startswith("sim:")


def _extent_text(session: Session) -> str:
    extent = session.source.extent()
    if not extent:
        return ""
    clock = Clock(kind="uptime" if extent[0] < _LONGEST_UPTIME_S else None)
    return f" It runs from {clock.stamp(extent[0])} to {clock.stamp(extent[1])}."
