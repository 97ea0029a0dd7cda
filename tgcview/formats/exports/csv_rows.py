"""Splits lines into rows of cells, in the dialects that exports have."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tgcview.formats.lines import MAX_LINE

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {'"': '""', "n": "\n", "r": "", "t": "\t"}


class Dialect(NamedTuple):
    delimiter: str
    quote: str | None = '"'
    backslashes: bool = False
    """They escape as in JSON."""
    spaced: bool = False
    """A space comes between a delimiter and a quote."""


class Row(NamedTuple):
    cells: list[str]
    """Empty if it is damaged."""
    source: str


def whole_lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.split("\n")[:-1]]


def rows_of(lines: Sequence[str], dialect: Dialect, final: bool = False) -> Iterator[Row]:
    """Unless it is `final`, stops before a row that is not whole."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    done = 0
    while done < len(lines):
        first, rest = done, (lines[place] for place in range(done, len(lines)))
        reader = csv.reader(
            (_ESCAPE.sub(_unescaped, line) for line in rest) if dialect.backslashes else rest,
            delimiter=dialect.delimiter,
            quotechar=dialect.quote,
            skipinitialspace=dialect.spaced,
            strict=True,
        )
        try:
            for cells in reader:
                yield Row(cells, "".join(lines[done : first + reader.line_num]))
                done = first + reader.line_num
        except csv.Error as error:
            if "end of data" in str(error) and not final:
                return
            yield Row([], lines[done])
            done += 1


def _unescaped(escape: re.Match[str]) -> str:
    if len(letter := escape[1]) == 1:
        return _ESCAPED.get(letter, letter)
    return chr(int(letter[1:], 16)).replace('"', '""')
