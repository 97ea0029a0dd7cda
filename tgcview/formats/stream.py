"""Reads whatever a VM wrote to one file: its GC log, -Xtgc, dump messages and the application's output."""

import re

from tgcview.events.base import Event
from tgcview.events.gc import Pause
from tgcview.events.vm import Incident, Skipped
from tgcview.formats import lines
from tgcview.formats.dumps import DumpReader
from tgcview.formats.hotspot.reader import HotSpotReader, may_hold_hotspot
from tgcview.formats.tgc import TgcReader
from tgcview.formats.verbosegc.elements import TAG
from tgcview.formats.verbosegc.framing import KNOWN, OPENERS, Framer
from tgcview.formats.verbosegc.header import Opening

LONG_LINE = 1 << 20
_LONGEST_PAUSE = 1 << 16
"""How far ahead to look for the end of a pause that could be taken in one step."""

_SLACK_S = 0.5
_NEXT = re.compile(r"(\n*+)(?:<([a-z-]++) )?")
_KNOWN_TAG = re.compile(rf"</?(?:{'|'.join(KNOWN)})[ >]")
_DECLARATION = re.compile(r"\s*+(?:<\?xml[^>]*+>|<!--.*-->\s*$)")
_WHOLE_ENDS = ("ms", "s", ")", "}")
"""A line of HotSpot's that ends so has lost no digits."""
_FOREIGN = "not output of the collector"


class StreamReader:
    """Feed it bytes in pieces of any size. A log's header comes out as an Opening."""

    def __init__(self, name: str, detail: bool = True) -> None:
        """Without `detail`, pauses lack what only the view of a single one shows, and come faster."""
        self.hotspot = HotSpotReader(detail, self._append, self._skip)
        self._name = name
        self._lines = lines.Lines(name)
        self._framer = Framer(name, detail, self._emit, self._skip)
        self._trace = TgcReader()
        self._dumps = DumpReader()
        self._tracing = False
        self._verbose_gc = False
        """Once there is some, only lines that are not part of a familiar pause are offered to HotSpot's reader."""
        self._number = 0
        self._begun = ""
        """The start of a pause, kept so that it can be taken in one step when its end comes."""
        self._events: list[Event] = []
        self._skipping: Skipped | None = None

    @property
    def lines_read(self) -> int:
        return self._number

    def feed(self, data: bytes) -> list[Event]:
        self._sort(self._lines.feed(data), more_soon=True)
        return self._take()

    def take_over(self, earlier: "StreamReader") -> None:
        """Go on where that reader is in a HotSpot log, which rotates at any line, even inside a pause."""
        self.hotspot, earlier.hotspot = earlier.hotspot, self.hotspot
        for reader in (self, earlier):
            reader.hotspot.emit, reader.hotspot.skip = reader._append, reader._skip

    def tick(self) -> list[Event]:
        """Call it each time that all there is has been read. HotSpot's pauses then wait for no more than one."""
        self.hotspot.tick()
        return self._take()

    def skip_to(self, number: int) -> list[Event]:
        """The lines up to this one were another program's."""
        if number > self._number + self._begun.count("\n"):
            self._read("")
            self._number = number
        return self._take()

    def settle(self) -> list[Event]:
        """The input has gone quiet, though it may go on: give what is whole but lacks a terminator."""
        self._read("")
        if self._lines.partial.endswith(("/>", "</af>", "</sys>", "</con>", "</gc-op>", "</verbosegc>")):
            self._read(self._lines.take_partial() + "\n")
            self._number -= 1
        if not self._lines.partial:
            self._flush_trace()
        self.hotspot.settle()
        self._flush_skipped()
        return self._take()

    def finish(self) -> list[Event]:
        self._sort(self._lines.feed(b"", final=True))
        raw = self._lines.partial.rstrip()
        if len(raw) <= LONG_LINE and raw.endswith(_WHOLE_ENDS) and self.hotspot.feed(self._number + 1, raw):
            self._number += 1
            self._lines.take_partial()
        # With no line end, only a tag shows that it is whole: a number may have lost digits.
        if last := lines.unwrapped(lines.without_prefixes(self._lines.take_partial())).strip():
            self._number += 1
            if len(last) <= LONG_LINE and last.endswith(">"):
                self._line(last)
            else:
                self._skip(self._number, "the last line is cut short")
        self._framer.finish()
        self.hotspot.finish()
        self._flush_trace()
        self._flush_skipped()
        return self._take()

    def _sort(self, text: str, more_soon: bool = False) -> None:
        """HotSpot's lines go to its reader, and the stretches between them to `_read`."""
        if not self.hotspot.active and (self._verbose_gc or not may_hold_hotspot(text)):
            self._read(text, more_soon)
            return
        if self._begun:
            self._read("")
        take = self.hotspot.feed
        others: list[str] = []
        rows, place = text.split("\n")[:-1], 0
        while place < len(rows):
            if others and (self.hotspot.active or may_hold_hotspot(rows[place])):
                self._read("".join(others))
                others = []
            start, place = place, self.hotspot.feed_many(self._number + 1, rows, place)
            self._number += place - start
            if place == len(rows):
                break
            line, place = rows[place], place + 1
            if len(line) <= LONG_LINE and take(self._number + len(others) + 1, line.rstrip()):
                self._number += 1
            else:
                others.append(line + "\n")
        self._read("".join(others), more_soon)

    def _read(self, text: str, more_soon: bool = False) -> None:
        if lines.has_prefix(text):
            text = lines.without_prefixes(text)
        text, self._begun = self._begun + text, ""
        framer, position, length = self._framer, 0, len(text)
        while position < length:
            ahead = _NEXT.match(text, position)
            assert ahead
            blank, name = ahead.groups()
            if blank:
                position += len(blank)
                self._number += len(blank)
            if not framer.between_pauses:
                if blank:
                    framer.blank(self._number)
            elif name in OPENERS:
                if end := _end_of(name, text, position):
                    whole = text[position:end]
                    count = whole.count("\n")
                    self._number += count
                    if framer.whole(whole, count):
                        position = end
                        continue
                    self._number -= count
                elif more_soon and length - position < _LONGEST_PAUSE:
                    self._begun = text[position:]
                    return
            if position < length:
                end = text.index("\n", position)
                line = text[position:end]
                position = end + 1
                self._number += 1
                if len(line) > LONG_LINE:
                    self._skip(self._number, f"a line of more than {LONG_LINE >> 20} MiB")
                elif not (self._verbose_gc and self._is_hotspots(line)):
                    self._line(lines.unwrapped(lines.without_prefixes(line)).rstrip())

    def _is_hotspots(self, line: str) -> bool:
        return (self.hotspot.active or may_hold_hotspot(line)) and self.hotspot.feed(
            self._number, line.rstrip()
        )

    def _line(self, line: str) -> None:
        if declaration := _DECLARATION.match(line):
            line = line[declaration.end() :]
        if not line:
            return
        tags = _tags(line, 0)
        only_tags = bool(tags) and tags[-1].end() == len(line)
        if not (only_tags and tags[0][2] in KNOWN):
            if self._trace.feed(line):
                self._tracing = True
                self._events += self._trace.take()
                return
            if incident := self._dumps.feed(line):
                if isinstance(incident, Incident):
                    self.hotspot.settle()
                    self._emit(incident)
                return
            if not only_tags:
                tags = _tags_among_text(line)
                self._skip(self._number, "other text on a line of verbose GC" if tags else _why(line))
        for tag in tags:
            self._framer.tag(self._number, tag)

    def _emit(self, event: Event) -> None:
        if (self.hotspot.active or not self._verbose_gc) and isinstance(event, Pause | Opening):
            self._verbose_gc = True
            self.hotspot.finish()
        if self._tracing and isinstance(event, Pause | Opening):
            self._flush_trace()
        if (
            type(event) is Pause
            and event.end_s
            and abs(event.end_s - event.time_s - event.duration_ms / 1000) > _SLACK_S
        ):
            self._skip(
                self._number, "a pause's start and end do not fit: lines are missing, or the clock stepped"
            )
        self._append(event)

    def _append(self, event: Event) -> None:
        if self._skipping:
            self._flush_skipped()
        self._events.append(event)

    def _flush_trace(self) -> None:
        self._trace.flush()
        self._events += self._trace.take()
        self._tracing = False

    def _skip(self, number: int, reason: str) -> None:
        """Neighbouring lines that are skipped for one reason make one event."""
        run = self._skipping
        if run and run.reason == reason and run.line <= number <= run.line + run.lines:
            self._skipping = Skipped(self._name, run.line, max(run.lines, number - run.line + 1), reason)
        else:
            self._flush_skipped()
            self._skipping = Skipped(self._name, number, 1, reason)

    def _flush_skipped(self) -> None:
        if self._skipping:
            self._events.append(self._skipping)
            self._skipping = None

    def _take(self) -> list[Event]:
        events, self._events = self._events, []
        return events


