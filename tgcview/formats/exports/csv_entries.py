"""Reads a table in which one column holds a JVM's text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tgcview.formats import wrapping
from tgcview.formats.exports.entries import Entry
from tgcview.formats.exports.fields import Fields
from tgcview.formats.exports.signs import SIGN, START
from tgcview.formats.lines import MAX_LINE

DELIMITERS = ",\t;|"
_JSON = re.compile(r'(?<!")"[^",;]++"\s*+:|^\s++"|^\[[\[{"]')
_PROGRAM = re.compile(r"[a-z][\w./-]*[-_./][\w.-]+", re.ASCII)
_ROWS, _LINE, _SAMPLE = 60, 1 << 12, 1 << 20
_MOST = 0.8


class Layout(NamedTuple):
    delimiter: str
    quoted: bool
    names: tuple[str, ...]
    column: int
    """Of the text."""
    padded: bool
    """A space follows each delimiter."""


def layout_of(sample: str, sign_at: int, top: str) -> Layout | None:
    """The table that the sample is from, if it is one. `top` is the file's start, which may have the header."""
    start = sample.rfind("\n", 0, sign_at) + 1
    before, after = sample[start:sign_at], sample[sign_at : sign_at + _LINE].partition("\n")[0]
    if _JSON.search(before[-_LINE:] + after) or wrapping.origin(before) or top.lstrip().startswith("[\n"):
        return None
    # These spare a plain log the parsing.
    if not (
        re.search(r'[",\t;|]', re.sub(r'\[[^\[\]"]*+(?:\]|$)', "", before))
        or re.search(r',"|,[^\s\]]++(?:,|$)|,\d{4}|[\t;|]', after)
        or sample.count('"', 0, start) % 2
    ):
        return None
    lines = _whole_lines(sample[: sign_at + _SAMPLE])
    layouts = (_layout(lines, top, each) for each in DELIMITERS if each in sample or each == ",")
    return max(filter(None, layouts), key=lambda layout: len(layout.names), default=None)


def _layout(lines: list[str], top: str, delimiter: str) -> Layout | None:
    for quoted in (True, False):
        rows: list[tuple[list[str], str]] = []
        signed: list[tuple[list[str], str]] = []
        for cells, source in _rows(lines, delimiter, quoted, final=False):
            rows.append((cells, source))
            if SIGN.search(source):
                signed.append((cells, source))
            if len(signed) == _ROWS or (signed and len(rows) > 20 * _ROWS):
                break
        if signed and sum(not cells for cells, _ in signed) <= (1 - _MOST) * len(signed):
            break
    places = Counter(place for cells, _ in signed for place, cell in enumerate(cells) if _is_text(cell))
    if not places or (best := places.most_common(1)[0])[1] < _MOST * len(signed):
        return None
    column = best[0]
    own = [(cells, source) for cells, source in signed if len(cells) > column]
    widths = Counter(len(cells) for cells, _ in own)
    # Unquoted text in the last column may have delimiters of its own.
    width = column + 1 if column + 1 in widths and column else widths.most_common(1)[0][0]
    if column:
        if not any("".join(cells[:column]).strip() for cells, _ in own) and width == column + 1:
            return None
    elif not (quoted and any(source.startswith('"') for _, source in own)) and not _has_more_columns(
        own, width, delimiter
    ):
        return None
    names = _header(top, delimiter, quoted, width) or _names_by_content([cells for cells, _ in rows], width)
    padded = all(cells[column].startswith(" ") for cells, _ in own)
    return Layout(delimiter, quoted, (*names[:column], "", *names[column + 1 :]), column, padded)


def _is_text(cell: str) -> bool:
    if "\n" in cell:
        return SIGN.search(cell) is not None
    return bool(SIGN.search(cell) and START.match(wrapping.without_prefixes(cell.removeprefix(" ")) or cell))


def _has_more_columns(rows: Sequence[tuple[list[str], str]], width: int, delimiter: str) -> bool:
    """A log's own commas are inside brackets, or have a space after them."""
    if width == 1 or any(len(cells) != width or cells[1].startswith(" ") for cells, _ in rows):
        return False
    return delimiter != "," or all(cells[0].count("[") == cells[0].count("]") for cells, _ in rows)


def _header(top: str, delimiter: str, quoted: bool, width: int) -> list[str] | None:
    for cells, source in _rows(_whole_lines(top), delimiter, quoted, final=False):
        if len(cells) == width and all(re.match(r" ?[^\d\s]", cell) for cell in cells):
            names = [f".{cell.strip()}" for cell in cells]
            return names if len(set(names)) == width and not SIGN.search(source) else None
    return None


def _names_by_content(rows: list[list[str]], width: int) -> list[str]:
    """With no header, a column of a few names such as shop-7d4b9 is taken to name the program."""
    columns = list(zip(*(cells for cells in rows if len(cells) == width), strict=True))
    programs = {
        place
        for place, cells in enumerate(columns)
        if len(set(cells)) <= len(cells) // 4 and all(map(_PROGRAM.fullmatch, set(cells)))
    }
    return [f".column{place}s.pod" if place in programs else f".{place}" for place in range(width)]


def _whole_lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.split("\n")[:-1]]


def _rows(lines: list[str], delimiter: str, quoted: bool, final: bool) -> Iterator[tuple[list[str], str]]:
    """The cells of each row, and its text. A damaged row has no cells. Stops before a row that is not whole."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    done = 0
    while done < len(lines):
        first, rest = done, (lines[place] for place in range(done, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, quotechar='"' if quoted else None)
        try:
            for cells in reader:
                yield cells, "".join(lines[done : first + reader.line_num])
                done = first + reader.line_num
        except csv.Error as error:
            if "end of data" in str(error) and not final:
                return
            yield [], lines[done]
            done += 1


class CsvEntries:
    def __init__(self, layout: Layout, fields: Fields) -> None:
        self._layout, self._fields = layout, fields
        self._names = tuple(name or ".text" for name in layout.names)
        self._rest = ""

    def feed(self, text: str, final: bool) -> list[Entry]:
        delimiter, quoted, _, column, padded = self._layout
        text, width = self._rest + text, len(self._names)
        final = final or len(self._rest) > MAX_LINE
        lines = _whole_lines(text + "\n" * (final and not text.endswith("\n")))
        entries, used = [], 0
        for cells, source in _rows(lines, delimiter, quoted, final):
            used += len(source)
            if len(cells) > width == column + 1:
                cells[column:] = [delimiter.join(cells[column:])]
            if len(cells) > column:
                cells[column] = cells[column].removeprefix(" " * padded)
                entries += self._fields.of_record(dict(zip(self._names, cells, strict=False)), path=".text")
            elif source.strip():
                entries.append(Entry(source, plain=True))
        self._rest = text[used:]
        return entries
