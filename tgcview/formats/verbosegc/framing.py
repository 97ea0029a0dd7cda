"""Gathers tags into stanzas and stanzas into pauses, so that damage costs only its own stanza."""

import re
from collections.abc import Callable
from functools import lru_cache

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.gc import Pause, Work
from tgcview.formats.starts import LogStart
from tgcview.formats.verbosegc.elements import parse
from tgcview.formats.verbosegc.header import read_header
from tgcview.formats.verbosegc.shapes import Shapes

MAX_DEPTH = 10_000
MAX_TAGS = 20_000
"""In one stanza or one pause. A header with a thousand arguments is the longest real one."""
MAX_CHARACTERS = 8 << 20

_IN_PAUSE = frozenset(
    "exclusive-start af-start af-end sys-start sys-end gc-start gc-end allocation-stats"
    " allocation-taxation allocation-satisfied allocation-unsatisfied percolate-collect"
    " concurrent-global-final concurrent-collection-start concurrent-collection-end exclusive-end".split()
)
STANZAS = _IN_PAUSE | frozenset(
    "initialized cycle-start cycle-end cycle-continue gc-op mem-info heap-resize heap-fixup event"
    " warning concurrent-kickoff concurrent-start concurrent-end concurrent-halted concurrent-aborted"
    " trigger-start trigger-end out-of-memory af sys con gc".split()
)
OPENERS = STANZAS - _IN_PAUSE - {"initialized"} | {"exclusive-start"}
"""The elements that begin a pause, or that are a whole stanza outside one."""
_PARENTS = {
    "gc-op": ("concurrent-end", "concurrent-start"),
    "mem-info": ("gc-start", "gc-end"),
    "heap-resize": ("gc-op", "gc-end"),
    "con": ("af", "sys", "con", "gc"),
    "gc": ("af", "sys", "con"),
    "warning": STANZAS,
}
_PARTS = frozenset(
    "attribute vmargs vmarg response-info mem remembered-set allocated-bytes largest-consumer"
    " scavenger-info memory-copied copy-failed references finalization compact-info classunload-info"
    " kickoff quanta syncgc-info nursery tenured soa loa timesms flipped".split()
)
KNOWN = STANZAS | _PARTS | {"verbosegc"}
_VERSION = re.compile(r'\sversion="([^"]*)"')
_SHAPES = {detail: Shapes(detail) for detail in (False, True)}
"""Shared, because the files of a set have the same shapes."""
_DETAILED = Shapes(detail=True)

Line = tuple[int, str]


@lru_cache(maxsize=4)
def in_full(pause: Pause) -> Pause:
    """Reads a pause again from its text, with the detail that a fast reading left out."""
    whole = not pause.collections or any(each.phases for each in pause.collections)
    if whole or not pause.text or not pause.text.startswith("<"):
        return pause
    return next((again for again in _DETAILED.read(pause.text)[0] if isinstance(again, Pause)), pause)


