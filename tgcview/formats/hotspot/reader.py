"""Picks HotSpot's lines out of a stream, and divides them into sections at each restart or hole."""

import re
from collections.abc import Callable

from tgcview.events.base import Event
from tgcview.formats import lines
from tgcview.formats.hotspot import decorations, safepoints
from tgcview.formats.hotspot.decorations import LINE, Stamp
from tgcview.formats.hotspot.header import BIRTH, Header, Section
from tgcview.formats.hotspot.messages import Messages
from tgcview.formats.hotspot.output import Output

NEXT_IDS = 4
"""A collection this far past the last one follows it: a few take an id and log nothing."""
MAX_BEHIND = 1000
"""A concurrent cycle keeps its id while young collections take later ones."""

_SIGNS = ("GC(", "[gc", "Using ", "afepoint", "Heap region", "CardTable", "Initializing", "euristics", "Min heap")
_TAGS = re.compile(r"\[(?:gc|safepoint)(?:,[a-z0-9_,]+)? *\]$")
_AMONG_TEXT = re.compile(r"(?:\[[\w:.,+ -]{1,60}\]){1,12} GC\(\d+\) |GC\(\d+\) (?:[YyO]: )?Pause ")
_UNDECORATED = re.compile(
    r"(?:Application time: |Leaving safepoint|Cancelling GC|Failed to allocate|Attempting |Pacer for |Free: \d"
    r"|Heap |Heap$|Metaspace|class space|CDS archive|Compressed |Narrow klass|Large Page|Pre-touch|Periodic GC"
    r"|Concurrent (?:Refinement )?Workers|Alignments: |NUMA |TLAB|.{0,60}(?:\[0x\w+, ?0x\w+.*\)|survivors \(\d+K\))$)"
)
_DAMAGED = "a damaged line of HotSpot's log"
_OUT_OF_ORDER_S = 1.0
"""Threads write their lines a little out of order."""


def may_hold_hotspot(text: str) -> bool:
    """A quick look, which lets OpenJ9's logs pass by."""
    return any(sign in text for sign in _SIGNS)


