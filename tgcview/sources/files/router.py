"""Routes the events of one program's output to its runs, and drops what was read before."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Incident, Notice, Skipped, VmInfo
from tgcview.formats.hotspot.header import Section
from tgcview.formats.verbosegc.header import Opening
from tgcview.sources.base import Batch
from tgcview.sources.files.provenance import Provenance
from tgcview.sources.files.runs import Companion, Lifetime, Lifetimes
from tgcview.sources.files.seen import key_of

_MAX_HELD = 1000
_TO_BE_A_COPY = 3
"""How many collections are compared before a section is taken to repeat a run."""


class RunRouter:
    def __init__(self, lifetimes: Lifetimes, source: Provenance, companions: list[Companion]) -> None:
        """The first run that it comes to takes the companions out of the list."""
        self.run: Lifetime | None = None
        self._lifetimes, self._source, self._companions = lifetimes, source, companions
        self._birth: Opening | None = None
        """An OpenJ9's first header, until its first pause shows that it is the JVM that it was taken for."""
        self._headless: Opening | None = None
        self._openj9: Lifetime | None = None
        """The run to go back to, if a HotSpot JVM writes to the same stream."""
        self._section: Section | None = None
        """Its run is not known until its first collections show whose it is."""
        self._collections = 0
        self._start: Section | None = None
        """A HotSpot header that was placed before it had a collection."""
        self._offset_s: int | None = None
        self._copying = False
        self._held: list[Event] = []
        """What cannot be placed until the next pause shows whose it is, and whether it is new."""
        self._out: list[Event] = []

    @property
    def set_name(self) -> str:
        return self._source.key.name

    def sibling(self, origin: str) -> "RunRouter":
        """For another program in the same file."""
        source = self._source._replace(key=self._source.key._replace(program=origin))
        return RunRouter(self._lifetimes, source, self._companions)

    def route(self, events: Sequence[Event]) -> Iterator[Batch]:
        for event in events:
            if type(event) is Pause and event.gc_id is None and not (self._headless or self._under_hotspot):
                if self._birth:
                    yield from self._check_birth(self._birth, event)
                self._work(event)
            elif isinstance(event, Section):
                yield from self._enter_section()
                self._section, self._collections, self._start = event, 0, None
            elif isinstance(event, Work) and event.gc_id is not None:
                if self._start and event.collections:
                    self._check_start(self._start)
                if not self._section:
                    self._hotspot(event)
                    continue
                self._held.append(event)
                if event.cycles_ended:
                    self._collections += 1
                    yield from self._enter_section(patient=self._collections < _TO_BE_A_COPY)
            elif isinstance(event, VmInfo) or (isinstance(event, Incident | Notice) and self._under_hotspot):
                if self._section:
                    self._held.append(event)
                else:
                    self._hotspot(event)
            elif isinstance(event, Work):
                if self._headless:
                    if type(event) is Work:
                        self._held.append(event)
                        continue
                    yield from self._enter(
                        Opening(self._headless.vm, event.serial, event.time_s), key_of(event)
                    )
                elif self._under_hotspot:
                    yield from self._enter_section()
                    yield from self._flush()
                    self.run = self._openj9
                self._work(event)
            elif isinstance(event, Opening):
                yield from self._enter_section()
                yield from self._enter_headless()
                if event.vm:
                    yield from self._enter(event)
                else:
                    self._headless = event
            elif isinstance(event, Skipped) or (
                isinstance(event, Incident) and self.run and not self._headless
            ):
                self._out.append(event)
            else:
                self._held.append(event)
        yield from self.release() if len(self._held) > _MAX_HELD else self._flush()

    def release(self) -> Iterator[Batch]:
        """Place what is held although no pause has come."""
        yield from self._enter_section()
        yield from self._enter_headless()
        held, self._held = self._held, []
        if self.run is None:
            yield from self._without_a_log(held)
        elif self.run.writer is self:
            self._out += held
        yield from self._flush()

    @property
    def _under_hotspot(self) -> bool:
        return bool(self._section or (self.run and self.run.history))

    def _enter_section(self, patient: bool = False) -> Iterator[Batch]:
        """If `patient`, a section that looks like a copy waits for more of its collections."""
        section = self._section
        if not section or not section.vm:
            self._section = None
            return
        works, opens_file = [event for event in self._held if isinstance(event, Work)], self.run is None
        twin = self._lifetimes.twin_of(section, works, opens_file)
        if twin and patient and section.born:
            return
        self._section = None
        yield from self._flush()
        self._copying, self._offset_s = bool(twin), section.vm.utc_offset_s
        if twin:
            self.run = twin
        else:
            self.run, events = self._lifetimes.enter_section(section, works, self._source, opens_file)
            self.run.writer = self
            self._out += events
        self.run.sets.add(self._source.key)
        self._start = section if section.born and not any(work.collections for work in works) else None
        held, self._held = self._held, []
        for event in held:
            self._hotspot(event)

    def _check_start(self, section: Section) -> None:
        """If another file has given the run its first collection, this may be a JVM of the same millisecond."""
        self._start = None
        if self.run and self.run.history and self.run.history.collected:
            self._section = section

    def _hotspot(self, event: Event) -> None:
        if self._start and self._start.vm and isinstance(event, VmInfo):
            self._start = replace(self._start, vm=replace(event, time_s=self._start.vm.time_s))
        run = self.run
        if not run or not (history := run.history):
            return
        event = history.on_its_clock(event, self._offset_s)
        if isinstance(event, Work):
            # With no clock, two steps of one cycle can look alike.
            if history.seen.has(event, add=True) and (self._copying or history.vm.clock != "none"):
                return
            self._copying, run.writer = False, self
            history.note(event)
            run.last_s = history.last_s
        elif self._copying:
            return
        elif isinstance(event, VmInfo):
            history.vm = event
            history.last_s = run.last_s = max(history.last_s, event.time_s or 0)
        self._out.append(event)

    def _work(self, work: Work) -> None:
        run = self.run
        assert run
        key = key_of(work)
        if not work.serial:
            repeat = run.writer is not self and work.time_s <= run.last_s
        elif key > run.seen.highest:
            repeat = False
        else:
            # A copy that was cut in mid-pause ends in work that the whole log has as a pause.
            repeat = key in run.seen or (run.writer is not self and type(work) is Work)
        if repeat:
            self._out += [event for event in self._held if isinstance(event, Incident)]
            self._held = []
            return
        if (
            self._lifetimes.cut
            and (cut := self._lifetimes.cut.pop(run.key, None))
            and not _completes(work, cut)
        ):
            self._out.append(cut)
        if self._held:
            self._out += self._held
            self._held = []
        run.writer, run.last_s = self, work.end_s or work.time_s
        if work.serial:
            run.last_serial = work.serial
            run.seen.add(key)
        if run.companions:
            self._out += [event for companion in run.companions for event in companion.for_work(work)]
        # Allocation is logged only within a pause.
        if type(work) is Work and any(collection.allocation for collection in work.collections):
            self._lifetimes.cut[run.key] = work
        else:
            self._out.append(work)

    def _check_birth(self, opening: Opening, first: Pause) -> Iterator[Batch]:
        self._birth = None
        if self.run and self.run.seen.contradicts(key_of(first)):
            yield from self._flush()
            self.run, self._out = self._lifetimes.enter_anew(opening, self._source)
            self._openj9 = self.run

    def _enter_headless(self) -> Iterator[Batch]:
        if self._headless:
            yield from self._enter(self._headless)

    def _enter(self, opening: Opening, key: int | None = None) -> Iterator[Batch]:
        if opening.vm and self.run and self.run.writer is self:
            self._out += self._held
            self._held = []
        yield from self._flush()
        run, self._out = self._lifetimes.enter(opening, key, self._source, self.run)
        if self._out:
            run.writer = self
            if opening.vm and (cut := self._lifetimes.cut.pop(run.key, None)):
                self._out.insert(0, cut)
        elif run.writer is self:
            # The file holds the run again, and is a copy until it has something new.
            run.writer = None
        self._birth = opening if opening.vm and opening.serial == 1 else None
        run.companions += self._companions
        self._companions.clear()
        self.run, self._openj9, self._headless = run, run, None

    def _without_a_log(self, events: list[Event]) -> Iterator[Batch]:
        """Dump messages join the run that was alive then, and anything else makes a run of its own."""
        traced = any(isinstance(event, TraceRecord) for event in events)
        own = []
        for event in events:
            if (
                run := self._lifetimes.at(event.time_s)
                if isinstance(event, Incident) and not traced
                else None
            ):
                yield Batch([event], run.key)
            else:
                own.append(event)
        if own:
            self.run = self._lifetimes.new()
            self.run.writer = self
            self._out += (VmInfo("openj9"), *own)

    def _flush(self) -> Iterator[Batch]:
        out, self._out = self._out, []
        if out:
            yield Batch(out, self.run.key if self.run else 0)


def _completes(work: Work, cut: Work) -> bool:
    """Whether this is the whole of the pause that was cut."""
    allocations = [collection.allocation for collection in cut.collections if collection.allocation]
    return work.time_s <= cut.time_s and any(each.allocation == allocations[0] for each in work.collections)
