"""Reads the log that a Kubernetes container runtime writes, in which a long line comes in pieces."""

import re

from tgcview.formats.exports.entries import Entry
from tgcview.formats.exports.fields import Fields
from tgcview.formats.lines import LONG_LINE

RECORD = re.compile(r"(\d{4}-\d\d-\d\dT\S+) (stdout|stderr) ([FP])(?: (.*))?", re.ASCII)


class CriEntries:
    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self._rest = ""

    def feed(self, text: str, final: bool) -> list[Entry]:
        *lines, self._rest = (self._rest + text).split("\n")
        entries = []
        for line in lines:
            if not (record := RECORD.fullmatch(line)):
                entries.append(Entry(line + "\n", plain=True))
                continue
            entry = Entry(record[4] or "", "", record[1], record[3] == "P", record[2])
            entries += [entry] if entry.partial or "{" not in entry.text else self._fields.look_inside(entry)
        if self._rest and (final or len(self._rest) > LONG_LINE):
            entries.append(Entry(self._rest, plain=True))
            self._rest = ""
        return entries
