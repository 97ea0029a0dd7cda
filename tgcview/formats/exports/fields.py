"""Finds the field of a record that holds a JVM's text by what is in it, and by their names the fields around it."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from tgcview.formats import wrapping
from tgcview.formats.exports.entries import Entry
from tgcview.formats.exports.leaves import Leaves, column_names, flatten
from tgcview.formats.exports.signs import SIGN, START

_ORIGIN = re.compile(
    r"(?:^|[a-z]\.|k8s\.|kube\.)(?:pod|container|host|log\.?stream|instance|computer|service|app|systemd\.unit|pid"
    r"|syslog\.identifier|process)\.?(?:name|id|uid)?$"
)
_TIME = re.compile(
    r"^(?!.*(?:receive|ingest|index|observed)).*(?:time|stamp|date|\bts|generated|nano)(?:\.utc)?$"
)
_LOOKS_LIKE_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d|1\d{9}", re.ASCII)
_PARTIAL = {"logtag": "P", "p": "P", "partial.last": "false", "container.partial.message": "true"}
"""The fields that Fluent Bit, Fluentd and journald set on a piece of a line, with their values."""
_DOCKER_PIECE = 1 << 14
_SURE = 20
"""Once a field has held this many of a JVM's lines, the other fields of its records are not searched."""
_MANY = 5
_MAX_FIELDS, _MAX_DEPTH = 64, 3


class _Roles(NamedTuple):
    origin: list[str]
    time: str | None
    partial: list[tuple[str, str]]
    channel: str


@lru_cache(maxsize=256)
def _roles(paths: tuple[str, ...]) -> _Roles:
    words = {path: ".".join(re.findall(r"[a-z0-9]+", path.lower())) for path in paths}
    return _Roles(
        sorted(path for path in paths if _ORIGIN.search(words[path])),
        next((path for path in paths if _TIME.search(words[path])), None),
        [(path, _PARTIAL[words[path]]) for path in paths if words[path] in _PARTIAL],
        next((path for path in paths if words[path] == "stream"), ""),
    )


def origin_of(leaves: Leaves, text_path: str = "") -> str:
    paths = _roles(tuple(leaves)).origin
    return "".join([f"{leaves[path]}/" for path in paths if path != text_path and leaves[path]])


class Fields:
    """Learns where the text is from the records that it is given."""

    def __init__(self, depth: int = 1) -> None:
        self._depth = depth
        self._hits: Counter[str] = Counter()
        self._known: list[str] = []
        """The paths that have held a JVM's text, the most frequent first."""
        self._latest: dict[str, str] = {}
        self._keeps_line_ends = False
        self._inner: Fields | None = None

    @property
    def learned(self) -> bool:
        return bool(self._known)

    def entries(
        self, value: Any, origin: str = "", columns: Sequence[str] = (), path: str = ""
    ) -> list[Entry]:
        """Of all the records in a JSON value. `origin` and `columns` come from the values around it."""
        leaves, lists = flatten(value, columns, path)
        if type(value) is dict and self._has_many_lines(leaves):
            return [
                entry for member in value.values() for entry in self.entries(member, origin, columns, "{}")
            ]
        entries = self.of_record(leaves, origin)
        if lists:
            origin, columns = origin + origin_of(leaves), column_names(lists) or columns
            for path, items in lists:
                for item in items:
                    entries += self.entries(item, origin, columns, path)
        return entries

    def of_record(self, leaves: Leaves, origin: str = "", path: str | None = None) -> list[Entry]:
        """`path` is that of the text, where it is known."""
        if (path := path or self._text_path(leaves)) is None:
            return []
        text, roles = leaves[path], _roles(tuple(leaves))
        time = leaves[roles.time] if roles.time else _first_time(leaves, path)
        partial = any(str(leaves[flag]).lower() == value.lower() for flag, value in roles.partial)
        if path == ".log" and roles.channel:
            # Docker leaves the line end off every piece but the last. Most shippers leave it off every line.
            self._keeps_line_ends |= (ended := text.endswith("\n"))
            partial |= not ended and (self._keeps_line_ends or len(text) == _DOCKER_PIECE)
        channel = str(leaves.get(roles.channel, ""))
        entry = Entry(
            text, origin + origin_of(leaves, path), time if time != text else None, partial, channel
        )
        return [entry] if partial or "{" not in text else self.look_inside(entry)

    def look_inside(self, entry: Entry) -> list[Entry]:
        """The entries of the JSON that is this entry's text, or else the entry itself."""
        before, brace, rest = entry.text.partition("{")
        if self._depth == _MAX_DEPTH or not rest.lstrip().startswith('"') or SIGN.search(before):
            return [entry]
        self._inner = self._inner or Fields(self._depth + 1)
        try:
            inner = self._inner.entries(json.loads(brace + rest), entry.origin + wrapping.origin(before))
        except (ValueError, RecursionError):
            return [entry]
        for each in inner:
            each.time = entry.time or each.time
        return inner or [entry]

    def _has_many_lines(self, leaves: Leaves) -> bool:
        """Then it is no record, but holds records by their ids or times."""
        if len(leaves) < _MANY or any(path in leaves and self._hits[path] >= _SURE for path in self._known):
            return False
        return len({value for value in leaves.values() if type(value) is str and _has_sign(value)}) >= _MANY

    def _text_path(self, leaves: Leaves) -> str | None:
        known = next((path for path in self._known if type(leaves.get(path)) is str), None)
        if known is not None and self._hits[known] >= _SURE and leaves[known]:
            return known
        # A value that never changes is no log, but perhaps the query. A highlighted copy has marks in it.
        signed = {
            path: value
            for path, value in leaves.items()
            if type(value) is str and self._latest.get(path) != value and _has_sign(value)
            if "highlight" not in path
        }
        if not signed:
            return known
        best = max(signed, key=lambda path: (_is_whole(signed[path]), len(signed[path]), self._hits[path]))
        if len(self._latest) < _MAX_FIELDS:
            self._latest |= signed
            self._hits[best] += 1
            self._known = [path for path, _ in self._hits.most_common()]
        return best


def _has_sign(text: str) -> bool:
    return " " in text and SIGN.search(text) is not None


def _is_whole(text: str) -> bool:
    return START.match(wrapping.without_prefixes(text)) is not None


def _first_time(leaves: Leaves, text_path: str) -> str | None:
    """In a row whose cells have no names."""
    cells = (str(value) for path, value in leaves.items() if path != text_path and path[1:].isdigit())
    return next(filter(_LOOKS_LIKE_TIME.match, cells), None)
