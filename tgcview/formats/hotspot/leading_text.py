"""Finds HotSpot's line behind a prefix that was not removed, or behind the application's output."""

import re

from tgcview.formats import wrapping
from tgcview.formats.base import Grammar
from tgcview.formats.hotspot.header import STARTUP
from tgcview.formats.hotspot.kinds import SAFEPOINT
from tgcview.formats.hotspot.line_shapes import masked, shape_of
from tgcview.formats.hotspot.log_lines import LogLines

_TAGS = re.compile(r"\[(?:gc|safepoint)(?:,[a-z0-9_,]{1,80})? {0,80}\](?= |$)")
_AMONG_TEXT = re.compile(r"(?:\[[\w:.,+ -]{1,60}\]){1,12} GC\(\d+\) |GC\(\d+\) (?:[YyO]: )?Pause ")
_LONGEST = 1000
_MIXED = "other text on a line of HotSpot's log"


class LeadingText:
    def __init__(self, grammar: Grammar, lines: LogLines) -> None:
        self._grammar, self._lines = grammar, lines
        self._unprefixed: str | None = None

    def take(self, number: int, line: str) -> bool:
        """False if no line of HotSpot's is in it."""
        grammar, lines = self._grammar, self._lines
        if "#instances" in line:
            return False
        # Remove one prefix at a time, so that a `time` decoration stays.
        for _ in range(4):
            outer, line = line, wrapping.without_one_prefix(line)
            if outer == line:
                break
            if lines.take(number, line):
                return True
        if own := self._tagged_part(line):
            # Unknown text before a single line is the application's. Before every line, it is a prefix.
            if grammar.active and lines.sections.line is not self._unprefixed:
                grammar.skip(number, _MIXED)
            self._unprefixed = own
            return lines.take(number, own)
        # Output with no line end of its own shares a line with what follows it.
        if grammar.active and "GC(" in line and (found := _AMONG_TEXT.search(line, 1)):
            grammar.skip(number, _MIXED)
            lines.take(number, line[found.start() :])
            return True
        return False

    def _tagged_part(self, line: str) -> str | None:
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
        active, sections = self._grammar.active, self._lines.sections
        for start in reversed(starts):
            shape = shape_of(own := line[start:], masked(own))
            if shape.tagged and (stamp := sections.stamps.read(own, shape)):
                # An application may have a logger called gc.
                sure = shape.id_end or stamp.clock != "none" or shape.kind == SAFEPOINT
                alike = active and shape.brackets == sections.shape.brackets
                # The start of a damaged line's decorations is no prefix.
                whole = not active or shape.brackets >= sections.shape.brackets or self._lines.first
                return own if whole and (sure or alike or STARTUP.match(shape.message(own))) else None
        return None
