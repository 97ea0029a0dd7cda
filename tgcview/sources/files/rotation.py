"""What the names of rotated logs have in common."""

import re
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from tgcview.formats.inflate import SUFFIXES
from tgcview.sources.files.head import FileHead

_DATE = r"20\d\d-?[01]\d-?[0-3]\d(?:\d\d|-\d+)?"
_ENDING = re.compile(rf"(?:\.\d{{1,3}}|[._-]{_DATE})$")
"""What HotSpot, OpenJ9 and logrotate add by default. A longer number is a pid or a port."""
_NUMBER = re.compile(rf"(?<!\d)(?:{_DATE}|\d{{1,3}})(?!\d)")
_TOKEN = re.compile(r"(%seq|%?#|%pid|%uid|%tick|%%|%[a-zA-Z])")
_TOKENS = {"%Y": r"\d{4}", "%%": "%", **dict.fromkeys(("%y", "%m", "%d", "%H", "%M", "%S"), r"\d\d")}
_SEQUENCE_TOKENS = ("%seq", "%#", "#")
_MAX_WILDCARDS = 3
"""More would make a pattern from a damaged header slow to match."""


class Pattern(NamedTuple):
    """The parts of a file name before and after a number or date that rotation may have added."""

    before: str
    after: str

    @property
    def set_name(self) -> str:
        return (re.sub(r"[._-]$", "", self.before) + self.after).strip("._-") or self.before + self.after


def plain_name(path: Path) -> str:
    """Without the endings for compression, and for the file that a Java 8 is writing."""
    return (path.stem if path.suffix in SUFFIXES else path.name).removesuffix(".current")


def set_name(path: Path) -> str:
    """The name without the ending that rotation usually adds."""
    return _ENDING.sub("", plain_name(path)) or path.name


def number_in_set(path: Path) -> int | None:
    ending = plain_name(path).rpartition(".")[2]
    return int(ending) if ending.isascii() and ending.isdigit() else None


def patterns(name: str) -> list[Pattern]:
    """One pattern for each number or date in the name, from the last to the first."""
    return [Pattern(name[: found.start()], name[found.end() :]) for found in _NUMBER.finditer(name)][::-1]


def declared_pattern(log: FileHead) -> Pattern | None:
    """Where the -Xverbosegclog argument in an OpenJ9 log's own header puts the sequence number."""
    arguments = [a for a in (log.vm.arguments if log.vm else ()) if a.startswith("-Xverbosegclog:")]
    if not arguments or "," not in arguments[-1]:
        return None
    # PureWindowsPath splits at either kind of slash.
    parts = _TOKEN.split(PureWindowsPath(arguments[-1].partition(":")[2].partition(",")[0]).name)
    if not any(token in _SEQUENCE_TOKENS for token in parts[1::2]):
        parts = [*parts[:-1], parts[-1] + ".", "%seq", ""]
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = [r"(\d{3})" if t in _SEQUENCE_TOKENS else _TOKENS.get(t, ".+") for t in parts[1::2]]
    name = plain_name(log.path)
    found = re.fullmatch("".join(parts), name) if parts.count(".+") <= _MAX_WILDCARDS else None
    return Pattern(name[: found.start(1)], name[found.end(1) :]) if found else None


def likely_set_name(log: FileHead) -> str:
    """For OpenJ9 without such an argument, a last number of three digits is taken for the sequence number."""
    if pattern := declared_pattern(log):
        return pattern.set_name
    name, plain = set_name(log.path), plain_name(log.path)
    if name != plain or log.section:
        return name
    return next((p.set_name for p in patterns(name) if len(p.before + p.after) == len(name) - 3), name)
