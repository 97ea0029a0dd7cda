"""Picks the lines of OpenJ9's verbose GC out of a stream."""

import re

from tgcview.events.base import Event
from tgcview.events.gc import Pause
from tgcview.formats import wrapping
from tgcview.formats.base import Grammar, Sink
from tgcview.formats.lines import UnreadText
from tgcview.formats.verbosegc.elements import TAG
from tgcview.formats.verbosegc.framing import KNOWN, OPENERS, Framer

_LONGEST_PAUSE = 1 << 16
"""How far ahead to look for the end of a pause that could be read in one step."""
_SLACK_S = 0.5
_NEXT = re.compile(r"(\n*+)(?:<([a-z-]++) )?")
_KNOWN_TAG = re.compile(rf"</?(?:{'|'.join(KNOWN)})[ >]")
_PREFIX_OF_TAG = re.compile(rf"^(?>{wrapping.PREFIXES})(?=[ \t]*+(?:<|$))", re.MULTILINE)
_DECLARATION = re.compile(r"\s*+(?:<\?xml[^>]*+>|<!--.*-->\s*$)")


class VerboseGcGrammar(Grammar):
    whole_endings = ("/>", "</af>", "</sys>", "</con>", "</gc-op>", "</verbosegc>")

    def __init__(self, sink: Sink, detail: bool) -> None:
        super().__init__(sink, detail)
        self._framer = Framer(sink.name, detail, self._check_and_emit, self.skip)
        self._number = 0
        self._stripped: str | None = None
        """The latest text that had its prefixes removed. None while the log has shown none."""

    def read_many(self, unread: UnreadText) -> None:
        """Reads each pause of a known shape in one step."""
        if self._stripped is not None and unread.text is not self._stripped:
            self._strip_prefixes(unread)
        text, position, number, framer = unread.text, unread.position, unread.number, self._framer
        while ahead := _NEXT.match(text, position):
            blank, name = ahead.groups()
            position, number = position + len(blank), number + len(blank)
            if not framer.between_pauses:
                if blank:
                    framer.blank(number)
                break
            if name not in OPENERS:
                break
            if not (end := _end_of(name, text, position)):
                may_end = unread.more_soon and len(text) - position < _LONGEST_PAUSE
                unread.waiting = may_end and self.sink.current_log is self
                break
            whole = text[position:end]
            self._number = number + whole.count("\n")
            if not framer.whole(whole, self._number - number):
                break
            position, number = end, self._number
        unread.position, unread.number = position, number
        if self._stripped is None and _PREFIX_OF_TAG.match(text, position):
            self._strip_prefixes(unread)
            self.read_many(unread)

    def read_line(self, number: int, line: str) -> bool:
        if "<" not in line:
            return False
        tags = _only_tags(line)
        if tags is None or (tags and tags[0][2] not in KNOWN):
            return False
        self._frame(number, tags)
        return True

    def read_leftover(self, number: int, line: str) -> bool:
        """Unknown elements, damaged tags, and tags that follow output with no line end of its own."""
        if "<" not in line:
            return False
        if (tags := _only_tags(line)) is None:
            starts = [found.start() for found, _ in zip(_KNOWN_TAG.finditer(line), range(8), strict=False)]
            tags = [tag for start in starts if (tag := TAG.match(line, start))]
            if tags:
                self.skip(number, "other text on a line of verbose GC")
            elif _KNOWN_TAG.match(line.lstrip()):
                self.skip(number, "a damaged line of verbose GC")
            else:
                return False
        self._frame(number, tags)
        return True

    def finish(self) -> None:
        self._framer.finish()

    def _strip_prefixes(self, unread: UnreadText) -> None:
        self._stripped = _PREFIX_OF_TAG.sub("", unread.text[unread.position :])
        unread.replace(self._stripped)

    def _frame(self, number: int, tags: list[re.Match[str]]) -> None:
        self._number = number
        for tag in tags:
            self._framer.tag(number, tag)

    def _check_and_emit(self, event: Event) -> None:
        if (
            type(event) is Pause
            and event.end_s
            and abs(event.end_s - event.time_s - event.duration_ms / 1000) > _SLACK_S
        ):
            self.skip(
                self._number, "a pause's start and end do not fit: lines are missing, or the clock stepped"
            )
        self.emit(event)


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


def _only_tags(line: str) -> list[re.Match[str]] | None:
    """The line's tags, without an XML declaration or comment. None if it has other text too."""
    position = declaration.end() if (declaration := _DECLARATION.match(line)) else 0
    tags = []
    while tag := TAG.match(line, position):
        tags.append(tag)
        position = tag.end()
    return tags if position == len(line) else None
