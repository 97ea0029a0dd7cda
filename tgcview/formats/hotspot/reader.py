"""Picks HotSpot's lines out of a stream."""

import re
from typing import TYPE_CHECKING

from tgcview.events.base import Event
from tgcview.events.gc import Work
from tgcview.events.vm import Incident
from tgcview.formats import wrapping
from tgcview.formats.base import Grammar, Sink
from tgcview.formats.hotspot.decorations import JOINT
from tgcview.formats.hotspot.header import SAFEPOINT_STARTS, STARTUP
from tgcview.formats.hotspot.line_shapes import LineShape, shape_of
from tgcview.formats.hotspot.sections import Sections
from tgcview.formats.lines import LONG_LINE, UnreadText
from tgcview.formats.starts import NEXT_IDS, LogStart, Section

if TYPE_CHECKING:
    from tgcview.formats.hotspot.messages import Messages

_SIGNS = (
    *("GC(", "[gc", "afepoint", "Total time", "Using ", "Heap region", "CardTable", "g The Z"),
    *("Heuristics", "Min heap", " messages dropped"),
)
"""Every line that can begin a log has one of these."""
_WHOLE_ENDS = ("ms", "s", ")", "}")
"""A line that ends with one of these has lost no digits."""
_TAGS = re.compile(r"\[(?:gc|safepoint)(?:,[a-z0-9_,]{1,80})? {0,80}\](?= |$)")
_AMONG_TEXT = re.compile(r"(?:\[[\w:.,+ -]{1,60}\]){1,12} GC\(\d+\) |GC\(\d+\) (?:[YyO]: )?Pause ")
_UNDECORATED = re.compile(
    r"(?:Application time: |Leaving safepoint|Cancelling GC|Failed to allocate|Attempting |Pacer for |Free: \d"
    r"|Heap |Heap$|Metaspace|class space|CDS archive|Compressed |Narrow klass|Large Page|Pre-touch|Periodic GC"
    r"|Concurrent (?:Refinement )?Workers|Alignments: |NUMA |TLAB|.{0,60}(?:\[0x\w+, ?0x\w+.*\)|survivors \(\d+K\))$)"
)
_LEVELS = ("info", "debug", "trace", "warning", "error")
_LONGEST = 1000
_MIXED = "other text on a line of HotSpot's log"
_DAMAGED = "a damaged line of HotSpot's log"
_DROPPED = " messages dropped due to async logging"
_DROPS = "the JVM dropped lines here: raise -XX:AsyncLogBufferSize"
_DROPS_NOTICE = (
    "The JVM dropped lines of its log, so pauses may be missing and the totals too low."
    " Raise -XX:AsyncLogBufferSize, or leave out -Xlog:async."
)