class Framer:
    def __init__(
        self, name: str, detail: bool, emit: Callable[[Event], None], skip: Callable[[int, str], None]
    ) -> None:
        self._name, self._emit, self._skip = name, emit, skip
        self._shapes = _SHAPES[detail]
        self._open: list[str] = []
        self._stanza: list[Line] = []
        self._pause: list[Line] = []
        self._characters = 0
        self._unknown_depth = 0
        self._version: str | None = None
        self._pending_start: LogStart | None = LogStart(None, None, None)

    @property
    def between_pauses(self) -> bool:
        return not (self._stanza or self._pause)

    def whole(self, text: str, lines: int) -> bool:
        """Take a pause, or a stanza outside one, in one step if its shape is known."""
        events = self._shapes.known(text, lines)
        if events is None:
            return False
        self._unknown_depth = 0
        if self._pending_start:
            self._deliver(events)
        else:
            for event in events:
                self._emit(event)
        return True

    def blank(self, number: int) -> None:
        """The VM leaves blank lines inside some pauses, so they are part of a shape."""
        if self._pause and not self._stanza and self._pause[-1][1] != "\n":
            self._pause.append((number, "\n"))

    def tag(self, number: int, match: re.Match[str]) -> None:
        closing, name, attributes, empty = match.groups()
        line = (number, match[0] + "\n")
        if name == "verbosegc":
            self.finish()
            self._pending_start = LogStart(None, None, None)
            self._version = found[1] if (found := _VERSION.search(attributes)) else None
        elif name not in KNOWN or (name in STANZAS and name != "initialized" and not (closing or attributes)):
            self._unknown_depth = max(0, self._unknown_depth + (-1 if closing else 0 if empty else 1))
            if not self.between_pauses:
                (self._stanza or self._pause).append(line)
        elif closing:
            self._close(name, line)
        else:
            self._begin(name, line, bool(empty))
        self._characters = 0 if self.between_pauses else self._characters + len(line[1])
        if self._unknown_depth + len(self._open) > MAX_DEPTH:
            raise self._refusal(number, f"elements are nested more than {MAX_DEPTH:,} deep")
        if len(self._stanza) + len(self._pause) > MAX_TAGS or self._characters > MAX_CHARACTERS:
            raise self._refusal(
                number, f"one pause has more than {MAX_TAGS:,} tags or {MAX_CHARACTERS >> 20} MiB"
            )

    def finish(self) -> None:
        self._abandon_stanza()
        self._abandon_pause()
        if self._pending_start and self._pending_start.vm:
            self._emit(self._pending_start)
            self._pending_start = None

    def _begin(self, name: str, line: Line, empty: bool) -> None:
        nested = self._open and (name in _PARTS or self._open[-1] in _PARENTS.get(name, ()))
        if not nested:
            if name in _PARTS:
                self._skip(line[0], "part of a stanza whose start is missing")
                return
            self._abandon_stanza()
            self._unknown_depth = 0
        self._stanza.append(line)
        if not empty:
            self._open.append(name)
        elif not self._open:
            self._complete(name)

    def _close(self, name: str, line: Line) -> None:
        if name not in self._open:
            self._skip(line[0], "part of a stanza whose start is missing")
        elif name != self._open[-1]:
            self._stanza.append(line)
            self._abandon_stanza()
        else:
            self._stanza.append(line)
            self._open.pop()
            if not self._open:
                self._complete(name)

    def _complete(self, name: str) -> None:
        stanza, self._stanza = self._stanza, []
        if name in ("initialized", "exclusive-start", "af", "sys", "con", "gc"):
            self._abandon_pause()
        if name == "initialized":
            self._open_log(stanza)
        elif name == "exclusive-end":
            pause, self._pause = self._pause, []
            self._read(pause + stanza)
        elif self._pause or name in _IN_PAUSE:
            self._pause += stanza
        else:
            self._read(stanza)

    def _open_log(self, stanza: list[Line]) -> None:
        text = "".join(text for _, text in stanza)
        found = read_header(parse(text + "</initialized>").children[0], self._version)
        # A Java 6 header has no time, so it waits for the first pause.
        self._pending_start = found if found.time_s is None else None
        if not self._pending_start:
            self._emit(found)

    def _read(self, lines: list[Line]) -> None:
        events, problems = self._shapes.read("".join(text for _, text in lines))
        for index, reason in problems:
            self._skip(lines[index][0], reason)
        self._deliver(events)

    def _deliver(self, events: tuple[Event, ...]) -> None:
        for event in events:
            if self._pending_start and isinstance(event, Work):
                self._emit(LogStart(self._pending_start.vm, event.serial, event.time_s))
                self._pending_start = None
            self._emit(event)

    def _abandon_stanza(self) -> None:
        if not self._stanza:
            return
        name, stanza = self._open[0], self._stanza
        self._open, self._stanza = [], []
        if name == "initialized":
            # The attributes before the cut are still valid.
            self._skip(stanza[-1][0], "<initialized> is cut short")
            self._abandon_pause()
            self._open_log(stanza)
        else:
            for number, _ in stanza:
                self._skip(number, f"<{name}> is damaged or cut short")

    def _abandon_pause(self) -> None:
        pause, self._pause = self._pause, []
        if pause:
            self._skip(pause[0][0], "the end of this pause is missing")
            self._read(pause)

    def _refusal(self, number: int, what: str) -> TgcviewError:
        return TgcviewError(f"{self._name}, line {number:,}: {what}, which no VM writes. Is this a GC log?")
