"""Reads logfmt, in which a record is a line of pairs such as level=info msg="..."."""

import json
import re
from contextlib import suppress

from tgcview.formats import wrapping
from tgcview.formats.exports.entries import Entry
from tgcview.formats.exports.fields import Fields
from tgcview.formats.exports.signs import SIGN
from tgcview.formats.lines import LONG_LINE

_PAIR = r'([\w.@/-]++)=("(?:[^"\\]++|\\.)*+"|[^\s"]*+)'
_RECORD = rf"(?:{_PAIR}(?: ++|$))++"


def has_jvm_text(line: str) -> bool:
    """Whether the line is a record with a JVM's text in one of its values."""
    return any(SIGN.search(value) for value in _pairs(line).values())


class LogfmtEntries:
    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._rest = ""

    def feed(self, text: str, final: bool) -> list[Entry]:
        *lines, self._rest = (self._rest + text).split("\n")
        if final and _pairs(self._rest):
            lines, self._rest = [*lines, self._rest], ""
        entries = []
        for line in lines:
            if pairs := _pairs(line):
                entries += self._fields.of_record(pairs, wrapping.origin(line))
            else:
                entries.append(Entry(line + "\n", plain=True))
        if self._rest and (final or len(self._rest) > LONG_LINE):
            entries.append(Entry(self._rest, plain=True))
            self._rest = ""
        return entries


def _pairs(line: str) -> dict[str, str]:
    line = wrapping.without_prefixes(line)
    if not re.fullmatch(_RECORD, line):
        return {}
    return {f".{key}": _unquoted(value) for key, value in re.findall(_PAIR, line)}


def _unquoted(value: str) -> str:
    if not value.startswith('"'):
        return value
    with suppress(ValueError):
        return str(json.loads(value, strict=False))
    return value[1:-1]
