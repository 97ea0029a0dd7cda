# cython: annotation_typing=False, infer_types=True
"""Takes the lines that are HotSpot's, and passes each to the section that it belongs to."""

import re

import cython

from tgcview.formats.base import Grammar
from tgcview.formats.hotspot.decorations import JOINT
from tgcview.formats.hotspot.header import SAFEPOINT_STARTS, STARTUP
from tgcview.formats.hotspot.kinds import DROPPED, ENTERING, INNER, JOINED, OTHER, SAFEPOINT
from tgcview.formats.hotspot.line_shapes import LineShape
from tgcview.formats.hotspot.sections import Sections
from tgcview.formats.lines import LONG_LINE, UnreadText
from tgcview.formats.starts import NEXT_IDS

if not cython.compiled:
    from tgcview.formats.hotspot.line_shapes import masked, shape_of

_UNDECORATED = re.compile(
    r"(?:Application time: |Leaving safepoint|Cancelling GC|Failed to allocate|Attempting |Pacer for |Free: \d"
    r"|Heap |Heap$|Metaspace|class space|CDS archive|Compressed |Narrow klass|Large Page|Pre-touch|Periodic GC"
    r"|Concurrent (?:Refinement )?Workers|Alignments: |NUMA |TLAB|.{0,60}(?:\[0x\w+, ?0x\w+.*\)|survivors \(\d+K\))$)"
)
_LEVELS = ("info", "debug", "trace", "warning", "error")
_DAMAGED = "a damaged line of HotSpot's log"
_DROPS = "the JVM dropped lines here: raise -XX:AsyncLogBufferSize"
_DROPS_NOTICE = (
    "The JVM dropped lines of its log, so pauses may be missing and the totals too low."
    " Raise -XX:AsyncLogBufferSize, or leave out -Xlog:async."
)


