"""Reads a table in which one column holds a JVM's text."""

from tgcview.formats.exports.csv_layout import TEXT, Layout
from tgcview.formats.exports.csv_rows import rows_of, whole_lines
from tgcview.formats.exports.entries import Entry
from tgcview.formats.exports.fields import Fields
from tgcview.formats.lines import MAX_LINE


class CsvEntries:
    def __init__(self, layout: Layout, fields: Fields) -> None:
        self._layout, self._fields = layout, fields
        self._rest = ""

    def feed(self, text: str, final: bool) -> list[Entry]:
        dialect, names, padded, header = self._layout
        text, column = self._rest + text, names.index(TEXT)
        final = final or len(self._rest) > MAX_LINE
        lines = whole_lines(text + "\n" * (final and not text.endswith("\n")))
        entries, used = [], 0
        for cells, source in rows_of(lines, dialect, final):
            used += len(source)
            if cells == header:
                entries.append(Entry("\n", plain=True))
                continue
            if len(cells) > len(names) == column + 1:
                cells[column:] = [dialect.delimiter.join(cells[column:])]
            if len(cells) > column:
                cells[column] = cells[column].removeprefix(" " * padded)
                entries += self._fields.of_record(dict(zip(names, cells, strict=False)), path=TEXT)
            elif source.strip():
                entries.append(Entry(source, plain=True))
        self._rest = text[used:]
        return entries
