"""From what the user asked for to a session."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tgcview.analysis.clock import Bound, Span, parse_duration, parse_zone
from tgcview.analysis.snapshot import Snapshot
from tgcview.errors import TgcviewError
from tgcview.session import Session
from tgcview.sources.base import Source

DEFAULT_DURATION = "30s"
MAX_DURATION_S = 30 * 86_400


@dataclass(frozen=True)
class Request:
    sources: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    tz: str | None = None
    run: int | None = None
    duration: str | None = None
    seed: int | None = None
    speed: float | None = None
    vm_options: Sequence[str] = ()
    record: Path | None = None
    agent: bool = False

    def session(self, *, live: bool) -> Session:
        """A live one follows its files, or runs the VM in real time."""
        span = Span(
            None if self.since is None else Bound.parse(self.since),
            None if self.until is None else Bound.parse(self.until),
            None if self.tz is None else parse_zone(self.tz),
        )
        return Session(self._source(live), span, detail=live)

    def read_all(self) -> Snapshot:
        session = self.session(live=False)
        session.run()
        snapshot = session.snapshot()
        if not snapshot.runs:
            within = " between --since and --until" if self.since or self.until else ""
            raise TgcviewError(
                f"{snapshot.status.name} has no GC data{within}.{_covers(session) if within else ''}"
            )
        if self.run is None:
            return snapshot
        if not 1 <= self.run <= len(snapshot.runs):
            raise TgcviewError(
                f"There is no run {self.run}: the input has {len(snapshot.runs)}, counted from 1."
            )
        chosen = snapshot.runs[self.run - 1]
        snapshot = session.snapshot(chosen.key)
        return replace(
            snapshot, runs=(chosen,), overall=chosen.summary, trace_counts=snapshot.tally.trace_counts
        )

    def _source(self, live: bool) -> Source:
        simulated = [name for name in self.sources if name == "sim" or name.startswith("sim:")]
        if not self.sources or simulated:
            if len(self.sources) > 1:
                raise TgcviewError(
                    f"{simulated[0]} cannot be combined with other sources. For a file, write ./{simulated[0]}."
                )
            return self._simulated(
                simulated[0][4:] if simulated and simulated[0] != "sim" else "service", live
            )
        given = {
            "VM options after --": self.vm_options or None,
            "--duration": self.duration,
            "--seed": self.seed,
            "--speed": self.speed,
        }
        if misplaced := [name for name, value in given.items() if value is not None]:
            raise TgcviewError(
                f"Only the simulated VM takes {misplaced[0]}, and {self.sources[0]} is not it."
            )
        for name in self.sources:
            if not name or "\0" in name:
                raise TgcviewError("A source's name is empty or invalid. Give a file, a folder, - or sim.")
            if name.isdecimal() and not os.path.lexists(name):
                raise TgcviewError(
                    f"This version cannot attach to a process ({name}). Give the file of its -Xverbosegclog."
                )
        from tgcview.sources.files import FileSource

        return FileSource([Path(name) for name in self.sources], follow=live)

    def _simulated(self, workload: str, live: bool) -> Source:
        from tgcview.sources.simulated import SimulatedSource

        duration_s = None
        if not live:
            text = DEFAULT_DURATION if self.duration is None else self.duration
            duration_s = parse_duration(text) or parse_duration(f"{text}s")
            if not duration_s or duration_s > MAX_DURATION_S:
                raise TgcviewError(f"'{text}' is not a duration from 1ms to 30d. Try 20s, 5m or 1h30m.")
        speed = 1.0 if live and self.speed is None else self.speed
        seed = 1 if self.seed is None else self.seed
        return SimulatedSource(workload, self.vm_options, seed=seed, speed=speed, duration_s=duration_s)


def _covers(session: Session) -> str:
    from tgcview.analysis.clock import Clock

    extent = session.source.extent()
    return f" It runs from {Clock().stamp(extent[0])} to {Clock().stamp(extent[1])}." if extent else ""