class HotSpotReader:
    def __init__(self, detail: bool, emit: Callable[[Event], None], skip: Callable[[int, str], None]) -> None:
        self.emit, self.skip = emit, skip
        self.active = False
        self._detail = detail
        self._messages: Messages | None = None
        self._decorations = ""
        self._parsed: tuple[str, Stamp | None] = ("", Stamp())
        self._stamp = Stamp()
        """Of the latest line whose stamp was needed."""
        self._id_text: str | None = None
        self._id = 0
        self._highest: int | None = None
        self._dense = False
        """The ids have come one by one, so a jump is a hole and not the work of grep."""
        self._named = False
        self._waited: object = None

    def feed(self, number: int, line: str) -> bool:
        """False for a line that is not HotSpot's."""
        if self._take(number, line):
            return True
        if (inner := lines.unwrapped(line).rstrip()) != line and self._take(number, inner):
            return True
        # One at a time, because HotSpot's `time` looks like a collector's prefix.
        for _ in range(3):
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

    def distance_to(self, section: Section) -> float | None:
        """How long before that section this reader's input stopped, if that is where it goes on."""
        if not self._messages or self._highest is None or section.born or not section.vm:
            return None
        output = self._messages.output
        if section.vm.clock != output.clock or section.pid != output.first.pid or section.serial is None:
            return None
        offset_s = (output.first.utc_offset_s or 0) - (section.vm.utc_offset_s or 0)
        later_s = (section.time_s or 0) + offset_s - output.time_s(self._last(), self._highest)
        follows = self._highest - MAX_BEHIND <= section.serial <= self._highest + NEXT_IDS
        return abs(later_s) if follows and (later_s > -_OUT_OF_ORDER_S or section.serial >= self._highest) else None

    def tick(self) -> None:
        """Give the pause that has waited since the previous tick for lines that the JVM does not log."""
        if self._messages:
            output = self._messages.output
            if output.held is self._waited:
                output.release()
            self._waited = output.held

    def settle(self) -> None:
        if self._messages:
            self._messages.output.reach(self._last(), self._highest or 0)

    def finish(self) -> None:
        if self._messages:
            self._messages.finish()
            self.settle()
        self._messages, self._highest, self._id_text, self._named = None, None, None, False

    def _take(self, number: int, line: str) -> bool:
        parts = LINE.match(line)
        assert parts
        head, id_text, side, indent, message, word = parts.groups("")
        if not id_text:
            return self._plain(number, line, head, message, word)
        if id_text != self._id_text or word == "Pause":
            if (stamp := self._parse(head)) is None:
                if self.active:
                    self.skip(number, _DAMAGED)
                return self.active
            self._id_text, self._id = id_text, int(id_text)
            self._place(stamp, word == "Pause" and message.startswith(("Pause Young", "Pause Full")))
        self._decorations = head
        assert self._messages
        if len(indent) > 2 and word == "Other:":
            return True
        if not self._messages.numbered(number, line if self._detail else None, self._id, side, message, word):
            self.skip(number, _DAMAGED)
        return True

    def _plain(self, number: int, line: str, head: str, message: str, word: str) -> bool:
        birth = BIRTH.match(message)
        tagged = head.endswith("[gc]") or bool(head and _TAGS.search(head, max(0, len(head) - 80)))
        if birth or not self._messages:
            if not (birth or tagged or (head and message.startswith(safepoints.STARTS))):
                return False
            if (stamp := self._parse(head)) is None:
                return False
            started = self._highest is not None or (self._named and bool(birth and birth[1]))
            if not self._messages or started or not self._just_before(stamp):
                self._begin(stamp, Header())
            if birth and self._messages:
                self._messages.from_birth()
                self._named = self._named or bool(birth[1])
        assert self._messages
        # Without tags, only their number tells the JVM's brackets from the application's.
        if not tagged and not birth and head.count("[") != self._decorations.count("["):
            return False
        previous, self._decorations = self._decorations, head
        understood = self._messages.plain(message, word, line if self._detail else None)
        if understood is False or (tagged and message.startswith("GC(")):
            self.skip(number, _DAMAGED)
        elif understood is None and not (tagged or birth or self._untagged(head, message)):
            self._decorations = previous
            return False
        return True

    def _untagged(self, head: str, message: str) -> bool:
        if not head:
            return _UNDECORATED.match(message) is not None
        last = head[head.rindex("[") + 1 : -1].strip()
        other_tags = last[:1].isalpha() and last not in ("info", "debug", "trace", "warning", "error")
        return self._parse(head) is not None and not other_tags and not message.startswith("[")

    def _place(self, stamp: Stamp, whole_pause: bool) -> None:
        """Begin a section if the collection at hand does not follow from those before."""
        gc_id, highest, id_text = self._id, self._highest, self._id_text
        output = self._messages.output if self._messages else None
        if output is None or stamp.pid != output.first.pid:
            self._begin(stamp, Header())
        elif highest is None:
            if output.born and gc_id > NEXT_IDS:
                self._begin(stamp, output.header)
        elif gc_id < highest and (self._earlier(stamp) or (whole_pause and gc_id < highest - NEXT_IDS)):
            self._begin(stamp, Header())
        elif gc_id > highest + NEXT_IDS and self._dense:
            self._begin(stamp, output.header)
        assert self._messages
        if self._highest is None:
            self._messages.output.first_id = gc_id
        if self._highest is None or gc_id > self._highest:
            self._dense = self._highest is not None and gc_id - self._highest <= 2
            self._highest = gc_id
        self._stamp, self._id_text = stamp, id_text

    def _just_before(self, birth: Stamp) -> bool:
        """Whether the lines so far are of the same start, as at debug level."""
        utc_s, first = birth.utc_s, self._stamp
        return not self._earlier(birth) and (utc_s or 0) - (first.utc_s or 0) < (birth.uptime_s or 5) + 0.01

    def _earlier(self, stamp: Stamp) -> bool:
        now, before = stamp.uptime_s, self._stamp.uptime_s
        if now is None:
            now, before = stamp.utc_s, self._stamp.utc_s
        return now is not None and before is not None and now < before - _OUT_OF_ORDER_S

    def _begin(self, stamp: Stamp, header: Header) -> None:
        self.finish()
        self.active, self._stamp = True, stamp
        output = Output(stamp, header, lambda event: self.emit(event))
        self._messages = Messages(output, self._last, lambda at: self.skip(at, "the end of this pause is missing"))

    def _last(self) -> Stamp:
        return self._parse(self._decorations) or self._stamp

    def _parse(self, head: str) -> Stamp | None:
        if head != self._parsed[0]:
            self._parsed = (head, decorations.stamp(head))
        return self._parsed[1]
