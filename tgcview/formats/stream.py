"""Reads one stream of lines, in which several logs may be mixed with an application's output."""

import re

from tgcview.events.base import Event
from tgcview.formats import table
from tgcview.formats.base import Dump, Grammar, Sink
from tgcview.formats.coverage import UNKNOWN_FORM
from tgcview.formats.lines import LONG_LINE, Lines, UnreadText
from tgcview.formats.starts import LogStart
from tgcview.formats.unsupported import COLLECTION
from tgcview.formats.wrapping import is_wrapped, seems_wrapped, unwrap_lines, without_prefixes


class StreamReader:
    """Takes bytes in pieces of any size, and offers each line to the grammars in the table of formats."""

    def __init__(self, name: str, detail: bool = True) -> None:
        """Without `detail`, pauses lack what only the view of a single one shows, and are read faster."""
        self._lines, self._unread, self._sink = Lines(name), UnreadText(), Sink(name)
        self._wrapped = False
        """The latest text had wrapped lines."""
        self._grammars = self._sink.grammars
        self._grammars += (
            row.grammar(self._sink, detail) for row in table.FORMATS if isinstance(row, table.Log)
        )

    @property
    def lines_read(self) -> int:
        return self._unread.number

    @property
    def lines_arrived(self) -> int:
        """With those that a grammar has left until more comes."""
        return self._unread.number + self._unread.text.count("\n")

    @property
    def may_continue(self) -> bool:
        """Whether the next file of a rotated set may hold the end of this one's last pause."""
        return any(grammar.active and grammar.rotates_mid_pause for grammar in self._grammars)

    def distance_to(self, start: LogStart) -> tuple[float, ...] | None:
        """How badly a file with this start fits as the continuation of this one, or None if it cannot be."""
        return next(filter(None, (grammar.distance_to(start) for grammar in self._grammars)), None)

    def take_over(self, earlier: "StreamReader") -> None:
        """Continue the log that `earlier` read, from the middle of its last pause."""
        for place, (own, theirs) in enumerate(zip(self._grammars, earlier._grammars, strict=True)):
            if theirs.active and theirs.rotates_mid_pause:
                self._grammars[place], earlier._grammars[place] = theirs, own
                theirs.sink, own.sink = self._sink, earlier._sink
                self._sink.current_log = theirs

    def feed(self, data: bytes) -> list[Event]:
        self._read(self._lines.feed(data), more_soon=True)
        return self._sink.take()

    def take_dumps(self) -> list[Dump]:
        dumps, self._sink.dumps = self._sink.dumps, []
        return dumps

    def tick(self) -> list[Event]:
        """Call it each time that all there is has been read."""
        for grammar in self._grammars:
            grammar.tick()
        return self._sink.take()

    def skip_to(self, number: int) -> list[Event]:
        """Count the lines up to this one as read, because they were another program's."""
        if number > self.lines_arrived:
            self._read("")
            self._unread.number = number
        return self._sink.take()

    def flush(self) -> list[Event]:
        """Call it when the input has gone quiet. Gives what is whole but lacks a terminator."""
        self._read("")
        if any(self._lines.partial.endswith(grammar.whole_endings) for grammar in self._grammars):
            self._read(self._lines.take_partial() + "\n")
            self._unread.number -= 1
        for grammar in self._grammars:
            grammar.flush(mid_line=bool(self._lines.partial))
        return self._sink.take(with_skipped=True)

    def finish(self) -> list[Event]:
        self._read(self._lines.feed(b"", final=True))
        if last := (raw := unwrap_lines(self._lines.take_partial())).strip():
            number = self._unread.number = self._unread.number + 1
            short = len(raw) <= LONG_LINE
            if not (short and any(grammar.read_unterminated(number, raw) for grammar in self._grammars)):
                # With no line end, only a tag is known to be whole: a number may have lost digits.
                if short and last.endswith(">"):
                    self._offer(number, last)
                else:
                    self._sink.skip(number, "the last line is cut short")
        for grammar in self._grammars:
            grammar.finish()
        return self._sink.take(with_skipped=True)

    def _read(self, text: str, more_soon: bool = False) -> None:
        unread, sink = self._unread, self._sink
        if clean := self._wrapped or seems_wrapped(text):
            text, wrapped = unwrap_lines(text), text
            self._wrapped = len(text) < len(wrapped) or not text
        unread.extend(text, more_soon)
        fast_paths = [
            each.read_many for each in self._grammars if type(each).read_many is not Grammar.read_many
        ]
        while True:
            while sink.open_dump and unread.position < len(unread.text) and unread.offer(sink.open_dump):
                pass
            for read_many in fast_paths:
                read_many(unread)
                if unread.waiting or unread.position == len(unread.text):
                    unread.extend("", more_soon)
                    return
            if not clean and is_wrapped(unread.text, unread.position):
                unread.replace(unwrap_lines(unread.text[unread.position :]))
                clean = self._wrapped = True
            elif len(line := unread.next_line()) > LONG_LINE:
                self._sink.skip(unread.number, f"a line of more than {LONG_LINE >> 20} MiB")
            elif line := line.rstrip():
                self._offer(unread.number, line)

    def _offer(self, number: int, line: str) -> None:
        for grammar in self._grammars:
            if grammar.read_line(number, line):
                return
        # A prefix that looks like HotSpot's date has stayed until now.
        if (inner := without_prefixes(line)) != line:
            line = inner
            if not line or any(grammar.read_line(number, line) for grammar in self._grammars):
                return
        for grammar in self._grammars:
            if grammar.read_leftover(number, line):
                return
        self._sink.skip(
            number, UNKNOWN_FORM if re.search(COLLECTION, line) else "not output of the collector"
        )


def read_events(data: bytes, name: str = "input") -> list[Event]:
    """The events of one whole stream, with each header as a VmInfo."""
    reader = StreamReader(name)
    events = [e.vm if isinstance(e, LogStart) else e for e in reader.feed(data) + reader.finish()]
    return [event for event in events if event]
