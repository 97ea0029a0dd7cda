"""Picks HotSpot's lines out of a stream."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from tgcview.events.base import Event
from tgcview.formats import lines
from tgcview.formats.hotspot.decorations import JOINT
from tgcview.formats.hotspot.header import BIRTH, SAFEPOINT_STARTS
from tgcview.formats.hotspot.line_shapes import LineShape, form_of
from tgcview.formats.hotspot.sections import NEXT_IDS, Sections

if TYPE_CHECKING:
    from tgcview.formats.hotspot.messages import Messages

# Every line that can begin a log has one of these.
_SIGNS = ("GC(", "[gc", "afepoint", "Using ", "Heap region", "CardTable", "g The Z", "Heuristics", "Min heap")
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


def may_hold_hotspot(text: str) -> bool:
    """A quick look, which lets OpenJ9's logs pass by."""
    return any(sign in text for sign in _SIGNS)


class HotSpotReader:
    def __init__(self, detail: bool, emit: Callable[[Event], None], skip: Callable[[int, str], None]) -> None:
        self.emit, self.skip = emit, skip
        self.active = False
        # Through lambdas, because the next file of a rotated set puts in its own two.
        self.sections = Sections(
            lambda event: self.emit(event), lambda line: self.skip(line, "the end of this pause is missing")
        )
        self._detail = detail
        self._messages: Messages | None = None
        self._id_text, self._id = "", 0
        self._first: tuple[str, int] | None = None
        """The input's first line and how many decorations it has. The next shows whether some were cut off."""
        self._waited: object = None
        self._unprefixed: str | None = None
        self._echo = 0
        """The layout of a second log that the JVM writes to the same stream."""

    def feed(self, number: int, line: str) -> bool:
        """False for a line that is not HotSpot's."""
        if self._take(number, line):
            return True
        if (inner := lines.unwrapped(line).rstrip()) != line and self._take(number, inner):
            return True
        # One at a time, because HotSpot's `time` looks like a collector's prefix.
        for _ in range(4):
            outer, inner = inner, lines.without_one_prefix(inner)
            if outer == inner:
                break
            if self._take(number, inner := lines.unwrapped(inner).rstrip()):
                return True
        if own := self._behind_text(inner):
            # One such line among plain ones has met the application's output. Many have a prefix.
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

    def feed_many(self, number: int, rows: list[str], start: int) -> int:
        """As `feed`, from `start`, which has this number. Gives the place of the first line that it left."""
        if self._detail or self._first or self._echo or not self._messages:
            return start
        sections, id_text, notes = self.sections, "", None
        for place in range(start, len(rows)):
            line = rows[place].rstrip()
            shape = form_of(line)
            kind, gc_id = shape.kind, shape.gc_id
            # Most lines only add to the notes of the collection before them, or say nothing.
            if gc_id:
                if notes and shape.minor and line[gc_id] == id_text:
                    sections.line, sections.shape = line, shape
                    if take := shape.take:
                        take(notes, shape.fields(line))
                    continue
            elif not shape.tagged:
                return place
            elif kind == "noise":
                sections.line, sections.shape = line, shape
                continue
            if len(line) > _LONGEST or not self._take(number + place - start, line, shape):
                return place
            id_text, notes = self._id_text, self._messages.open_notes(self._id)
        return len(rows)

    def tick(self) -> None:
        """Give the pause that has waited since the previous tick for lines that the JVM does not log."""
        self._take_first(0)
        if self._messages:
            output = self._messages.output
            if output.held is self._waited:
                output.release()
            self._waited = output.held

    def settle(self) -> None:
        self._take_first(0)
        self.sections.settle()

    def finish(self) -> None:
        self._take_first(0)
        self.sections.finish()
        self._messages, self._id_text, self.active = None, "", False

    def _behind_text(self, line: str) -> str | None:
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
            shape = form_of(own := line[start:])
            if shape.tagged and (stamp := self.sections.parse(own, shape)):
                # An application may have a logger called gc.
                sure = shape.gc_id or stamp.clock != "none" or shape.kind == "safepoint"
                alike = self.active and shape.brackets == self.sections.shape.brackets
                # The start of a damaged line's decorations is no prefix.
                whole = not self.active or shape.brackets >= self.sections.shape.brackets or self._first
                return own if whole and (sure or alike or BIRTH.match(own[shape.message])) else None
        return None

    def _take(self, number: int, line: str, shape: LineShape | None = None) -> bool:
        shape, sections = shape or form_of(line), self.sections
        if shape.kind == "joined":
            self.skip(number, "lines of HotSpot's log have run together")
            for piece in filter(None, JOINT.split(line)):
                if (its_form := form_of(piece)).kind != "joined":
                    self._take(number, piece, its_form)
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
            and self._echoes(line, shape)
        ):
            self.skip(number, "a second log of the same JVM, with other decorators")
            return True
        if not shape.gc_id:
            return self._plain(number, line, shape)
        id_text = line[shape.gc_id]
        if id_text != self._id_text or shape.word == "Pause":
            if (stamp := sections.parse(line, shape)) is None:
                if self.active:
                    self.skip(number, _DAMAGED)
                return self.active
            if not self.active and self._waits(number, line, shape):
                return True
            self._id_text, self._id = id_text, int(id_text)
            self._messages = sections.place(stamp, self._id, shape.whole_pause)
        sections.line, sections.shape = line, shape
        assert self._messages
        if shape.kind != "inner" and not self._messages.numbered(number, line, shape, self._id, self._detail):
            self.skip(number, _DAMAGED)
        return True

    def _echoes(self, line: str, shape: LineShape) -> bool:
        latest, message = self.sections.shape, line[shape.message]
        same_id = (shape.gc_id and line[shape.gc_id]) == (latest.gc_id and self.sections.line[latest.gc_id])
        if message and same_id and message == self.sections.line[latest.message]:
            self._echo = shape.layout
            return True
        if shape.layout != self._echo:
            return False
        # It goes on alone, as after a restart with other options.
        named = not shape.gc_id and message.startswith("Using ") and BIRTH.match(message)
        if named or (shape.gc_id and int(line[shape.gc_id]) > self._id + NEXT_IDS):
            self._echo = 0
            return False
        return bool(shape.gc_id or shape.tagged)

    def _plain(self, number: int, line: str, shape: LineShape) -> bool:
        sections, message, tagged = self.sections, line[shape.message], shape.tagged
        if line.endswith(_DROPPED):
            self.skip(number, _DROPS)
            if self._messages:
                self._messages.lines_dropped(_DROPS_NOTICE)
            return True
        birth = BIRTH.match(message) if shape.kind == "other" else None
        if birth or not self._messages:
            starts = SAFEPOINT_STARTS if shape.brackets else SAFEPOINT_STARTS[0]
            if not (birth or tagged or message.startswith(starts)):
                return False
            if (stamp := sections.parse(line, shape)) is None:
                return False
            if not self.active and self._waits(number, line, shape):
                return True
            self._messages = sections.place_start(stamp, bool(birth), bool(birth and birth[1]))
            sections.line, sections.shape, self._id_text = line, shape, ""
        earlier, its_form = sections.line, sections.shape
        # Without tags, only their number tells the JVM's brackets from the application's.
        if not tagged and shape.brackets != its_form.brackets:
            return False
        sections.line, sections.shape = line, shape
        understood = self._messages.unnumbered(line, shape, self._detail)
        if understood is False or (tagged and message.startswith("GC(")):
            self.skip(number, _DAMAGED)
        elif understood is None and not (
            tagged or birth or self._untagged(line, shape, earlier[its_form.head])
        ):
            sections.line, sections.shape = earlier, its_form
            return False
        return True

    def _untagged(self, line: str, shape: LineShape, previous: str) -> bool:
        head, message = line[shape.head], line[shape.message]
        if not head:
            return _UNDECORATED.match(message) is not None
        last = head[head.rindex("[") + 1 : -1].strip()
        # A host's name looks like a tag, but is the same on every line.
        other_tags = last[:1].isalpha() and last not in _LEVELS and f"[{last}" not in previous
        return self.sections.parse(line, shape) is not None and not other_tags and not message.startswith("[")

    def _waits(self, number: int, line: str, shape: LineShape) -> bool:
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
