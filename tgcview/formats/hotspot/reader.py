"""Picks HotSpot's lines out of a stream."""

import re
from collections.abc import Callable

from tgcview.events.base import Event
from tgcview.formats import lines
from tgcview.formats.hotspot import safepoints
from tgcview.formats.hotspot.decorations import LINE
from tgcview.formats.hotspot.header import BIRTH
from tgcview.formats.hotspot.messages import Messages
from tgcview.formats.hotspot.sections import Sections

# Every line that can begin a log has one of these.
_SIGNS = ("GC(", "[gc", "afepoint", "Using ", "Heap region", "CardTable", "g The Z", "Heuristics", "Min heap")
_TAGS = re.compile(r"\[(?:gc|safepoint)(?:,[a-z0-9_,]+)? *\]$")
_AMONG_TEXT = re.compile(r"(?:\[[\w:.,+ -]{1,60}\]){1,12} GC\(\d+\) |GC\(\d+\) (?:[YyO]: )?Pause ")
_UNDECORATED = re.compile(
    r"(?:Application time: |Leaving safepoint|Cancelling GC|Failed to allocate|Attempting |Pacer for |Free: \d"
    r"|Heap |Heap$|Metaspace|class space|CDS archive|Compressed |Narrow klass|Large Page|Pre-touch|Periodic GC"
    r"|Concurrent (?:Refinement )?Workers|Alignments: |NUMA |TLAB|.{0,60}(?:\[0x\w+, ?0x\w+.*\)|survivors \(\d+K\))$)"
)
_LEVELS = ("info", "debug", "trace", "warning", "error")
_DAMAGED = "a damaged line of HotSpot's log"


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
        # Output with no line end of its own shares a line with what follows it.
        if self.active and "GC(" in inner and (found := _AMONG_TEXT.search(inner, 1)):
            self.skip(number, "other text on a line of HotSpot's log")
            self._take(number, inner[found.start() :])
            return True
        return False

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

    def _take(self, number: int, line: str) -> bool:
        parts = LINE.match(line)
        assert parts
        head, id_text, side, indent, message, word = parts.groups("")
        sections = self.sections
        if self._first:
            self._take_first(head.count("[") if id_text or _TAGS.search(head) else 0)
        if not id_text:
            return self._plain(number, line, head, message, word)
        if id_text != self._id_text or word == "Pause":
            if (stamp := sections.parse(head)) is None:
                if self.active:
                    self.skip(number, _DAMAGED)
                return self.active
            if self._waits(number, line, head):
                return True
            self._id_text, self._id = id_text, int(id_text)
            self._messages = sections.place(
                stamp, self._id, message.startswith(("Pause Young", "Pause Full"))
            )
        sections.head = head
        assert self._messages
        if word == "Other:" and len(indent) > 2:
            return True
        if not self._messages.numbered(number, line if self._detail else None, self._id, side, message, word):
            self.skip(number, _DAMAGED)
        return True

    def _plain(self, number: int, line: str, head: str, message: str, word: str) -> bool:
        sections, birth = self.sections, BIRTH.match(message)
        tagged = bool(head and _TAGS.search(head, max(0, len(head) - 80)))
        if birth or not self._messages:
            if not (
                birth or tagged or message.startswith(safepoints.STARTS if head else safepoints.STARTS[0])
            ):
                return False
            if (stamp := sections.parse(head)) is None:
                return False
            if self._waits(number, line, head):
                return True
            self._messages = sections.place_start(stamp, bool(birth), bool(birth and birth[1]))
            sections.head, self._id_text = head, ""
        # Without tags, only their number tells the JVM's brackets from the application's.
        if not tagged and head.count("[") != sections.head.count("["):
            return False
        previous, sections.head = sections.head, head
        understood = self._messages.plain(message, word, line if self._detail else None)
        if understood is False or (tagged and message.startswith("GC(")):
            self.skip(number, _DAMAGED)
        elif understood is None and not (tagged or birth or self._untagged(head, previous, message)):
            sections.head = previous
            return False
        return True

    def _untagged(self, head: str, previous: str, message: str) -> bool:
        if not head:
            return _UNDECORATED.match(message) is not None
        last = head[head.rindex("[") + 1 : -1].strip()
        # A host's name looks like a tag, but is the same on every line.
        other_tags = last[:1].isalpha() and last not in _LEVELS and f"[{last}" not in previous
        return self.sections.parse(head) is not None and not other_tags and not message.startswith("[")

    def _waits(self, number: int, line: str, head: str) -> bool:
        if number == 1 and not self.active:
            self._first = (line, head.count("["))
        self.active = True
        return self._first is not None

    def _take_first(self, decorations: int) -> None:
        if self._first:
            (line, own), self._first = self._first, None
            if own < decorations:
                self.skip(1, "the first line is cut short")
            else:
                self._take(1, line)
