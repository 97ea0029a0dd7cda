"""A JVM may write two logs on different clocks. Only ids and lengths then show that their pauses are the same."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from tgcview.events.base import Event
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import ClassHistogram, Incident, Notice, Skipped, VmInfo
from tgcview.formats.starts import Section
from tgcview.sources.base import Batch
from tgcview.sources.files.hotspot_run import HotSpotRun
from tgcview.sources.files.runs import Routing

_SURE = 3
"""This many pauses in a row with the same ids and lengths are no coincidence."""
_MAX_HELD = 1000


class SecondLog:
    """Takes out of one section the pauses that a run on another clock has. The rest form a run of their own."""

    def __init__(self, section: Section, runs: Sequence[HotSpotRun], routing: Routing) -> None:
        """What only this log has and that needs no clock, such as an OutOfMemoryError, goes to that run."""
        self._section, self._runs, self._to = section, runs, routing
        self._held: list[Event] = [section]
        self._matched: list[HotSpotRun] = []
        """For each held pause, the run that has it."""
        self._same: HotSpotRun | None = None
        self._differs = False
        self.ahead: deque[Event] = deque()
        """From a pause that the run lacks. While both logs grow, the other may be about to bring it."""

    def filter(self, event: Event) -> Iterator[Event]:
        self.ahead.append(event)
        while self.ahead and (len(self.ahead) > _MAX_HELD or not self._may_yet_match(self.ahead[0])):
            yield from self._filter(self.ahead.popleft())

    def _may_yet_match(self, event: Event) -> bool:
        run = self._same or next(iter(self._matched), None)
        return bool(run and type(event) is Pause and not run.has_pause_like(event))

    def _filter(self, event: Event) -> Iterator[Event]:
        if isinstance(event, Skipped):
            yield event
        elif type(event) is Pause:
            yield from self._pause(event)
        elif self._same:
            self._drop([event])
        elif self._held and len(self._held) < _MAX_HELD:
            self._held.append(event)
        else:
            yield from (*self._take_held(), event)

    def release(self) -> Iterator[Event]:
        """For a log of a pause or two, it is enough that none differs."""
        while self.ahead:
            yield from self._filter(self.ahead.popleft())
        if self._matched and not self._differs:
            self._same = self._matched[0]
            self._drop(self._take_held())
        yield from self._take_held()

    def _pause(self, pause: Pause) -> Iterator[Event]:
        runs = [self._same] if self._same else self._matched[:1] or self._runs
        run = next((run for run in runs if run.has_pause_like(pause)), None)
        if run and self._same:
            return
        if run:
            self._held.append(pause)
            self._matched.append(run)
            if len(self._matched) == _SURE:
                self._same = run
                self._drop(self._take_held())
            return
        if self._same:
            yield self._section.resumed_at(pause)
        self._same, self._differs = None, True
        yield from (*self._take_held(), pause)

    def _take_held(self) -> list[Event]:
        held, self._held, self._matched = self._held, [], []
        return held

    def _drop(self, events: Iterable[Event]) -> None:
        assert self._same
        if kept := [event for event in events if not _on_the_logs_clock(event)]:
            self._to.batches.append(Batch(kept, self._same.key))


def _on_the_logs_clock(event: Event) -> bool:
    if isinstance(event, Incident):
        return event.time_s is not None
    return isinstance(event, Section | Work | VmInfo | Notice | ClassHistogram)
