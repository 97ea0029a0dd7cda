"""One record of an export, reduced to its text and to what is needed to put that text in its place."""

import re
import zlib
from collections.abc import Callable, Iterable
from typing import Protocol

import msgspec

from tgcview.formats.lines import MAX_LINE

_LINE_END = re.compile(r"\r\n?|\n")


class Entry(msgspec.Struct, array_like=True):
    text: str
    origin: str = ""
    """What the record says about the program that wrote it."""
    time: str | float | None = None
    partial: bool = False
    """The next entry with the same origin and channel continues its line."""
    channel: str = ""
    plain: bool = False
    """It is no record, but lines of the input as they were."""


class EntryReader(Protocol):
    def feed(self, text: str, final: bool) -> list[Entry]:
        """With `final`, nothing is kept back for the text that may follow."""


class Joiner:
    """Turns entries into lines. Those of any program but the first get a prefix, so that they are read apart."""

    def __init__(self, look_inside: Callable[[Entry], Iterable[Entry]]) -> None:
        """`look_inside` gets a line that came in pieces, because it may be JSON itself."""
        self.has_programs = False
        self._look_inside = look_inside
        self._first_origin: str | None = None
        self._pieces: dict[tuple[str, str], list[str]] = {}
        self._held = 0

    def feed(self, entries: Iterable[Entry], final: bool) -> str:
        texts = []
        for entry in entries:
            if entry.plain:
                texts.append(entry.text)
            elif entry.partial and self._held < MAX_LINE:
                self._pieces.setdefault((entry.origin, entry.channel), []).append(entry.text)
                self._held += len(entry.text) + 1
            elif self._pieces and (pieces := self._pieces.pop((entry.origin, entry.channel), None)):
                self._held -= sum(map(len, pieces)) + len(pieces)
                texts += map(
                    self._lines, self._look_inside(Entry("".join(pieces) + entry.text, entry.origin))
                )
            else:
                texts.append(self._lines(entry))
        if final and self._pieces:
            texts += (self._lines(Entry("".join(each), key[0])) for key, each in self._pieces.items())
            # The last line's end never came, so it may be cut short.
            texts[-1], self._pieces, self._held = texts[-1][:-1], {}, 0
        return "".join(texts)

    def _lines(self, entry: Entry) -> str:
        text = entry.text.removesuffix("\n").removesuffix("\r")
        if self._first_origin is None:
            self._first_origin = entry.origin
        if entry.origin == self._first_origin:
            return text + "\n"
        self.has_programs = True
        prefix = f"[pod/{zlib.crc32(entry.origin.encode(errors='replace')):x}] "
        return "".join(f"{prefix}{line}\n" for line in _LINE_END.split(text))
