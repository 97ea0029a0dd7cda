"""Gathers a block's tags into stanzas and its stanzas into pauses, so that damage costs only its own stanza."""

from tgcview.formats.verbosegc.elements import Tag, tags_of
from tgcview.formats.verbosegc.names import AFTER_PAUSE, IN_PAUSE, PARENTS, PARTS, is_foreign

_MAX_DEPTH = 10_000
STRAY = "part of a stanza whose start is missing"


class Excess(Exception):
    """The input is beyond a limit. The message says which."""


def check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise Excess(f"elements are nested more than {_MAX_DEPTH:,} deep")


class Frames:
    def __init__(self, text: str) -> None:
        self.groups: list[list[Tag]] = []
        """Each is a pause, or a stanza outside one."""
        self.problems: list[tuple[int, str]] = []
        """Lines, from 0, and what is wrong there."""
        self._open: list[str] = []
        self._stanza: list[Tag] = []
        self._pause: list[Tag] = []
        self._foreign_depth = 0
        for tag in tags_of(text):
            self._add(tag)
        self._abandon_stanza()
        self._abandon_pause()

    def _add(self, tag: Tag) -> None:
        if not tag.name:
            # The VM leaves blank lines inside some pauses.
            if self._pause and not self._stanza and self._pause[-1].name:
                self._pause.append(tag)
        elif is_foreign(tag.closing, tag.name, tag.attributes):
            self._foreign_depth = max(0, self._foreign_depth + (-1 if tag.closing else not tag.empty))
            if self._stanza or self._pause:
                (self._stanza or self._pause).append(tag)
        elif tag.closing:
            self._close(tag)
        else:
            self._begin(tag)
        check_depth(self._foreign_depth + len(self._open))

    def _begin(self, tag: Tag) -> None:
        if not (self._open and (tag.name in PARTS or self._open[-1] in PARENTS.get(tag.name, ()))):
            if tag.name in PARTS:
                self.problems.append((tag.line, STRAY))
                return
            self._abandon_stanza()
            self._foreign_depth = 0
        self._stanza.append(tag)
        if not tag.empty:
            self._open.append(tag.name)
        elif not self._open:
            self._complete(tag.name)

    def _close(self, tag: Tag) -> None:
        if tag.name not in self._open:
            self.problems.append((tag.line, STRAY))
            return
        self._stanza.append(tag)
        if tag.name != self._open[-1]:
            self._abandon_stanza()
            return
        self._open.pop()
        if not self._open:
            self._complete(tag.name)

    def _complete(self, name: str) -> None:
        stanza, self._stanza = self._stanza, []
        if name in AFTER_PAUSE:
            self._abandon_pause()
        if name == "exclusive-end":
            self.groups.append(self._pause + stanza)
            self._pause = []
        elif self._pause or name in IN_PAUSE:
            self._pause += stanza
        else:
            self.groups.append(stanza)

    def _abandon_stanza(self) -> None:
        if not self._stanza:
            return
        name, stanza = self._open[0], self._stanza
        self._open, self._stanza = [], []
        if name == "initialized":
            # The attributes before the cut are still valid.
            self.problems.append((stanza[-1].line, "<initialized> is cut short"))
            self._abandon_pause()
            self.groups.append(stanza)
        else:
            self.problems += [(tag.line, f"<{name}> is damaged or cut short") for tag in stanza]

    def _abandon_pause(self) -> None:
        pause, self._pause = self._pause, []
        if pause:
            names = {tag.name for tag in pause}
            # With neither end, it is an excerpt without the exclusive- lines, and is timed by its gc-end.
            if "exclusive-start" in names or "gc-end" not in names:
                self.problems.append((pause[0].line, "the end of this pause is missing"))
            self.groups.append(pause)
