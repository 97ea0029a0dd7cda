"""Picks the lines of OpenJ9's verbose GC out of a stream."""

import re
from itertools import islice

from tgcview.errors import TgcviewError
from tgcview.events.gc import Pause, Work
from tgcview.events.vm import Notice
from tgcview.formats.base import Grammar, Sink
from tgcview.formats.lines import UnreadText
from tgcview.formats.starts import LogStart
from tgcview.formats.verbosegc.blocks import Blocks, Piece
from tgcview.formats.verbosegc.elements import TAG, Element
from tgcview.formats.verbosegc.framing import STRAY, Excess, check_depth
from tgcview.formats.verbosegc.header import read_header
from tgcview.formats.verbosegc.names import KNOWN, is_foreign
from tgcview.formats.verbosegc.quoted import Quoted
from tgcview.formats.verbosegc.shapes import SHAPES

_SLACK_S = 0.5
_NAME = re.compile(r"</?([a-z-]++)[ >]")
_DECLARATION = re.compile(r"\s*+(?:<\?xml[^>]*+>|<!--.*-->\s*$)")
_VERSION = re.compile(r'\sversion="([^"]*)"')
_TIMED_BY_GC_END = (
    "Pauses that lack their exclusive-start and exclusive-end lines are timed by gc-end,"
    " so they may have been longer. Give the whole log for exact figures."
)


class VerboseGcGrammar(Grammar):
    whole_endings = ("/>", "</af>", "</sys>", "</con>", "</gc-op>", "</verbosegc>")

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._shapes = SHAPES[detail]
        self._blocks = Blocks(self._shapes.knows, self._read_block)
        self._foreign_depth = 0
        self._version: str | None = None
        self._pending_start: LogStart | None = LogStart(None, None, None)
        self._noticed = False

    def read_many(self, unread: UnreadText) -> None:
        try:
            self._blocks.take(unread, unread.more_soon and self.sink.current_log is self)
        except Excess as excess:
            raise self._refusal(self._blocks.number, excess) from None

    def read_line(self, number: int, line: str) -> bool:
        """A line that is not as the VM writes it, such as one with several tags."""
        if "<" not in line:
            return False
        tags = _only_tags(line)
        if tags is None or (tags and tags[0][2] not in KNOWN):
            return False
        self._take_tags(number, tags)
        return True

    def read_leftover(self, number: int, line: str) -> bool:
        """Unknown elements, damaged tags, and tags that follow output with no line end of its own."""
        if "<" not in line:
            return False
        if (tags := _only_tags(line)) is None:
            starts = list(islice((found.start() for found in _NAME.finditer(line) if found[1] in KNOWN), 8))
            tags = [tag for start in starts if (tag := TAG.match(line, start))]
            if tags:
                self.skip(number, "other text on a line of verbose GC")
            elif starts and not line[: starts[0]].strip():
                self.skip(number, "a damaged line of verbose GC")
            else:
                return False
        self._take_tags(number, tags)
        return True

    def finish(self) -> None:
        try:
            self._blocks.end()
        except Excess as excess:
            raise self._refusal(self._blocks.number, excess) from None
        if self._pending_start and self._pending_start.vm:
            self.emit(self._pending_start)
            self._pending_start = None

    def _take_tags(self, number: int, tags: list[re.Match[str]]) -> None:
        try:
            for tag in tags:
                if tag[2] == "verbosegc":
                    self.finish()
                    self._pending_start = LogStart(None, None, None)
                    self._version = found[1] if (found := _VERSION.search(tag[3])) else None
                elif not self._blocks.add(number, tag):
                    self._pass_over(number, *tag.groups())
        except Excess as excess:
            raise self._refusal(number, excess) from None

    def _pass_over(self, number: int, closing: str, name: str, attributes: str, empty: str) -> None:
        if not is_foreign(closing, name, attributes):
            self.skip(number, STRAY)
            return
        self._foreign_depth = max(0, self._foreign_depth + (-1 if closing else not empty))
        check_depth(self._foreign_depth)

    def _read_block(self, text: Quoted, pieces: list[Piece]) -> None:
        self._foreign_depth = 0
        events, problems = self._shapes.read(text)
        if problems:
            numbers = [first + n for first, lines in pieces for n in range(lines.count("\n"))]
            for line, reason in problems:
                self.skip(numbers[line], reason)
        for event in events:
            if type(event) is Element:
                self._open_log(read_header(event, self._version))
                continue
            if self._pending_start and isinstance(event, Work):
                self.emit(LogStart(self._pending_start.vm, event.serial, event.time_s))
                self._pending_start = None
            if type(event) is Pause:
                self._check(event)
            self.emit(event)

    def _open_log(self, start: LogStart) -> None:
        # A Java 6 header has no time, so it waits for the first pause.
        self._pending_start = start if start.time_s is None else None
        if not self._pending_start:
            self.emit(start)

    def _check(self, pause: Pause) -> None:
        if pause.end_s is None:  # It has no exclusive-end.
            if not self._noticed and "<gc-end " in (pause.text or ""):
                self._noticed = True
                self.emit(Notice(pause.time_s, _TIMED_BY_GC_END))
        elif abs(pause.end_s - pause.time_s - pause.duration_ms / 1000) > _SLACK_S:
            self.skip(
                self._blocks.number,
                "a pause's start and end do not fit: lines are missing, or the clock stepped",
            )

    def _refusal(self, number: int, excess: Excess) -> TgcviewError:
        return TgcviewError(
            f"{self.sink.name}, line {number:,}: {excess}, which no VM writes. Is this a GC log?"
        )


def _only_tags(line: str) -> list[re.Match[str]] | None:
    """The line's tags, without an XML declaration or comment. None if it has other text too."""
    position = declaration.end() if (declaration := _DECLARATION.match(line)) else 0
    tags = []
    while tag := TAG.match(line, position):
        tags.append(tag)
        position = tag.end()
    return tags if position == len(line) else None
