"""How a trace option's output is described.

A report is a generator. It yields the lines that may come next, is sent the one that came with its
values, and returns a record, or None if it has no valid one. It is never sent any other line,
so unrelated output may fall in between. When another report begins it is sent
INTERRUPTED, and must return. Where it could end without a further line, it also yields FLUSHED.
"""

import math
import re
from collections.abc import Callable, Generator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from tgcview.events.base import TraceRecord

MAX_NAME = 256
"""Characters kept of the name of a thread or a class."""
MAX_ROWS = 4096
"""A table of GC threads, nodes, pools or size classes with more rows is not the VM's."""
TOP_ROWS = 40
"""Rows kept of a ranking. Its totals cover every row."""


def _finite(text: str) -> float | None:
    value = float(text)
    return value if math.isfinite(value) else None


# Every repeat is possessive, and %s ends on a non-space, so that matching stays linear.
_DECIMAL = r"-?\d{1,40}+(?:\.\d{1,20}+)?+(?!\d)"
_FIELDS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "%d": (r"\d{1,20}+(?!\d)", int),
    "%i": (r"-?\d{1,20}+(?!\d)", int),
    "%x": (r"[0-9A-Fa-f]{1,16}+", lambda text: int(text, 16)),
    "%f": (_DECIMAL, float),
    "%g": (rf"{_DECIMAL}|-?+(?i:nan|inf)", _finite),
    "%s": (r"(?:.*\S)?", lambda text: text[:MAX_NAME]),
    "%q": (r'[^"]{0,256}+', str),
    "%w": (r"[\w/]{1,64}+", str),
    "%*": (r"(?:\d{1,20}+(?!\d)\s*+){1,65536}+", lambda text: [*map(int, text.split())]),
}


class Line:
    """The shape of a line without its outer white space, compiled on first use.

    A space stands for any amount of white space, or none. Fields are %d, %i (signed), %x, %f,
    %g (None where C prints nan or inf), %s (any text, at most once), %q (no quotes), %w (a word),
    %* (a list of %d) and %r (the regular expression `raw`).
    """

    def __init__(self, template: str, raw: str = "") -> None:
        self.template = template
        self._raw = raw

    @cached_property
    def _compiled(self) -> tuple[Callable[[str], re.Match[str] | None], list[Callable[[str], Any]]]:
        pattern, converters = "", []
        for index, part in enumerate(re.split(r"(%[dixfgsqwr*])", self.template)):
            if index % 2:
                field, convert = (self._raw, str) if part == "%r" else _FIELDS[part]
                pattern += f"({field})"
                converters.append(convert)
            else:
                pattern += r"\s*+".join(map(re.escape, part.split(" ")))
        return re.compile(pattern, re.ASCII | re.DOTALL).fullmatch, converters

    def read(self, text: str) -> list[Any] | None:
        match, converters = self._compiled
        found = match(text)
        if found is None:
            return None
        return [convert(field) for convert, field in zip(converters, found.groups(), strict=True)]


INTERRUPTED = Line("")
"""Another report began."""
FLUSHED = Line("")
"""The pause or the input has ended, or gone quiet."""
ENDS = (INTERRUPTED, FLUSHED)

T = TypeVar("T")
Steps = Generator[tuple[Line, ...], tuple[Line, list[Any]], T]
Report = Steps[TraceRecord | None]
Openers = Mapping[Line, Callable[..., Report | TraceRecord]]
"""A report's first line, and what is called with that line's values."""


class Incomplete(Exception):
    """A required line of a report is missing."""


def expect(line: Line) -> Steps[list[Any]]:
    came, values = yield (line,)
    if came is not line:
        raise Incomplete
    return values


def rows_until(row: Line, last: Line) -> Steps[tuple[list[list[Any]], list[Any]]]:
    """The rows of a table, and the values of the line that closes it."""
    rows: list[list[Any]] = []
    while len(rows) <= MAX_ROWS:
        came, values = yield row, last
        if came is last:
            return rows, values
        if came is not row:
            break
        rows.append(values)
    raise Incomplete


def open_rows(row: Line) -> Steps[list[list[Any]]]:
    """The rows of a table that has no closing line."""
    rows: list[list[Any]] = []
    while len(rows) <= MAX_ROWS:
        came, values = yield (row, FLUSHED) if rows else (row,)
        if came is not row:
            if rows:
                return rows
            break
        rows.append(values)
    raise Incomplete


def plausible_ms(value: float) -> float | None:
    """The VM subtracts unsigned times, so a small negative one is printed as centuries."""
    return value if value < 1e12 else None