class LogLines:
    def __init__(self, grammar: Grammar) -> None:
        self.sections = Sections(grammar.emit, self._unfinished)
        self.first: tuple[str, int] | None = None
        """The input's first line and its number of decorations, held until the next shows if it was cut."""
        self._grammar, self._detail = grammar, grammar.detail
        self._text, self._mask = "", b""
        self._id = 0
        self._placed = False
        """The section of GC(`_id`) is the current one."""
        self._second_layout = 0
        """The layout of a second log that the JVM writes to the same stream."""

    def read(self, unread: UnreadText) -> None:
        """Consumes lines up to the first that is not HotSpot's as it stands."""
        text, start, number, longest = unread.text, unread.position, unread.number, LONG_LINE
        if text is not self._text:
            self._text, self._mask = text, masked(text)
        mask = self._mask
        shape: LineShape | None = None
        while start < len(text):
            # Lines mostly come in the same order, and a comparison is quicker than a look-up.
            previous, shape = shape, None if shape is None else shape.following
            if shape is not None and self._mask.startswith(shape.mask, start):
                end = line_end = start + len(shape.mask) - 1
            else:
                shape, end = None, text.find("\n", start)
                if (line_end := end) < 0 or line_end - start > longest:
                    break
            while end > start and text[end - 1].isspace():
                shape, end = None, end - 1
            line = text[start:end]
            if shape is None:
                shape = shape_of(line, mask[start:end])
                if previous is not None and shape.mask:
                    previous.following = shape
            if not self._take(number + 1, line, shape):
                break
            start, number = line_end + 1, number + 1
        unread.position, unread.number = start, number

    def take(self, number: int, line: str) -> bool:
        """False for a line that is not HotSpot's."""
        return self._take(number, line, shape_of(line, masked(line)))

    def take_first(self, decorations: int) -> None:
        if self.first is not None:
            (line, own), self.first = self.first, None
            if own < decorations:
                self._grammar.skip(1, "the first line is cut short")
            else:
                self.take(1, line)

    def finish(self) -> None:
        self.take_first(0)
        self.sections.finish()
        self._placed, self._text, self._mask = False, "", b""

    def _take(self, number: int, line: str, shape: LineShape) -> bool:
        sections, grammar, gc_id = self.sections, self._grammar, shape.gc_id(line)
        if shape.kind >= JOINED:
            if shape.kind == JOINED:
                self._take_joined(number, line)
            return shape.kind == JOINED
        if self.first is not None:
            own = (gc_id >= 0 or shape.tagged) and not self.first[0].endswith(shape.message(line))
            self.take_first(shape.brackets if own else 0)
        if (
            shape.layout != sections.shape.layout
            and shape.layout
            and sections.messages is not None
            and self._in_second_log(line, shape)
        ):
            grammar.skip(number, "a second log of the same JVM, with other decorators")
            return True
        if gc_id < 0:
            return self._take_unnumbered(number, line, shape)
        if gc_id != self._id or not self._placed or shape.of_pause:
            stamp = sections.stamps.read(line, shape)
            if stamp is None:
                if grammar.active:
                    grammar.skip(number, _DAMAGED)
                return grammar.active
            if not grammar.active and self._hold_first(number, line, shape):
                return True
            self._id, self._placed = gc_id, True
            sections.place(stamp, gc_id, shape.whole_pause)
        sections.line, sections.shape = line, shape
        assert sections.messages is not None
        if shape.kind != INNER and not sections.messages.numbered(number, line, shape, gc_id, self._detail):
            grammar.skip(number, _DAMAGED)
        return True

    def _take_joined(self, number: int, line: str) -> None:
        self._grammar.skip(number, "lines of HotSpot's log have run together")
        for piece in JOINT.split(line):
            shape = shape_of(piece, masked(piece))
            if piece and shape.kind != JOINED:
                self._take(number, piece, shape)

    def _in_second_log(self, line: str, shape: LineShape) -> bool:
        latest, its_shape = self.sections.line, self.sections.shape
        message, gc_id = shape.message(line), shape.gc_id(line)
        if message and gc_id == its_shape.gc_id(latest) and message == its_shape.message(latest):
            self._second_layout = shape.layout
            return True
        if shape.layout != self._second_layout:
            return False
        # The second log is now the only one, as after a restart with other options.
        named = gc_id < 0 and message.startswith("Using ") and STARTUP.match(message)
        if named or gc_id > self._id + NEXT_IDS:
            self._second_layout = 0
            return False
        return gc_id >= 0 or shape.tagged

    def _take_unnumbered(self, number: int, line: str, shape: LineShape) -> bool:
        sections, messages, tagged = self.sections, self.sections.messages, shape.tagged
        if shape.kind == DROPPED:
            self._grammar.skip(number, _DROPS)
            if messages is not None:
                messages.lines_dropped(_DROPS_NOTICE)
            return True
        startup = STARTUP.match(shape.message(line)) if shape.kind == OTHER else None
        if startup or messages is None:
            # Java 8 writes the line that says how long threads were stopped too, but without brackets.
            starts = SAFEPOINT_STARTS if shape.brackets else SAFEPOINT_STARTS[0]
            if not (startup or tagged or shape.kind == ENTERING or shape.message(line).startswith(starts)):
                return False
            stamp = sections.stamps.read(line, shape)
            if stamp is None:
                return False
            if not self._grammar.active and self._hold_first(number, line, shape):
                return True
            messages = sections.place_start(stamp, bool(startup), bool(startup and startup[1]))
            sections.line, sections.shape, self._placed = line, shape, False
        earlier, its_shape = sections.line, sections.shape
        # Without tags, only the number of brackets tells the JVM's lines from the application's.
        if not tagged and shape.brackets != its_shape.brackets:
            return False
        if shape.kind in (SAFEPOINT, ENTERING) and not sections.has_collections():
            stamp = sections.stamps.read(line, shape)
            messages = messages if stamp is None else sections.place_safepoint(stamp)
        sections.line, sections.shape = line, shape
        understood = messages.unnumbered(line, shape, self._detail)
        if understood is False or (tagged and line.startswith("GC(", shape.message_start)):
            self._grammar.skip(number, _DAMAGED)
        elif understood is None and not (
            tagged or startup or self._looks_like_hotspot(line, shape, earlier[: its_shape.head_end])
        ):
            sections.line, sections.shape = earlier, its_shape
            return False
        return True

    def _looks_like_hotspot(self, line: str, shape: LineShape, previous: str) -> bool:
        head, message = line[: shape.head_end], shape.message(line)
        if not head:
            return _UNDECORATED.match(message) is not None
        last = head[head.rindex("[") + 1 : len(head) - 1].strip()
        # A host's name looks like a tag, but is the same on every line.
        other_tags = last[:1].isalpha() and last not in _LEVELS and f"[{last}" not in previous
        if other_tags or message.startswith("["):
            return False
        return self.sections.stamps.read(line, shape) is not None

    def _hold_first(self, number: int, line: str, shape: LineShape) -> bool:
        if number == 1:
            self.first = (line, shape.brackets)
        self._grammar.active = True
        return self.first is not None

    def _unfinished(self, number: int) -> None:
        self._grammar.skip(number, "the end of this pause is missing")
