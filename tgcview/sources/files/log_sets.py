"""Which rotated set a log belongs to. That helps to tell which JVM wrote it."""

import enum
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from tgcview.sources.files.head import FileHead, last_work
from tgcview.sources.files.rotation import declared_pattern, likely_set_name, set_name

_OVERLAP_S = 0.02
"""The threads of one JVM write their lines a little out of order."""
_TAIL = 1 << 14


class SetKey(NamedTuple):
    folder: Path
    name: str
    likely_name: str
    program: str = ""
    """The prefix of its lines, where one stream holds several programs."""


class SetMatch(enum.IntEnum):
    """How a file's set compares with the sets that a run was read from. Lower is closer."""

    SAME_SET = 0
    SAME_NAME = 1
    NONE = 2


def key_of_set(path: Path, log: FileHead | None) -> SetKey:
    likely = likely_set_name(log) if log else set_name(path)
    return SetKey(path.parent, likely if log and declared_pattern(log) else set_name(path), likely)


class KnownLogs:
    """The logs of one source, by set. A log's end time is read only when it is needed."""

    def __init__(self) -> None:
        self._sets: dict[SetKey, dict[Path, FileHead]] = {}
        self._ends: dict[Path, float] = {}

    def add(self, log: FileHead) -> None:
        self._sets.setdefault(key_of_set(log.path, log), {})[log.path] = log
        self._ends.pop(log.path, None)

    def overlap(self, log: FileHead, key: SetKey) -> bool:
        """Whether a file of that set was being written while this one was."""
        for other in self._sets.get(key, {}).values():
            first, second = sorted((log, other), key=lambda each: each.time_s or 0)
            if other.path != log.path and self._end_s(first) - (second.time_s or 0) > _OVERLAP_S:
                return True
        return False

    def _end_s(self, log: FileHead) -> float:
        if log.path not in self._ends:
            self._ends[log.path] = work.time_s if (work := last_work(log, _TAIL)) else 0
        return self._ends[log.path]


class SetMember(NamedTuple):
    """A log that is being read, with its set."""

    key: SetKey
    log: FileHead | None
    known: KnownLogs

    def match(self, sets: Collection[SetKey]) -> SetMatch:
        if self.key in sets:
            return SetMatch.SAME_SET
        alike = any(
            (key.likely_name, key.program) == (self.key.likely_name, self.key.program) for key in sets
        )
        return SetMatch.SAME_NAME if alike else SetMatch.NONE

    def written_during(self, sets: Collection[SetKey]) -> bool:
        """Whether it was written at the same time as a file of these sets, and so cannot continue them."""
        log = self.log
        return bool(log and self.key not in sets and any(self.known.overlap(log, key) for key in sets))
