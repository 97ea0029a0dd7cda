"""Tells whether a sample is from a table, and which of its columns holds a JVM's text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tgcview.formats import wrapping
from tgcview.formats.exports.csv_rows import Dialect, Row, rows_of, whole_lines
from tgcview.formats.exports.signs import SIGN, START

TEXT = ".text"
_DELIMITERS = ",\t;|~^\x01\x1f"
_JSON_LINE = re.compile(r'(?<!["\\])"[^",;\\]++"\s*+:|^\s++"|^\[[\[{"]')
_JSON_TOP = re.compile(r'\s*+(?:\[\n|[\[{]\s*+[{"])')
_PROGRAM = re.compile(r"[a-z][\w./-]*[-_./][\w.-]+", re.ASCII)
_NAME = re.compile(r" ?[^\d\s<\[][^\n:=]{0,99}")
_ROWS, _LINE, _SAMPLE = 60, 1 << 12, 1 << 20
_MOST = 0.8


class Layout(NamedTuple):
    dialect: Dialect
    names: tuple[str, ...]
    """One of them is TEXT."""
    padded: bool
    """A space comes before the text."""
    header: list[str] | None


def layout_of(sample: str, sign_at: int, top: str) -> Layout | None:
    """`top` is the file's start, which may have the header."""
    start = sample.rfind("\n", 0, sign_at) + 1
    before, after = sample[start:sign_at], sample[sign_at : sign_at + _LINE].partition("\n")[0]
    if _JSON_LINE.search(before[-_LINE:] + after) or _JSON_TOP.match(top) or wrapping.origin(before):
        return None
    # These spare a plain log the parsing. HotSpot's brackets have commas.
    before = re.sub(r'\[[^\[\]"]*+(?:\]|$)', "", before)
    if not (
        re.search(f"[\"'{_DELIMITERS}]", before)
        or re.search(rf',"|,[^\s\]]++(?:,|$)|,\d{{4}}|[{_DELIMITERS[1:]}]', after)
        or sample.count('"', 0, start) % 2
    ):
        return None
    sample = sample[: sign_at + _SAMPLE]
    lines = whole_lines(sample)
    delimiters = [each for each in _DELIMITERS if each in sample or each == ","] + [" "] * (' "' in before)
    layouts = (_layout(lines, top, _dialects(each, sample)) for each in delimiters)
    return max(filter(None, layouts), key=lambda layout: len(layout.names), default=None)


def _dialects(delimiter: str, sample: str) -> Iterator[Dialect]:
    spaced = delimiter != " " and f'{delimiter} "' in sample and f'{delimiter}"' not in sample
    if f"{delimiter}'" in sample and f'{delimiter}"' not in sample:
        yield Dialect(delimiter, "'")
    # Not for a path of Windows: where quotes are escaped, none follows the = of an attribute.
    if re.search(r'\\(?:"|u00)', sample) and not re.search(r'="|\w""', sample):
        yield Dialect(delimiter, backslashes=True, spaced=spaced)
    yield Dialect(delimiter, spaced=spaced)
    yield Dialect(delimiter, None)


def _layout(lines: Sequence[str], top: str, dialects: Iterator[Dialect]) -> Layout | None:
    for dialect in dialects:
        rows, signed = _sampled(lines, dialect)
        if signed and sum(not row.cells for row in signed) <= (1 - _MOST) * len(signed):
            break
    places = Counter(place for row in signed for place, cell in enumerate(row.cells) if _is_text(cell))
    if not places or (best := places.most_common(1)[0])[1] < _MOST * len(signed):
        return None
    column = best[0]
    own = [row for row in signed if len(row.cells) > column]
    widths = Counter(len(row.cells) for row in own)
    # Unquoted text in the last column may have delimiters of its own.
    width = column + 1 if column + 1 in widths and column else widths.most_common(1)[0][0]
    if not _is_table(own, dialect, column, width):
        return None
    header = _header(top, dialect, width)
    names = [f".{cell.strip()} " for cell in header] if header else _names_by_content(rows, width)
    texts = [row.cells[column] for row in rows if len(row.cells) > column and row.cells != header]
    padded = all(text[:1] in " " for text in texts if text.strip("- "))
    return Layout(dialect, (*names[:column], TEXT, *names[column + 1 :]), padded, header)


def _sampled(lines: Sequence[str], dialect: Dialect) -> tuple[list[Row], list[Row]]:
    """Some rows, and those of them that have a JVM's text."""
    rows, signed = [], []
    for row in rows_of(lines, dialect):
        rows.append(row)
        if SIGN.search(row.source):
            signed.append(row)
        if len(signed) == _ROWS or (signed and len(rows) > 20 * _ROWS):
            break
    return rows, signed


def _is_text(cell: str) -> bool:
    whole = "\n" in cell or START.match(wrapping.without_prefixes(cell.removeprefix(" ")) or cell)
    return bool(whole and SIGN.search(cell))


def _is_table(rows: Sequence[Row], dialect: Dialect, column: int, width: int) -> bool:
    if dialect.delimiter == " ":
        return dialect.quote is not None and all(len(row.cells) == width for row in rows)
    if column:
        return width > column + 1 or any("".join(row.cells[:column]).strip() for row in rows)
    if dialect.quote and any(row.source.startswith(dialect.quote) for row in rows):
        return True
    # A log's own commas are inside brackets, or have a space after them.
    if width == 1 or any(len(row.cells) != width or row.cells[1].startswith(" ") for row in rows):
        return False
    return dialect.delimiter != "," or all(row.cells[0].count("[") == row.cells[0].count("]") for row in rows)


def _header(top: str, dialect: Dialect, width: int) -> list[str] | None:
    for cells, source in rows_of(whole_lines(top), dialect):
        if SIGN.search(source):
            break
        if len(cells) == width and all(_NAME.fullmatch(cell) for cell in cells):
            # A row that is all text, such as "web1,Heap", differs from a header in that its cells recur.
            recurs = top.count(f"{cells[0]}{dialect.delimiter}") > 2
            return cells if len(set(cells)) == width and not recurs else None
    return None


def _names_by_content(rows: Sequence[Row], width: int) -> list[str]:
    """With no header, a column of a few names such as shop-7d4b9 is taken to name the program."""
    columns = list(zip(*(row.cells for row in rows if len(row.cells) == width), strict=True))
    programs = {
        place
        for place, cells in enumerate(columns)
        if len(set(cells)) <= len(cells) // 4 and all(map(_PROGRAM.fullmatch, set(cells)))
    }
    return [f".column{place}s.pod" if place in programs else f".{place}" for place in range(width)]
