"""Picks HotSpot's lines out of a stream."""

from typing import TYPE_CHECKING

from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Incident
from tgcview.formats import wrapping
from tgcview.formats.base import Grammar, Sink
from tgcview.formats.histogram import is_live_only
from tgcview.formats.lines import LONG_LINE, UnreadText
from tgcview.formats.starts import LogStart, Section

if TYPE_CHECKING:
    from tgcview.formats.hotspot.leading_text import LeadingText
    from tgcview.formats.hotspot.log_lines import LogLines

_SIGNS = (
    *("GC(", "[gc", "afepoint", "Total time", "Using ", "Heap region", "CardTable", "g The Z"),
    *("Heuristics", "Min heap", " messages dropped"),
)
"""Every line that can begin a log has one of these."""
_WHOLE_ENDS = ("ms", "s", ")", "}")
"""A line that ends with one of these has lost no digits."""


class HotSpotGrammar(Grammar):
    rotates_mid_pause = True

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._readers: tuple[LogLines, LeadingText] | None = None
        self._held_at_last_tick: object = None
        self._without_signs: str | None = None

    def read_many(self, unread: UnreadText) -> None:
        if not self.active and (unread.text is self._without_signs or not self._may_begin(unread)):
            return
        text, (lines, leading) = unread.text, self._loaded()
        while True:
            lines.read(unread)
            start = unread.position
            if start == len(text) or wrapping.is_wrapped(text, start):
                return
            end = text.index("\n", start)
            if end - start > LONG_LINE or not leading.take(unread.number + 1, text[start:end].rstrip()):
                return
            unread.next_line()

    def read_unterminated(self, number: int, line: str) -> bool:
        if not (line := line.rstrip()).endswith(_WHOLE_ENDS):
            return False
        lines, leading = self._loaded()
        return lines.take(number, line) or leading.take(number, line)

    def before(self, event: Event) -> None:
        if isinstance(event, LogStart | Work):
            self.finish()
        elif isinstance(event, Incident):
            self.flush(mid_line=False)

    def distance_to(self, start: LogStart) -> tuple[float, ...] | None:
        if not self._readers or not isinstance(start, Section):
            return None
        return self._readers[0].sections.distance_to(start)

    def place_of_histogram(self) -> tuple[float, bool | None] | None:
        if not self._readers or not (messages := (sections := self._readers[0].sections).messages):
            return None
        if not messages.output.opened:
            sections.flush()
        held = messages.output.held
        time_s = messages.output.time_s(sections.now(), held.gc_id if held else 0)
        return time_s, is_live_only(sections.line)

    def tick(self) -> None:
        """Emit a pause that has waited a whole tick for its CPU and safepoint lines, which may not be logged."""
        if self._readers:
            lines = self._readers[0]
            lines.take_first(0)
            if messages := lines.sections.messages:
                if messages.output.held is self._held_at_last_tick:
                    messages.output.release()
                self._held_at_last_tick = messages.output.held

    def flush(self, mid_line: bool) -> None:
        if self._readers:
            self._readers[0].take_first(0)
            self._readers[0].sections.flush()

    def finish(self) -> None:
        if self._readers:
            self._readers[0].finish()
        self.active = False

    def _loaded(self) -> "tuple[LogLines, LeadingText]":
        if not self._readers:
            # Imported late, so that reading an OpenJ9 log compiles none of the patterns.
            from tgcview.formats.hotspot.leading_text import LeadingText
            from tgcview.formats.hotspot.log_lines import LogLines

            lines = LogLines(self)
            self._readers = lines, LeadingText(self, lines)
        return self._readers

    def _may_begin(self, unread: UnreadText) -> bool:
        """Searches all the text at once, but only one line beside another log, whose reader takes most."""
        text, start = unread.text, unread.position
        ahead = text[start : text.index("\n", start) if self.sink.current_log else None]
        found = any(map(ahead.__contains__, _SIGNS))
        self._without_signs = None if found or self.sink.current_log else text
        return found
