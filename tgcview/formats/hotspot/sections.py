# cython: annotation_typing=False, infer_types=True
"""Divides HotSpot's lines into sections, at each restart and at each gap in the GC ids."""

from collections.abc import Callable

from tgcview.events.base import Event
from tgcview.formats.hotspot.decorations import Stamp, StampReader
from tgcview.formats.hotspot.header import Header
from tgcview.formats.hotspot.line_shapes import LineShape
from tgcview.formats.hotspot.messages import Messages
from tgcview.formats.hotspot.output import Output
from tgcview.formats.starts import NEXT_IDS, Section

MAX_BEHIND = 1000
"""A concurrent cycle keeps its id while young collections take later ones."""

_OUT_OF_ORDER_S = 1.0
"""Threads write their lines a little out of order."""
_SAME_MOMENT_S = 0.002
_LONGEST_START_S = 5


class Sections:
    def __init__(self, emit: Callable[[Event], None], unfinished: Callable[[int], None]) -> None:
        self.messages: Messages | None = None
        self.line, self.shape = "", LineShape()
        """The latest line."""
        self._emit, self._unfinished = emit, unfinished
        self.stamps = StampReader()
        self._stamp = Stamp()
        """Of the latest line that was placed."""
        self._highest: int | None = None
        self._dense = False
        """The ids have been consecutive, so a jump means missing lines and not a log filtered by grep."""
        self._collector_named = False

    def now(self) -> Stamp:
        stamp = self.stamps.read(self.line, self.shape)
        return stamp if stamp and stamp.clock == self._stamp.clock else self._stamp

    def place_start(self, stamp: Stamp, startup: bool, names_collector: bool) -> Messages:
        """Begin a section if needed, at the input's first line or at a line that a JVM logs only at startup."""
        again = self._highest is not None or (self._collector_named and names_collector)
        # At debug level, other lines of the same start come first.
        since_s = (stamp.utc_s or 0) - (self._stamp.utc_s or 0)
        apart = self._earlier(stamp) or since_s > (stamp.uptime_s or _LONGEST_START_S) + _SAME_MOMENT_S
        messages = self._begin(stamp, Header()) if not self.messages or again or apart else self.messages
        if startup:
            messages.mark_startup()
        self._collector_named = self._collector_named or names_collector
        return messages

    def place_safepoint(self, stamp: Stamp) -> Messages:
        """Until a collection has come, only the clock and the pid show a restart."""
        messages = self.messages
        if messages is None or self._earlier(stamp) or stamp.pid != messages.output.first.pid:
            return self._begin(stamp, Header())
        if stamp.clock == self._stamp.clock:
            self._stamp = stamp
        return messages

    def has_collections(self) -> bool:
        return self._highest is not None

    def place(self, stamp: Stamp, gc_id: int, whole_pause: bool) -> Messages:
        """Begin a section if this collection does not follow from those before."""
        highest, messages = self._highest, self.messages
        if messages and stamp.clock != messages.output.clock and stamp.clock == "none":
            stamp = self._stamp
        if not messages or stamp.clock != messages.output.clock or stamp.pid != messages.output.first.pid:
            messages = self._begin(stamp, Header())
        elif highest is None:
            if messages.output.at_startup and gc_id > NEXT_IDS:
                messages = self._begin(stamp, messages.output.header)
            elif self._earlier(stamp):
                messages = self._begin(stamp, Header())
        elif gc_id < highest:
            if self._earlier(stamp) or (whole_pause and gc_id < highest - NEXT_IDS):
                messages = self._begin(stamp, Header())
        elif gc_id > highest + NEXT_IDS and self._dense:
            messages = self._begin(stamp, messages.output.header)
        if self._highest is None:
            messages.output.first_id = gc_id
        if self._highest is None or gc_id > self._highest:
            self._dense = self._highest is not None and gc_id - self._highest <= 2
            self._highest = gc_id
        self._stamp = stamp
        return messages

    def distance_to(self, section: Section) -> tuple[bool, bool, float] | None:
        """How badly that section fits as the next one, or None if it cannot be. Lower is better."""
        if not self.messages or section.at_startup:
            return None
        output, highest = self.messages.output, self._highest
        if section.vm.clock != output.clock or section.pid != output.first.pid:
            return None
        offset_s = (output.first.utc_offset_s or 0) - (section.vm.utc_offset_s or 0)
        later_s = section.line_s + offset_s - output.time_s(self.now(), highest or 0)
        if section.serial is None or (highest is None and not output.at_startup):
            # A small file may hold nothing but safepoints, or the heap at exit.
            return (
                (False, True, abs(later_s)) if later_s > -_SAME_MOMENT_S or output.clock == "none" else None
            )
        ids = section.serial - (highest or 0)
        # If the ids continue, accept a wall clock that was set back.
        if -MAX_BEHIND <= ids <= NEXT_IDS and (later_s > -_OUT_OF_ORDER_S or (ids >= 0 and not output.clock)):
            return later_s < -_SAME_MOMENT_S, ids not in (0, 1), abs(later_s)
        return None

    def flush(self) -> None:
        if self.messages:
            self.messages.output.reach(self.now(), self._highest or 0)

    def finish(self) -> None:
        if self.messages:
            self.messages.finish()
            self.flush()
        self.messages, self._highest, self._collector_named = None, None, False

    def _earlier(self, stamp: Stamp) -> bool:
        now, before = stamp.uptime_s, self._stamp.uptime_s
        if now is None:
            now, before = stamp.utc_s, self._stamp.utc_s
        return now is not None and before is not None and now < before - _OUT_OF_ORDER_S

    def _begin(self, stamp: Stamp, header: Header) -> Messages:
        self.finish()
        self._stamp = stamp
        self.messages = Messages(Output(stamp, header, self._emit), self.now, self._unfinished)
        return self.messages
