# cython: annotation_typing=False
"""What a format implements: a Grammar for a log, or a function that returns a Dump."""

from collections.abc import Callable
from typing import cast

from tgcview.events.base import Event, Record
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Skipped, VmInfo
from tgcview.formats.lines import UnreadText
from tgcview.formats.starts import LogStart, Resume, Section

MAX_DUMPS = 200
"""Of a stream with more, the first and the last ones are kept."""


class Dump(Record, frozen=True):
    """The content of a dump file. Its times and pid decide which run it joins."""

    events: tuple[Event, ...]
    time_s: float | None = None
    pid: int | None = None
    started_s: float | None = None
    """When the VM started."""
    problems: tuple[tuple[int, str], ...] = ()
    """Line numbers, from 1, and what is wrong there."""
    undated: bool = False
    """Its format has no times. The source gives its readings one."""


class Sink:
    """Collects the events of all the grammars that read one stream."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.grammars: list[Grammar] = []
        self.current_log: Grammar | None = None
        """The grammar that gave the latest LogStart."""
        self.open_dump: Callable[[int, str], bool] | None = None
        """While a dump is being read, this gets each line before any grammar, and says whether it took it."""
        self.dumps: list[Dump] = []
        """Those that must join a run by their own times."""
        self._events: list[Event] = []
        self._skipped: Skipped | None = None

    def add(self, event: Event) -> None:
        if self._skipped:
            self._end_skipped()
        self._events.append(event)

    def add_dump(self, dump: Dump) -> None:
        self.dumps.append(dump)
        del self.dumps[1 : 1 - MAX_DUMPS]

    def skip(self, number: int, reason: str) -> None:
        """Consecutive lines that are skipped for one reason make one event."""
        last = self._skipped
        if last and last.reason == reason and last.line <= number <= last.line + last.lines:
            self._skipped = Skipped(self.name, last.line, max(last.lines, number - last.line + 1), reason)
        else:
            self._end_skipped()
            self._skipped = Skipped(self.name, number, 1, reason)

    def take(self, with_skipped: bool = False) -> list[Event]:
        if with_skipped:
            self._end_skipped()
        events, self._events = self._events, []
        return events

    def _end_skipped(self) -> None:
        if self._skipped:
            self._events.append(self._skipped)
            self._skipped = None


class Grammar:
    """Reads the lines of one log format. Override `read_line`, and the other hooks only as needed."""

    # Cython warns of an annotation here.
    vm = cast("VmInfo | None", None)
    """Describes the VM of a log that has no header. By default it is an OpenJ9."""
    whole_endings = cast("tuple[str, ...]", ())
    """A line that ends with one of these is read without its line end when the input goes quiet."""
    rotates_mid_pause = False
    """The next file of a rotated set is then read by the same instance: see `distance_to`."""

    def __init__(self, sink: Sink, detail: bool) -> None:
        """Without `detail`, a grammar may leave out what only the view of a single pause shows."""
        self.sink, self.detail = sink, detail
        self.active = False
        """Set it while holding back events, to have `before` called."""
        self._start: LogStart | None = None

    def read_line(self, number: int, line: str) -> bool:
        """Read one unwrapped line. Return False to leave it to the other grammars."""
        return False

    def read_many(self, unread: UnreadText) -> None:
        """A fast path, tried before `read_line`: consume any number of unwrapped lines.

        Stop at a line that is not yours. Where only a few lines are wrapped, it comes again unwrapped.
        """

    def read_leftover(self, number: int, line: str) -> bool:
        """A second chance at a line that no grammar accepted."""
        return False

    def read_unterminated(self, number: int, line: str) -> bool:
        """Read the input's last line, unwrapped, if it is clearly whole although it has no line end."""
        return False

    def before(self, event: Event) -> None:
        """Another grammar is about to emit this event."""

    def tick(self) -> None:
        """All that has been written so far has been read."""

    def flush(self, mid_line: bool) -> None:
        """The input has gone quiet, though it may continue. Emit what is whole."""

    def finish(self) -> None:
        self.flush(mid_line=False)

    def distance_to(self, start: LogStart) -> tuple[float, ...] | None:
        """How badly a file with this start fits as the next one of this log, or None if it cannot be."""
        return None

    def place_of_histogram(self) -> tuple[float, bool | None] | None:
        """The time of a class histogram that follows the latest line, and whether it has only live objects."""
        return None

    def emit(self, event: Event) -> None:
        sink = self.sink
        for other in sink.grammars:
            if other.active and other is not self:
                # What the other emits must not end this log, whose compiled objects are in use.
                active, self.active = self.active, False
                other.before(event)
                self.active = active
        # isinstance is slow to say no for a record's class, and most events are pauses.
        if type(event) is not Pause and isinstance(event, LogStart):
            sink.current_log, self._start = self, event
        elif sink.current_log is not self and isinstance(event, Work):
            if isinstance(self._start, Section):
                self.emit(self._start.resumed_at(event))
            else:
                self.emit((Resume if self._start else LogStart)(self.vm, event.serial, event.time_s))
        sink.add(event)

    def skip(self, number: int, reason: str) -> None:
        """List a line as not understood."""
        self.sink.skip(number, reason)
