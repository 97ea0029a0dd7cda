"""Compiled: collects the lines of verbose GC into blocks. A block is one pause, or one stanza outside a pause.

It only finds where a block ends. `framing` makes sense of what is in it, damage included.
"""

import re
from collections.abc import Callable
from itertools import pairwise

import cython

from tgcview.formats.lines import LONG_LINE, UnreadText
from tgcview.formats.verbosegc.elements import TAG
from tgcview.formats.verbosegc.framing import Excess, Frames
from tgcview.formats.verbosegc.names import AFTER_PAUSE, CAUSES, IN_PAUSE, STANZAS, can_hold, is_foreign

if not cython.compiled:
    from tgcview.formats.verbosegc.quoted import Quoted

_MAX_LINES = 20_000
"""In one block. A header with a thousand arguments is the longest real one."""
_MAX_CHARACTERS = 8 << 20
_AHEAD = 1 << 16
"""How far to look for the last line of a block."""
_MAX_PARTS = 16
"""After this many collections with no exclusive-end, the log is taken to have none."""
_BEFORE_COLLECTION = frozenset({"concurrent-kickoff", "concurrent-start", "concurrent-end"})
_NEXT_NAME = re.compile(r"(\n*+)(?:[ \t]*+<([a-z-]++) )?")

Piece = tuple[int, str]
"""The number of a line, and the text of one or more lines from there."""


class Blocks:
    def __init__(
        self, is_known: Callable[[Quoted], bool], deliver: Callable[[Quoted, list[Piece]], None]
    ) -> None:
        """`is_known` says whether a text has the markup of an earlier block, so that its lines need no check."""
        self._is_known, self._deliver = is_known, deliver
        self.number = 0
        """Of the last line that was taken."""
        self._pieces: list[Piece] = []
        self._characters = 0
        self._opener = ""
        self._depth = 0
        """How many elements with the opener's name are open. Java 6 puts one <con> inside another."""
        self._parts: list[int] = []
        """In a pause with no exclusive-start: the pieces that begin a pause if no exclusive-end comes."""
        self._part_has_cause = self._part_has_end = False

    def take(self, unread: UnreadText, may_wait: bool) -> None:
        """Takes lines as long as each is one known tag. With `may_wait`, a block's start waits for its end."""
        text: str = unread.text
        position: cython.Py_ssize_t = unread.position
        self.number = unread.number
        while ahead := _NEXT_NAME.match(text, position):
            blank, name = ahead.groups()
            if blank:
                if self._pieces and self._pieces[len(self._pieces) - 1][1] != "\n":
                    self._pieces.append((self.number + 1, "\n"))
                position += len(blank)
                self.number += len(blank)
            if not self._pieces and name in STANZAS:
                end: cython.Py_ssize_t = _undamaged_end(name, text, position)
                if not end and may_wait and len(text) - position < _AHEAD:
                    unread.waiting = True
                    break
                if end and self._is_known(block := Quoted(text[position:end])):
                    first, position = self.number + 1, end
                    self.number += block.lines
                    self._deliver(block, [(first, block.text)])
                    continue
            tag = TAG.match(text, position, position + LONG_LINE)
            if not tag or not text.startswith("\n", tag.end()) or is_foreign(tag[1], tag[2], tag[3]):
                break
            if tag[2] == "verbosegc" or not self.add(self.number + 1, tag):
                break
            position = tag.end() + 1
        unread.position, unread.number = position, self.number

    def add(self, number: int, tag: re.Match[str]) -> bool:
        """Returns False if the tag neither belongs to a block nor begins one."""
        closing, name, attributes, empty = tag.groups()
        is_stanza = name in STANZAS and not is_foreign(closing, name, attributes)
        if is_stanza and not closing:
            self._begin_stanza(name)
        elif not self._pieces:
            return False
        self.number = number
        self._pieces.append((number, tag[0] + "\n"))
        self._characters += len(tag[0])
        if len(self._pieces) > _MAX_LINES or self._characters > _MAX_CHARACTERS:
            Frames(_joined(self._pieces))  # Deep nesting is the more exact complaint.
            raise Excess(f"one pause has more than {_MAX_LINES:,} tags or {_MAX_CHARACTERS >> 20} MiB")
        if is_stanza and name == ("exclusive-end" if self._opener in IN_PAUSE else self._opener):
            self._depth += -1 if closing else not empty
            if self._depth <= 0:
                self._parts = []
                self.end()
        return True

    def end(self) -> None:
        """Delivers the block so far."""
        pieces, self._pieces = self._pieces, []
        for start, end in pairwise([0, *self._parts, len(pieces)] if pieces else []):
            self._deliver(Quoted(_joined(pieces[start:end])), pieces[start:end])

    def _begin_stanza(self, name: str) -> None:
        if self._opener not in IN_PAUSE:
            if not can_hold(self._opener, name):
                self.end()
        elif name in AFTER_PAUSE:
            self.end()
        elif self._opener != "exclusive-start" and self._begins_part(name):
            if len(self._parts) == _MAX_PARTS:
                self.end()
            self._parts.append(len(self._pieces))
            self._part_has_cause = self._part_has_end = False
        if not self._pieces:
            self._opener, self._parts, self._depth, self._characters = name, [], 0, 0
            self._part_has_cause = self._part_has_end = False
        self._part_has_cause |= name in CAUSES
        self._part_has_end |= name == "gc-end"

    def _begins_part(self, name: str) -> bool:
        if name == "gc-start":
            return self._part_has_end and not self._part_has_cause
        return name in CAUSES or (self._part_has_end and name in _BEFORE_COLLECTION)


def _joined(pieces: list[Piece]) -> str:
    return "".join([text for _, text in pieces])


def _undamaged_end(name: str, text: str, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Where the block that begins with this element would end, or 0 if that is not in sight."""
    last: cython.Py_ssize_t = text.find("\n", start)
    if name in IN_PAUSE:
        last = text.find("<exclusive-end ", start, start + _AHEAD)
    elif not text.endswith("/>", start, last):
        last = text.find(f"</{name}>", start, start + _AHEAD)
    return 0 if last < 0 else text.find("\n", last) + 1
