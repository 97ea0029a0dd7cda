"""Picks the lines of a log from before Java 9 out of a stream."""

import re
from typing import TYPE_CHECKING

from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Incident
from tgcview.formats.base import Grammar, Sink
from tgcview.formats.lines import UnreadText
from tgcview.formats.starts import LogStart

if TYPE_CHECKING:
    from tgcview.formats.java8.scanner import Scanner

_BEGINS = (
    r"\[(?:Full |Inc )?GC(?:--)? ?(?:\([A-Z]|pause |remark|cleanup|concurrent-|[\[{\d]|--|$|Adaptive|Before|TLAB)"
    r"|\[(?:AS)?CMS-concurrent-|\[ParNew \d|^\{Heap before [Gg][Cc]"
    r"|\[(?:Pause|Concurrent) [\w ()>-]{1,100}, (?:start|[\d.,]+ ms)\]|\d: \[(?:Pause|Concurrent) \w"
    r"|\d: (?:Total time for which application threads|Application time: \d)"
    r"|^Total time for which application threads were stopped: [\d.,]+ seconds$"
    r"|(?<!vm_info: )(?:Java HotSpot|OpenJDK).{0,40} VM \(.{0,200}\(1\.[4-8]\.\S{1,80}, built on "
    r"|^CommandLine flags: -XX:|GC log file created "
)
_SIGNS = ("[", "GC", "VM (", "Total time", "Application time", "CommandLine")
"""Every line that can begin a log has one of these."""


class Java8Grammar(Grammar):
    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._scanner: Scanner | None = None
        self._held_at_last_tick: object = None
        self._text = _with_bytes("")

    def read_many(self, unread: UnreadText) -> None:
        if self._scanner:
            if unread.text is not self._text[0]:
                self._text = _with_bytes(unread.text)
            unread.position, unread.number = self._scanner.read(*self._text, unread.position, unread.number)

    def read_line(self, number: int, line: str) -> bool:
        if not self._scanner:
            if not any(map(line.__contains__, _SIGNS)) or not re.search(_BEGINS, line):
                return False
            # Imported late, so that other logs do not wait for it.
            from tgcview.formats.java8.scanner import Scanner

            self._scanner, self.active = Scanner(self.emit, self.skip, self.detail), True
        return self._scanner.read(*_with_bytes(line + "\n"), 0, number - 1)[0] > 0

    def read_unterminated(self, number: int, line: str) -> bool:
        """A figure counts only with the words that follow it, so a cut one is never misread."""
        return self.read_line(number, line) and line.rstrip().endswith(("]", "seconds", "}", ")", "K", "."))

    def before(self, event: Event) -> None:
        if isinstance(event, LogStart | Work):
            self.finish()
        elif isinstance(event, Incident):
            self.flush(mid_line=False)

    def place_of_histogram(self) -> tuple[float, bool | None] | None:
        return self._scanner.place_of_histogram() if self._scanner else None

    def tick(self) -> None:
        """Emit a pause that has waited a whole tick for lines that may not be logged."""
        if self._scanner:
            output = self._scanner.output
            if output.held is self._held_at_last_tick:
                output.release(None)
            self._held_at_last_tick = output.held

    def flush(self, mid_line: bool) -> None:
        if self._scanner:
            self._scanner.output.release(None)

    def finish(self) -> None:
        if scanner := self._scanner:
            self._scanner, self.active = None, False
            scanner.finish()


def _with_bytes(text: str) -> tuple[str, bytes]:
    return text, text.encode("latin-1", "replace")
