"""Decides which VM's lifetime each piece of input belongs to, and drops what was read before."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Gap, Incident, Skipped, VmInfo
from tgcview.formats.javacore import Javacore
from tgcview.formats.verbosegc.header import Opening
from tgcview.sources.base import Batch
from tgcview.sources.ordering import identity

_NEXT_STANZAS = 100
"""Ids this close belong to the next pause."""
_MAX_HELD = 1000


class Companion(Protocol):
    """A trace file that is read in step with the run's log."""

    def for_pause(self, pause: Pause) -> list[Event]: ...


@dataclass
class Lifetime:
    key: int
    identity: object = None
    set_name: str = ""
    from_birth: bool = False
    first_s: float | None = None
    last_s: float = 0
    last_serial: int = 0
    writer: object = None
    companions: list[Companion] = field(default_factory=list)


class Lifetimes:
    def __init__(self) -> None:
        self.all: list[Lifetime] = []
        self._openings: dict[object, Lifetime] = {}
        self._processes: dict[object, Lifetime] = {}

    def new(self) -> Lifetime:
        self.all.append(Lifetime(len(self.all)))
        return self.all[-1]

    def enter(self, opening: Opening, set_name: str, unused: Lifetime | None) -> tuple[Lifetime, list[Event]]:
        """The run that a log opens or resumes, and the events that say so."""
        who, serial, time_s = identity(opening.vm), opening.serial or 1, opening.time_s
        vm = opening.vm or VmInfo("openj9")
        if (who, serial, time_s) in self._openings:
            return self._openings[who, serial, time_s], []
        candidates = (
            [run for run in self.all if self._resumes(run, who, serial, time_s, set_name)]
            if serial > 1
            else []
        )
        if candidates:
            run = min(candidates, key=lambda run: (serial - run.last_serial, run.set_name != set_name))
            adjoins = serial - run.last_serial <= (3 if vm.time_s else _NEXT_STANZAS)
            events: list[Event] = (
                [vm] if adjoins and abs((vm.time_s or run.last_s) - run.last_s) < 2 else [Gap(), vm]
            )
        else:
            run, events = unused or self.new(), [vm]
            run.from_birth, run.first_s = serial == 1, time_s
        run.identity, run.set_name = who or run.identity, set_name
        if vm.time_s:
            run.last_s, run.last_serial = vm.time_s, serial
        self._openings[who, serial, time_s] = run
        return run, events

    def at(self, time_s: float | None) -> Lifetime | None:
        """The run that was alive then. Dump messages give only whole seconds."""
        begun = [run for run in self.all if run.first_s and (time_s is None or run.first_s <= time_s + 1)]
        alive = [run for run in begun if time_s is None or time_s <= run.last_s + 3600]
        return max(alive, key=lambda run: run.first_s or 0, default=None)

    def of_javacore(self, core: Javacore) -> Lifetime:
        if (process := (core.pid, core.started_s)) not in self._processes:
            run = self.at(core.time_s)
            if core.started_s is not None:
                born = [
                    r for r in self.all if r.from_birth and r.first_s and abs(r.first_s - core.started_s) < 5
                ]
                older = run and not run.from_birth and core.started_s <= (run.first_s or 0)
                run = born[-1] if born else run if older else None
            self._processes[process] = run if run and run not in self._processes.values() else self.new()
        return self._processes[process]

    @staticmethod
    def _resumes(run: Lifetime, who: object, serial: int, time_s: float | None, set_name: str) -> bool:
        if run.first_s is None or serial <= run.last_serial or (who and run.identity and who != run.identity):
            return False
        later_s = (time_s or run.last_s) - run.last_s
        if serial - run.last_serial <= (1 if who else _NEXT_STANZAS) and abs(later_s) < 7300:
            return True
        return later_s > -2 and (set_name == run.set_name or bool(who and run.identity))


class Cursor:
    """Routes the events of one file."""

    def __init__(self, lifetimes: Lifetimes, set_name: str, companions: Sequence[Companion] = ()) -> None:
        self.run: Lifetime | None = None
        self._lifetimes, self._set_name = lifetimes, set_name
        self._companions = list(companions)
        self._held: list[Event] = []
        """What cannot be placed until the next pause shows whose it is, and whether it is new."""

    def route(self, events: Sequence[Event]) -> Iterator[Batch]:
        out: list[Event] = []
        run = self.run
        for event in events:
            if isinstance(event, Work) and run:
                if run.writer is not self:
                    held, self._held = self._held, []
                    if event.serial <= run.last_serial if event.serial else event.time_s <= run.last_s:
                        out += [kept for kept in held if not isinstance(kept, TraceRecord)]
                        continue
                    out += held
                    run.writer = self
                run.last_s, run.last_serial = event.end_s or event.time_s, event.serial or run.last_serial
                for companion in run.companions:
                    out += companion.for_pause(event) if isinstance(event, Pause) else ()
                out.append(event)
            elif isinstance(event, Opening):
                if out:
                    yield Batch(out, run.key if run else 0)
                unused = run if run and run.first_s is None else None
                run, out = self._lifetimes.enter(event, self._set_name, unused)
                if out or run is self.run:
                    run.writer = self if out else run.writer
                    out += self._held
                    self._held = []
                run.companions += self._companions
                self.run, self._companions = run, []
            elif isinstance(event, Skipped) or (run and (run.writer is self or isinstance(event, Incident))):
                out.append(event)
            else:
                self._held.append(event)
        if out:
            yield Batch(out, run.key if run else 0)
        if len(self._held) > _MAX_HELD:
            yield from self.release()

    def release(self) -> Iterator[Batch]:
        """Place what is held although no pause has come."""
        held, self._held = self._held, []
        if self.run:
            return
        own = []
        traced = any(isinstance(event, TraceRecord) for event in held)
        for event in held:
            run = self._lifetimes.at(event.time_s) if isinstance(event, Incident) and not traced else None
            if run:
                yield Batch([event], run.key)
            else:
                own.append(event)
        if own:
            self.run = self._lifetimes.new()
            self.run.writer = self
            yield Batch([VmInfo("openj9"), *own], self.run.key)