def read_events(data: bytes, name: str = "input") -> list[Event]:
    """The events of one whole stream, with each header as a VmInfo."""
    reader = StreamReader(name)
    events = [e.vm if isinstance(e, Opening) else e for e in reader.feed(data) + reader.finish()]
    return [event for event in events if event]


def _end_of(name: str, text: str, start: int) -> int:
    """Where the pause or stanza that begins at `start` would end if it is undamaged, or 0."""
    limit = start + _LONGEST_PAUSE
    if name == "exclusive-start":
        last = text.find("\n<exclusive-end ", start, limit)
    else:
        end = text.index("\n", start)
        if text[end - 2] == "/":
            return end + 1
        last = text.find(f"\n</{name}>", start, limit)
    return last + 1 and text.index("\n", last + 1) + 1


def _tags(line: str, position: int) -> list[re.Match[str]]:
    tags = []
    while tag := TAG.match(line, position):
        tags.append(tag)
        position = tag.end()
    return tags


def _tags_among_text(line: str) -> list[re.Match[str]]:
    """Output with no line end of its own shares a line with the tag that follows it."""
    if "<" not in line:
        return []
    starts = [found.start() for found, _ in zip(_KNOWN_TAG.finditer(line), range(8), strict=False)]
    return [tag for start in starts if (tag := TAG.match(line, start))]


def _why(line: str) -> str:
    return "a damaged line of verbose GC" if _KNOWN_TAG.match(line.lstrip()) else _FOREIGN