class HotSpotGrammar(Grammar):
    """Unwraps lines itself, because HotSpot's `time` decoration looks like a log collector's prefix."""

    rotates_mid_pause = True

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self.sections = Sections(self.emit, lambda line: self.skip(line, "the end of this pause is missing"))
        self._messages: Messages | None = None
        self._id_text, self._id = "", 0
        self._first: tuple[str, int] | None = None
        """The input's first line and its number of decorations, held until the next shows if it was cut."""
        self._held_at_last_tick: object = None
        self._unprefixed: str | None = None
        self._without_signs: str | None = None
        self._second_layout = 0
        """The layout of a second log that the JVM writes to the same stream."""

    def read_many(self, unread: UnreadText) -> None:
        if not self.active and (unread.text is self._without_signs or not self._may_begin(unread)):
            return
        rows, start = unread.rows()
        place, first_number = start, unread.number + 1 - start
        while (place := self._read_plain_rows(first_number, rows, place)) < len(rows):
            if len(rows[place]) > LONG_LINE or not self._read_wrapped(
                first_number + place, rows[place].rstrip()
            ):
                break
            place += 1
        unread.number += place - start
        unread.position += sum(map(len, rows[start:place])) + place - start

    def read_unterminated(self, number: int, line: str) -> bool:
        line = line.rstrip()
        return line.endswith(_WHOLE_ENDS) and self._read_wrapped(number, line)

    def before(self, event: Event) -> None:
        if isinstance(event, LogStart | Work):
            self.finish()
        elif isinstance(event, Incident):
            self.flush(mid_line=False)

    def distance_to(self, start: LogStart) -> tuple[float, ...] | None:
        return self.sections.distance_to(start) if isinstance(start, Section) else None

    def _may_begin(self, unread: UnreadText) -> bool:
        """Searches all the text at once, but only one line beside another log, whose fast path skips most."""
        text, start = unread.text, unread.position
        ahead = text[start : text.index("\n", start) if self.sink.current_log else None]
        found = any(map(ahead.__contains__, _SIGNS))
        self._without_signs = None if found or self.sink.current_log else text
        return found

    def _read_wrapped(self, number: int, line: str) -> bool:
        """False for a line that is not HotSpot's."""
        if self._take(number, line):
            return True
        if (inner := wrapping.without_json(line).rstrip()) != line and self._take(number, inner):
            return True
        # Remove one prefix at a time, so that a `time` decoration stays.
        for _ in range(4):
            outer, inner = inner, wrapping.without_one_prefix(inner)
            if outer == inner:
                break
            if self._take(number, inner := wrapping.without_json(inner).rstrip()):
                return True
        if own := self._without_leading_text(inner):
            # Unknown text before a single line is the application's. Before every line, it is a prefix.
            if self.active and self.sections.line is not self._unprefixed:
                self.skip(number, _MIXED)
            self._unprefixed = own
            return self._take(number, own)
        # Output with no line end of its own shares a line with what follows it.
        if self.active and "GC(" in inner and (found := _AMONG_TEXT.search(inner, 1)):
            self.skip(number, _MIXED)
            self._take(number, inner[found.start() :])
            return True
        return False

    def _read_plain_rows(self, first_number: int, rows: list[str], start: int) -> int:
        """The fast path, for lines with no wrapping. Returns the index of the first row that it did not read."""
        if self.detail or self._first or self._second_layout or not self._messages:
            return start
        sections, id_text, details = self.sections, "", None
        for place in range(start, len(rows)):
            line = rows[place].rstrip()
            shape = shape_of(line)
            kind, gc_id = shape.kind, shape.gc_id
            # Most lines only add a detail to the current collection, or are of no interest.
            if gc_id:
                if details and shape.minor and line[gc_id] == id_text:
                    sections.line, sections.shape = line, shape
                    if take := shape.take:
                        take(details, shape.fields(line))
                    continue
            elif not shape.tagged:
                return place
            elif kind == "noise":
                sections.line, sections.shape = line, shape
                continue
            if len(line) > _LONGEST or not self._take(first_number + place, line, shape):
                return place
            id_text, details = self._id_text, self._messages.open_details(self._id)
        return len(rows)

    def tick(self) -> None:
        """Emit a pause that has waited a whole tick for its CPU and safepoint lines, which may not be logged."""
        self._take_first(0)
        if self._messages:
            output = self._messages.output
            if output.held is self._held_at_last_tick:
                output.release()
            self._held_at_last_tick = output.held

    def flush(self, mid_line: bool) -> None:
        self._take_first(0)
        self.sections.flush()

    def finish(self) -> None:
        self._take_first(0)
        self.sections.finish()
        self._messages, self._id_text, self.active = None, "", False

    def _without_leading_text(self, line: str) -> str | None:
        """A line with HotSpot's tags, without whatever stands in front of its decorations."""
        if not (tags := _TAGS.search(line, 1, _LONGEST)):
            return None
        starts = [tags.start()]
        while (
            len(starts) < 12
            and line.endswith("]", 0, starts[-1])
            and (at := line.rfind("[", 0, starts[-1])) > 0
        ):
            starts.append(at)
        for start in reversed(starts):
            shape = shape_of(own := line[start:])
            if shape.tagged and (stamp := self.sections.parse(own, shape)):
                # An application may have a logger called gc.
                sure = shape.gc_id or stamp.clock != "none" or shape.kind == "safepoint"
                alike = self.active and shape.brackets == self.sections.shape.brackets
                # The start of a damaged line's decorations is no prefix.
                whole = not self.active or shape.brackets >= self.sections.shape.brackets or self._first
                return own if whole and (sure or alike or STARTUP.match(own[shape.message])) else None
        return None

    def _take(self, number: int, line: str, shape: LineShape | None = None) -> bool:
        shape, sections = shape or shape_of(line), self.sections
        if shape.kind == "joined":
            self.skip(number, "lines of HotSpot's log have run together")
            for piece in filter(None, JOINT.split(line)):
                if (its_shape := shape_of(piece)).kind != "joined":
                    self._take(number, piece, its_shape)
            return True
        if self._first:
            own = shape.gc_id or shape.tagged
            self._take_first(
                shape.brackets if own and not self._first[0].endswith(line[shape.message]) else 0
            )
        if (
            shape.layout != sections.shape.layout
            and shape.layout
            and self._messages
            and self._in_second_log(line, shape)
        ):
            self.skip(number, "a second log of the same JVM, with other decorators")
            return True
        if not shape.gc_id:
            return self._take_unnumbered(number, line, shape)
        id_text = line[shape.gc_id]
        if id_text != self._id_text or shape.word == "Pause":
            if (stamp := sections.parse(line, shape)) is None:
                if self.active:
                    self.skip(number, _DAMAGED)
                return self.active
            if not self.active and self._hold_first(number, line, shape):
                return True
            self._id_text, self._id = id_text, int(id_text)
            self._messages = sections.place(stamp, self._id, shape.whole_pause)
        sections.line, sections.shape = line, shape
        assert self._messages
        if shape.kind != "inner" and not self._messages.numbered(number, line, shape, self._id, self.detail):
            self.skip(number, _DAMAGED)
        return True

    def _in_second_log(self, line: str, shape: LineShape) -> bool:
        latest, message = self.sections.shape, line[shape.message]
        same_id = (shape.gc_id and line[shape.gc_id]) == (latest.gc_id and self.sections.line[latest.gc_id])
        if message and same_id and message == self.sections.line[latest.message]:
            self._second_layout = shape.layout
            return True
        if shape.layout != self._second_layout:
            return False
        # The second log is now the only one, as after a restart with other options.
        named = not shape.gc_id and message.startswith("Using ") and STARTUP.match(message)
        if named or (shape.gc_id and int(line[shape.gc_id]) > self._id + NEXT_IDS):
            self._second_layout = 0
            return False
        return bool(shape.gc_id or shape.tagged)

    def _take_unnumbered(self, number: int, line: str, shape: LineShape) -> bool:
        sections, message, tagged = self.sections, line[shape.message], shape.tagged
        if line.endswith(_DROPPED):
            self.skip(number, _DROPS)
            if self._messages:
                self._messages.lines_dropped(_DROPS_NOTICE)
            return True
        startup = STARTUP.match(message) if shape.kind == "other" else None
        if startup or not self._messages:
            starts = SAFEPOINT_STARTS if shape.brackets else SAFEPOINT_STARTS[0]
            if not (startup or tagged or message.startswith(starts)):
                return False
            if (stamp := sections.parse(line, shape)) is None:
                return False
            if not self.active and self._hold_first(number, line, shape):
                return True
            self._messages = sections.place_start(stamp, bool(startup), bool(startup and startup[1]))
            sections.line, sections.shape, self._id_text = line, shape, ""
        earlier, its_shape = sections.line, sections.shape
        # Without tags, only the number of brackets tells the JVM's lines from the application's.
        if not tagged and shape.brackets != its_shape.brackets:
            return False
        sections.line, sections.shape = line, shape
        understood = self._messages.unnumbered(line, shape, self.detail)
        if understood is False or (tagged and message.startswith("GC(")):
            self.skip(number, _DAMAGED)
        elif understood is None and not (
            tagged or startup or self._looks_like_hotspot(line, shape, earlier[its_shape.head])
        ):
            sections.line, sections.shape = earlier, its_shape
            return False
        return True

    def _looks_like_hotspot(self, line: str, shape: LineShape, previous: str) -> bool:
        head, message = line[shape.head], line[shape.message]
        if not head:
            return _UNDECORATED.match(message) is not None
        last = head[head.rindex("[") + 1 : -1].strip()
        # A host's name looks like a tag, but is the same on every line.
        other_tags = last[:1].isalpha() and last not in _LEVELS and f"[{last}" not in previous
        return self.sections.parse(line, shape) is not None and not other_tags and not message.startswith("[")

    def _hold_first(self, number: int, line: str, shape: LineShape) -> bool:
        if number == 1:
            self._first = (line, shape.brackets)
        self.active = True
        return self._first is not None

    def _take_first(self, decorations: int) -> None:
        if self._first:
            (line, own), self._first = self._first, None
            if own < decorations:
                self.skip(1, "the first line is cut short")
            else:
                self._take(1, line)
