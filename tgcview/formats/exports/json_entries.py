"""Reads JSON among other text: a value on each line, values over many lines, or one document of any size."""

import json
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from tgcview.formats import wrapping
from tgcview.formats.exports.entries import Entry
from tgcview.formats.exports.fields import Fields, origin_of
from tgcview.formats.exports.leaves import column_names, flatten
from tgcview.formats.exports.signs import SIGN
from tgcview.formats.lines import LONG_LINE, MAX_LINE
from tgcview.formats.plain import OBJECT

_VALUE = re.compile(rf'{OBJECT}|^[ \t]*+(?=(?:\[\s*+)++(?:[{{"]|[\d.]++\s*+,\s*+[{{"]|\Z))', re.MULTILINE)
_AFTER_VALUE = re.compile(r"[ \t,\]]*+(\n?)")
_BETWEEN = re.compile(r"[\s,]*+")
_DELIMITER = re.compile(r"[\s,\]}]")
_KEY = re.compile(r'"((?:[^"\\\n]|\\.)*+)"\s*+:\s*+(?=\S)')
_UNFINISHED_KEY = re.compile(r'"(?:[^"\\\n]|\\.)*+(?:\\|"\s*+:?\s*+)?\Z')
_LARGE = 1 << 16
"""A longer array or object is entered and read member by member, so that it is never held whole."""
_MAX_DEPTH, _MAX_MEMBERS = 50, 1000
_decode = json.JSONDecoder().raw_decode


class _Unfinished(Exception):
    """More text is needed."""


@dataclass
class _Entered:
    """An array, or an object with the members that have been read."""

    members: dict[str, Any] | None
    key: str
    origin: str
    columns: list[str] = field(default_factory=list)
    has_entries: bool = False


class JsonEntries:
    def __init__(self, fields: Fields) -> None:
        self.cut_short = self.is_document = False
        self._fields = fields
        self._entered: list[_Entered] = []
        self._entries: list[Entry] = []
        self._text, self._position = "", 0
        self._after_value = False

    @property
    def in_json(self) -> bool:
        return bool(self._entered) or self._after_value or _VALUE.search(self._text) is not None

    def copy(self) -> "JsonEntries":
        """A reader at the same place, with the same Fields."""
        return deepcopy(self, {id(self._fields): self._fields})

    def take_rest(self) -> str:
        """The unfinished line."""
        rest, self._text = self._text, ""
        return rest

    def feed(self, text: str, final: bool) -> list[Entry]:
        self._text, self._position = self._text + text, 0
        try:
            while self._position < len(self._text):
                (self._read_member if self._entered else self._read_outside)(final)
        except _Unfinished:
            pass
        if final:
            self._leave_all()
        entries, self._entries, self._text = self._entries, [], self._text[self._position :]
        return entries

    def _read_outside(self, final: bool) -> None:
        text, start = self._text, self._position
        if self._after_value and (after := _AFTER_VALUE.match(text, start)):
            self._position, self._after_value = after.end(), not after[1] and after.end() == len(text)
            return
        found = _VALUE.search(text, start)
        line_start = text.rfind("\n", start, found.start() if found else len(text)) + 1
        if line_start > start:
            self._plain(line_start)
        elif not found or SIGN.search(prefix := text[start : found.start()]):
            end = text.find("\n", start) + 1
            if not (end or final or len(text) - start > LONG_LINE):
                raise _Unfinished
            self._plain(end or len(text))
        else:
            at = found.start() if found[0].startswith("{") else found.end()
            if (value := self._value(at, "", wrapping.origin(prefix), final)) is not None:
                entries = self._entries_of(value[0], wrapping.origin(prefix))
                self._entries += entries or [Entry(text[start : self._position] + "\n", plain=True)]
                self._after_value = True

    def _read_member(self, final: bool) -> None:
        text, inside, key = self._text, self._entered[-1], ""
        between = _BETWEEN.match(text, self._position)
        at = self._position = between.end() if between else self._position
        if at == len(text):
            return
        if text[at] in "]}":
            self._position += 1
            self._leave()
            self._after_value = not self._entered
            return
        if inside.members is not None:
            if not (named := _KEY.match(text, at)):
                if not final and len(text) - at < _LARGE and _UNFINISHED_KEY.match(text, at):
                    raise _Unfinished
                self._leave_all()
                return
            key, at = named[1], named.end()
        if (value := self._value(at, key, inside.origin, final)) is not None:
            self._add(key, value[0])

    def _value(self, at: int, key: str, origin: str, final: bool) -> tuple[Any] | None:
        """None if the value was entered, or is damaged."""
        text = self._text
        try:
            value, end = _decode(text, at)
            # A number at the end may have more digits.
            if final or isinstance(value, dict | list | str) or _DELIMITER.match(text, end):
                self._position = end
                return (value,)
            may_go_on = text.find("\n", end) < 0
        except (ValueError, RecursionError) as error:
            may_go_on = isinstance(error, json.JSONDecodeError) and text.find("\n", error.pos) < 0
        enterable = text[at] in "[{" and len(self._entered) < _MAX_DEPTH
        if may_go_on and not final and len(text) - at < (_LARGE if enterable else MAX_LINE):
            raise _Unfinished
        if enterable:
            self._enter(text[at] == "{", key, origin)
            self._position = at + 1
        else:
            self._leave_all()
            self._position = at
            self._plain(text.find("\n", at) + 1 or len(text))
        return None

    def _enter(self, is_object: bool, key: str, origin: str) -> None:
        columns = self._entered[-1].columns if self._entered else []
        if not is_object:
            self.is_document = True
            # The objects around an array say whose records it holds.
            for outer in reversed(self._entered):
                if outer.members is None:
                    break
                leaves, lists = flatten(outer.members, ())
                origin, columns = origin + origin_of(leaves), column_names(lists) or columns
        self._entered.append(_Entered({} if is_object else None, key, origin, columns))

    def _add(self, key: str, value: Any) -> None:
        inside = self._entered[-1]
        if inside.members is None:
            entries = self._entries_of(value, inside.origin, inside.columns, f".{inside.key}[]")
            self._entries += entries
            inside.has_entries |= bool(entries)
            return
        inside.members[key] = value
        if len(inside.members) > _MAX_MEMBERS:
            self._entries += self._entries_of(inside.members, inside.origin)
            inside.members = {}

    def _leave(self) -> None:
        left = self._entered.pop()
        if left.members and self._entered:
            self._add(left.key, left.members)
        elif left.members:
            self._entries += self._entries_of(left.members, left.origin)

    def _leave_all(self) -> None:
        """The text ends, or is damaged."""
        self.cut_short |= any(each.has_entries for each in self._entered)
        while self._entered:
            self._leave()

    def _entries_of(
        self, value: Any, origin: str, columns: Sequence[str] = (), path: str = ""
    ) -> list[Entry]:
        try:
            return self._fields.entries(value, origin, columns, path)
        except RecursionError:
            return []

    def _plain(self, end: int) -> None:
        self._entries.append(Entry(self._text[self._position : end], plain=True))
        self._position = end
