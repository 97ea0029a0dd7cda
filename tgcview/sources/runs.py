"""Decides which VM's lifetime each piece of input belongs to."""

from dataclasses import dataclass, field
from typing import Protocol

from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Gap, VmInfo
from tgcview.formats.hotspot.header import Section
from tgcview.formats.javacore import Javacore
from tgcview.formats.verbosegc.header import Opening
from tgcview.sources.ordering import identity
from tgcview.sources.sections import Track
from tgcview.sources.seen import Seen

_NEXT_STANZAS = 100
"""Ids this close belong to the next pause."""
_RESUMABLE = 1000


class Companion(Protocol):
    """A trace file that is read in step with the run's log."""

    def for_work(self, work: Work) -> list[Event]: ...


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
    """The cursor that last added to it."""
    seen: Seen = field(default_factory=Seen)
    companions: list[Companion] = field(default_factory=list)
    track: Track | None = None
    """Under HotSpot, this stands in for the serials and `seen`."""


class Lifetimes:
    def __init__(self) -> None:
        self.all: list[Lifetime] = []
        self._openings: dict[object, Lifetime] = {}
        self._processes: dict[object, Lifetime] = {}

    def new(self) -> Lifetime:
        self.all.append(Lifetime(len(self.all)))
        return self.all[-1]

    def enter(
        self, opening: Opening, key: int | None, set_name: str, previous: Lifetime | None
    ) -> tuple[Lifetime, list[Event]]:
        """The run that a log opens or resumes, and the events that say so: none if it only repeats one.

        `key` is that of the first pause, where there is no header. `previous` came before it in its file.
        """
        who, serial, time_s = identity(opening.vm), opening.serial or 1, opening.time_s
        vm = opening.vm or VmInfo("openj9")
        twin = self._openings.get((who, serial, time_s))
        if twin or (key and (twin := next((run for run in reversed(self.all) if key in run.seen), None))):
            return twin, []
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
        elif previous and self._comes_before(previous, who, serial, time_s):
            run, events = previous, [Gap(), vm]
            run.from_birth, run.first_s = serial == 1, min(run.first_s or 0, time_s or 0)
        else:
            run, events = previous if previous and previous.first_s is None else self.new(), [vm]
            run.from_birth, run.first_s = serial == 1, time_s
        run.identity, run.set_name = who or run.identity, set_name
        if vm.time_s:
            run.last_s, run.last_serial = vm.time_s, serial
        self._openings[who, serial, time_s] = run
        return run, events

    def twin_of(self, section: Section, work: Work | None) -> Lifetime | None:
        """The run that already has the start of this section of a HotSpot log."""
        return next(
            (run for run in reversed(self.all) if run.track and run.track.repeats(section, work)), None
        )

    def enter_section(self, section: Section, set_name: str, fresh: bool) -> tuple[Lifetime, list[Event]]:
        """As `enter`, for a section with no twin. A `fresh` one is taken for a new JVM whatever it resembles."""
        vm, time_s = section.vm, section.time_s or 0
        assert vm
        near = [
            (distance, run.key)
            for run in self.all[-_RESUMABLE:]
            if not fresh and run.track and (distance := run.track.distance_to(section, set_name))
        ]
        if not near:
            run = self.new()
            run.track = Track(section, vm, set_name, section.serial or 0, time_s)
            run.first_s = run.last_s = time_s
            return run, [vm]
        run = self.all[min(near)[1]]
        assert run.track
        joint = run.track.joint(section)
        run.track.holed = run.track.holed or bool(joint)
        if (section.serial or 0) < (run.track.first.serial or 0):
            run.track.first = section
        return run, [*joint, run.track.on_its_clock(vm, vm.utc_offset_s)]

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
        if run.track:
            return False
        later_s = (time_s or run.last_s) - run.last_s
        if serial - run.last_serial <= (1 if who else _NEXT_STANZAS) and abs(later_s) < 7300:
            return True
        return later_s > -2 and (set_name == run.set_name or bool(who and run.identity))

    @staticmethod
    def _comes_before(run: Lifetime, who: object, serial: int, time_s: float | None) -> bool:
        """Rotated files that were joined in the order of their names go back in both ids and time."""
        if not who or who != run.identity or (serial == 1 and run.from_birth):
            return False
        return serial < run.last_serial and time_s is not None and time_s < run.last_s
