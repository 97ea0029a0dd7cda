"""Routes the events of one program's output to its runs, by the rules of the VM that wrote them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, cast

from tgcview.events.base import Event, TraceRecord
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Incident, Skipped, VmInfo
from tgcview.formats.starts import LogStart, Section
from tgcview.sources.base import Batch
from tgcview.sources.files.disorder import StepsBack
from tgcview.sources.files.hotspot_runs import HotSpotRouter, HotSpotRuns
from tgcview.sources.files.log_sets import SetMember
from tgcview.sources.files.openj9_runs import OpenJ9Router, OpenJ9Runs
from tgcview.sources.files.runs import Routing
from tgcview.sources.files.traces import TraceFeed

if TYPE_CHECKING:
    from tgcview.sources.files.second_logs import SecondLog

_MAX_HELD = 1000
_WORK = frozenset({Pause, Work})


class RunRouter:
    """Work belongs to the log of the latest LogStart. Work that was read before is dropped."""

    def __init__(
        self, openj9: OpenJ9Runs, hotspot: HotSpotRuns, source: SetMember, traces: list[TraceFeed]
    ) -> None:
        self.to = Routing(source)
        self._openj9 = OpenJ9Router(openj9, self.to, traces)
        self._hotspot = HotSpotRouter(hotspot, self.to)
        self._family: OpenJ9Router | HotSpotRouter = self._openj9
        self._traces = traces
        self._second: SecondLog | None = None
        self.steps_back = StepsBack()

    def for_program(self, name: str) -> "RunRouter":
        """A router for another program in the same file."""
        source = self.to.source._replace(key=self.to.source.key._replace(program=name))
        return RunRouter(self._openj9.runs, self._hotspot.runs, source, self._traces)

    def route(self, events: list[Event]) -> list[Batch]:
        if not self._second and _WORK.issuperset(map(type, events)):
            self._works(cast("list[Work]", events))
            events = []
        rest = iter(events)
        while section := self._route(self._filtered(rest) if self._second else rest):
            from tgcview.sources.files.second_logs import SecondLog

            self._second = SecondLog(section, self._hotspot.runs.on_other_clocks(section), self.to)
        return self.release() if len(self.to.held) > _MAX_HELD else self._take()

    def _filtered(self, events: Iterator[Event]) -> Iterator[Event]:
        """The filter ends with its section."""
        for event in events:
            assert self._second
            if isinstance(event, LogStart):
                yield from self._second.release()
                self._second = None
                yield event
                yield from events
            else:
                yield from self._second.filter(event)

    def _route(self, events: Iterable[Event]) -> Section | None:
        """Stops at a section that may be the second log of a JVM."""
        works: list[Work] = []
        for event in events:
            # isinstance is slow for a record's subclass, and most events are pauses.
            if type(event) is Pause or isinstance(event, Work):
                works.append(event)
                continue
            if works:
                self._works(works)
                works = []
            if isinstance(event, Skipped):
                self.to.out.append(event)
            elif isinstance(event, Section):
                self._family.decide()
                # A section that comes out of the filter has been here before.
                if not self._second and self._hotspot.runs.on_other_clocks(event):
                    return event
                self._family = self._hotspot
                self.steps_back.start(event)
                self._hotspot.start(event)
            elif isinstance(event, LogStart):
                self._family.decide()
                self._family = self._openj9
                self.steps_back.start(event)
                self._openj9.start(event)
            else:
                self._family.other(event)
        self._works(works)
        return None

    def _works(self, works: list[Work]) -> None:
        self.steps_back.see(works)
        self._family.works(works)

    def release(self, growing: bool = False) -> list[Batch]:
        """Give the held events a run although no pause has come."""
        if self._second and not (growing and self._second.ahead):
            self._route(self._second.release())
        self._family.decide()
        held = self.to.take_held()
        if self.to.run is None:
            self._without_a_log(held)
        elif self.to.run.writer is self.to:
            self.to.out += held
        return self._take()

    def _without_a_log(self, events: list[Event]) -> None:
        """Dump messages join the run that was alive then, and anything else makes a run of its own."""
        to, runs = self.to, self._openj9.runs.runs
        traced = any(isinstance(event, TraceRecord) for event in events)
        own = []
        for event in events:
            if isinstance(event, Incident) and not traced and (run := runs.at(event.time_s)):
                to.batches.append(Batch([event], run.key))
            else:
                own.append(event)
        if own:
            to.run = runs.new()
            to.run.writer = to
            to.out += (VmInfo("openj9"), *own)

    def _take(self) -> list[Batch]:
        self.to.end_batch()
        batches, self.to.batches = self.to.batches, []
        return batches
