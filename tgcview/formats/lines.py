"""Decodes bytes to whole lines of text."""

import codecs
import io
import re
from collections.abc import Callable

from tgcview.errors import TgcviewError

LONG_LINE = 1 << 20
"""A longer line is skipped."""
MAX_LINE = 16 << 20
"""Input with a longer line is refused."""
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}m")


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


class Lines:
    """Gives text that ends at a line end, however the bytes were split."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder("utf-8")("replace"), translate=True
        )
        self._partial: list[str] = []
        self._partial_length = 0

    @property
    def partial(self) -> str:
        """The text since the last line end."""
        return "".join(self._partial)

    def feed(self, data: bytes, final: bool = False) -> str:
        # A file truncated under a writer that keeps its offset is padded with NULs, and
        # text copied from a web page has no-break spaces.
        text = self._decoder.decode(data, final).replace("\ufeff", "").replace("\xa0", " ")
        if "\0" in text:  # Many times faster than a replace that finds nothing.
            text = text.replace("\0", "")
        end = text.rfind("\n") + 1
        if self._partial_length + (text.find("\n") if end else len(text)) > MAX_LINE:
            raise TgcviewError(
                f"{self._name} has a line of more than {MAX_LINE >> 20} MiB. Is this a GC log?"
            )
        if not end:
            self._partial.append(text)
            self._partial_length += len(text)
            return ""
        whole = self.partial + text[:end]
        self._partial, self._partial_length = [text[end:]], len(text) - end
        return without_colours(whole)

    def take_partial(self) -> str:
        partial, self._partial, self._partial_length = self.partial, [], 0
        return partial


class UnreadText:
    """Whole, unwrapped lines. A grammar consumes some by advancing `position` and `number`.

    HotSpot's own dates are still there, and so is a prefix of a form that `wrapping` does not know.
    """

    def __init__(self) -> None:
        self.text, self.position = "", 0
        self.number = 0
        """Of the last line that was consumed."""
        self.more_soon = self.waiting = False
        """If more text is expected soon, a grammar may set `waiting` to leave the rest until then."""
        self._rows: tuple[list[str], int] | None = None

    def extend(self, text: str, more_soon: bool) -> None:
        self.replace(self.text[self.position :] + text)
        self.more_soon, self.waiting = more_soon, False

    def replace(self, rest: str) -> None:
        self.text, self.position, self._rows = rest, 0, None

    def next_line(self) -> str:
        start, self.position = self.position, self.text.index("\n", self.position) + 1
        self.number += 1
        return self.text[start : self.position - 1]

    def offer(self, take: Callable[[int, str], bool]) -> bool:
        """Consumes the next line if it is taken."""
        start = self.position
        if len(line := self.next_line()) <= LONG_LINE and take(self.number, line.rstrip()):
            return True
        self.position, self.number = start, self.number - 1
        return False

    def rows(self) -> tuple[list[str], int]:
        """The text as a list of lines, and the index of the next unread one."""
        self._rows = self._rows or (self.text[self.position :].split("\n")[:-1], self.number)
        return self._rows[0], self.number - self._rows[1]
