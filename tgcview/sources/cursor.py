"""Routes the events of one program's output to its runs, and drops what was read before."""

from collections.abc import Iterator, Sequence

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Incident, Skipped, VmInfo
from tgcview.formats.hotspot.header import Section
from tgcview.formats.verbosegc.header import Opening
from tgcview.sources.base import Batch
from tgcview.sources.runs import Companion, Lifetime, Lifetimes
from tgcview.sources.seen import Seen, key_of

_MAX_HELD = 1000


class Cursor:
    def __init__(self, lifetimes: Lifetimes, name: str, set_name: str, companions: list[Companion]) -> None:
        """The first run that it comes to takes the companions out of the list."""
        self.run: Lifetime | None = None
        self._lifetimes, self._name, self._set_name, self._companions = lifetimes, name, set_name, companions
        self._headless: Opening | None = None
        self._openj9: Lifetime | None = None
        """The run to go back to, if a HotSpot JVM writes to the same stream."""
        self._section: Section | None = None
        """Its run is not known until its first work shows whether it is a copy."""
        self._offset_s: int | None = None
        self._copying = False
        self._held: list[Event] = []
        """What cannot be placed until the next pause shows whose it is, and whether it is new."""
        self._out: list[Event] = []

    def sibling(self, origin: str) -> "Cursor":
        """For another program in the same file."""
        return Cursor(self._lifetimes, self._name, f"{self._set_name} {origin}", self._companions)

    def route(self, events: Sequence[Event]) -> Iterator[Batch]:
        for event in events:
            if type(event) is Pause and event.gc_id is None and not (self._headless or self._under_hotspot):
                self._work(event)
            elif isinstance(event, Section):
                yield from self._enter_section()
                self._section = event
            elif isinstance(event, Work) and event.gc_id is not None:
                if self._section:
                    yield from self._enter_section(event)
                self._hotspot(event)
            elif isinstance(event, VmInfo) or (isinstance(event, Incident) and self._under_hotspot):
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
        return bool(self._section or (self.run and self.run.track))

    def _enter_section(self, work: Work | None = None) -> Iterator[Batch]:
        section, self._section = self._section, None
        if not section or not section.vm:
            return
        yield from self._flush()
        twin = self._lifetimes.twin_of(section, work)
        # Read twice by accident, or a log made of copies on purpose: it cannot be told which.
        again = bool(twin and section.born and twin.writer is self)
        if again:
            self._out.append(Skipped(self._name, 1, 1, "the log repeats itself, and every copy is counted"))
        self._copying, self._offset_s = bool(twin) and not again, section.vm.utc_offset_s
        if twin and not again:
            self.run = twin
        else:
            self.run, events = self._lifetimes.enter_section(section, self._set_name, again)
            self.run.writer = self
            self._out += events
        held, self._held = self._held, []
        for event in held:
            self._hotspot(event)

    def _hotspot(self, event: Event) -> None:
        run = self.run
        if not run or not (track := run.track):
            return
        event = track.on_its_clock(event, self._offset_s)
        if isinstance(event, Work):
            # With no clock, two steps of one cycle can look alike.
            if track.seen.has(event, add=True) and (self._copying or track.vm.clock != "none"):
                return
            self._copying, run.writer = False, self
            track.last_id = max(track.last_id, event.gc_id or 0)
            track.last_s = run.last_s = max(track.last_s, event.end_s or event.time_s)
        elif self._copying:
            return
        elif isinstance(event, VmInfo):
            track.vm = event
            track.last_s = run.last_s = max(track.last_s, event.time_s or 0)
        self._out.append(event)

    def _work(self, work: Work) -> None:
        run = self.run
        assert run
        key = key_of(work)
        if not work.serial:
            repeat = run.writer is not self and work.time_s <= run.last_s
        elif key > run.seen.highest:
            repeat = False
        elif key == run.seen.first and run.writer is self:
            # Read twice by accident, or a log made of copies on purpose: it cannot be told which.
            self._out.append(Skipped(self._name, 1, 1, "the log repeats itself, and every copy is counted"))
            repeat, run.seen = False, Seen()
        else:
            # A copy that was cut in mid-pause ends in work that the whole log has as a pause.
            repeat = key in run.seen or (run.writer is not self and type(work) is Work)
        if repeat:
            self._out += [event for event in self._held if isinstance(event, Incident)]
            self._held = []
            return
        if self._held:
            self._out += self._held
            self._held = []
        run.writer, run.last_s = self, work.end_s or work.time_s
        if work.serial:
            run.last_serial = work.serial
            run.seen.add(key)
        if run.companions:
            self._out += [event for companion in run.companions for event in companion.for_work(work)]
        self._out.append(work)

    def _enter_headless(self) -> Iterator[Batch]:
        if self._headless:
            yield from self._enter(self._headless)

    def _enter(self, opening: Opening, key: int | None = None) -> Iterator[Batch]:
        if opening.vm and self.run and self.run.writer is self:
            self._out += self._held
            self._held = []
        yield from self._flush()
        run, self._out = self._lifetimes.enter(opening, key, self._set_name, self.run)
        if self._out:
            run.writer = self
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
