"""Decides which VM's lifetime each piece of input belongs to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Gap, VmInfo
from tgcview.formats.hotspot.header import Section
from tgcview.formats.javacore import Javacore
from tgcview.formats.verbosegc.header import Opening
from tgcview.sources.base import Batch
from tgcview.sources.files.ordering import identity
from tgcview.sources.files.provenance import Kinship, Provenance, SetKey
from tgcview.sources.files.sections import HotSpotHistory
from tgcview.sources.files.seen import Seen

_NEXT_STANZAS = 100
"""Ids this close belong to the next pause."""
_RESUMABLE = 1000
"""How many of the latest runs the start of a file may go on from."""
_NEARBY = 32
"""The same for a later part of a file. So few keep a log of many restarts from taking quadratic time."""
_LATEST = 4
_QUARTER_HOUR_MS = 900_000
"""Every zone's offset is a multiple of this."""


class Companion(Protocol):
    """A trace file that is read in step with the run's log."""

    def for_work(self, work: Work) -> list[Event]: ...


@dataclass
class Lifetime:
    key: int
    identity: object = None
    sets: set[SetKey] = field(default_factory=set)
    """Those that it was read from."""
    from_birth: bool = False
    first_s: float | None = None
    last_s: float = 0
    last_serial: int = 0
    writer: object = None
    """The cursor that last added to it."""
    seen: Seen = field(default_factory=Seen)
    companions: list[Companion] = field(default_factory=list)
    history: HotSpotHistory | None = None
    """Under HotSpot, this stands in for the serials and `seen`."""


class Lifetimes:
    def __init__(self) -> None:
        self.all: list[Lifetime] = []
        self.cut: dict[int, Work] = {}
        """By run: a pause that lacks its end, kept back in case the next input has it whole."""
        self._beginnings: dict[object, list[Lifetime]] = {}
        """HotSpot's runs, by their first line's time and by their first collection."""
        self._unborn: list[Lifetime] = []
        """HotSpot's runs that began without their header."""
        self._openings: dict[object, Lifetime] = {}
        self._processes: dict[object, Lifetime] = {}

    def new(self) -> Lifetime:
        self.all.append(Lifetime(len(self.all)))
        return self.all[-1]

    def release_cut(self) -> Iterator[Batch]:
        cut, self.cut = self.cut, {}
        return (Batch([work], key) for key, work in cut.items())

    def enter(
        self, opening: Opening, key: int | None, source: Provenance, previous: Lifetime | None
    ) -> tuple[Lifetime, list[Event]]:
        """The run that a log opens or resumes, and the events that say so: none if it only repeats one.

        `key` is that of the first pause, where there is no header. `previous` came before it in its file.
        """
        who, serial, time_s = identity(opening.vm), opening.serial or 1, opening.time_s
        vm = opening.vm or VmInfo("openj9")
        twin = self._openings.get((who, serial, time_s))
        copied = self.all[-_NEARBY:] if previous and key else self.all
        if twin or (key and (twin := next((run for run in reversed(copied) if key in run.seen), None))):
            twin.sets.add(source.key)
            return twin, []
        candidates = [
            run
            for run in (self.all[-_NEARBY if previous else 0 :] if serial > 1 else ())
            if self._resumes(run, who, serial, time_s, source) and not source.written_beside(run.sets)
        ]
        if candidates:
            run = min(candidates, key=lambda run: _distance(run, serial, time_s, source))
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
        run.identity = who or run.identity
        run.sets.add(source.key)
        if vm.time_s:
            run.last_s, run.last_serial = vm.time_s, serial
        self._openings[who, serial, time_s] = run
        return run, events

    def enter_anew(self, opening: Opening, source: Provenance) -> tuple[Lifetime, list[Event]]:
        """For a JVM that started in the same millisecond as another, with the same arguments."""
        self._openings.pop((identity(opening.vm), 1, opening.time_s), None)
        return self.enter(opening, None, source, None)

    def twin_of(self, section: Section, works: Sequence[Work], opens_file: bool) -> Lifetime | None:
        """The run that already has the start of this section of a HotSpot log. `works` are its first."""
        alike = [
            run for key in _beginnings(section, works) for run in self._beginnings.get(key, ())[-_NEARBY:]
        ]
        reach = _LATEST if section.born else len(self.all) if opens_file or section.pid else _NEARBY
        runs = reversed([*self.all[-reach:], *alike])
        return next((run for run in runs if run.history and run.history.repeats(section, works)), None)

    def enter_section(
        self, section: Section, works: Sequence[Work], source: Provenance, opens_file: bool
    ) -> tuple[Lifetime, list[Event]]:
        """As `enter`, for a section with no twin."""
        vm, time_s = section.vm, section.time_s or 0
        assert vm
        reach = _RESUMABLE if opens_file or section.pid else _NEARBY
        near = [
            (distance, run.key)
            for run in (self._unborn if section.born else self.all)[-reach:]
            if run.history
            and (distance := run.history.distance_to(section, works, source.kinship(run.sets)))
            and (_complements(run.history, section, works) or not source.written_beside(run.sets))
        ]
        if not near:
            run = self.new()
            run.history = HotSpotHistory(section, vm, section.serial or 0, time_s)
            run.first_s = run.last_s = time_s
            self._unborn += () if section.born else (run,)
            for key in _beginnings(section, works):
                self._beginnings.setdefault(key, []).append(run)
            return run, [vm]
        run = self.all[min(near)[1]]
        assert run.history
        joint = run.history.joint(section)
        run.history.holed = run.history.holed or bool(joint)
        if (section.serial or 0) < (run.history.first.serial or 0):
            run.history.first = section
        return run, [*joint, run.history.on_its_clock(vm, vm.utc_offset_s)]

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
    def _resumes(run: Lifetime, who: object, serial: int, time_s: float | None, source: Provenance) -> bool:
        if run.first_s is None or serial <= run.last_serial or (who and run.identity and who != run.identity):
            return False
        if run.history:
            return False
        later_s = (time_s or run.last_s) - run.last_s
        if serial - run.last_serial <= (1 if who else _NEXT_STANZAS) and abs(later_s) < 7300:
            return True
        return later_s > -2 and (bool(who and run.identity) or source.kinship(run.sets) is not Kinship.NONE)

    @staticmethod
    def _comes_before(run: Lifetime, who: object, serial: int, time_s: float | None) -> bool:
        """Rotated files that were joined in the order of their names go back in both ids and time."""
        if not who or who != run.identity or (serial == 1 and run.from_birth):
            return False
        return serial < run.last_serial and time_s is not None and time_s < run.last_s


def _distance(run: Lifetime, serial: int, time_s: float | None, source: Provenance) -> tuple[float, ...]:
    """JVMs that do the same work have the same ids, so among those that fit the set decides."""
    ids = serial - run.last_serial
    return ids > _NEXT_STANZAS, source.kinship(run.sets), ids, abs((time_s or 0) - run.last_s)


def _beginnings(section: Section, works: Sequence[Work]) -> Iterator[object]:
    """What a copy of the section has too."""
    if section.born and section.vm and not section.vm.clock:
        yield section.time_s, section.pid
    if first := next((work for work in works if work.collections), None):
        end_ms = round((first.end_s or first.time_s) * 1000) % _QUARTER_HOUR_MS
        yield first.gc_id, first.collections[0].duration_ms, end_ms


def _complements(history: HotSpotHistory, section: Section, works: Sequence[Work]) -> bool:
    """A JVM may log its safepoints to one file while it logs its collections to another."""
    return history.born_with(section) and not (history.collected and any(work.collections for work in works))
