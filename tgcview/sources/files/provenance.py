"""Where a log came from, as a clue to whose it is."""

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
    """Where one stream holds several, each under its own prefix."""


class Kinship(enum.IntEnum):
    """Of a file and those that a run was read from, the closest first."""

    SAME_SET = 0
    SAME_NAME = 1
    NONE = 2


def key_of_set(path: Path, log: FileHead | None) -> SetKey:
    likely = likely_set_name(log) if log else set_name(path)
    return SetKey(path.parent, likely if log and declared_pattern(log) else set_name(path), likely)


class KnownLogs:
    """The logs of one source, by set. When each of them ends is read only if it matters."""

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


class Provenance(NamedTuple):
    key: SetKey
    log: FileHead | None
    known: KnownLogs

    def kinship(self, sets: Collection[SetKey]) -> Kinship:
        if self.key in sets:
            return Kinship.SAME_SET
        alike = any(
            (key.likely_name, key.program) == (self.key.likely_name, self.key.program) for key in sets
        )
        return Kinship.SAME_NAME if alike else Kinship.NONE

    def written_beside(self, sets: Collection[SetKey]) -> bool:
        """One JVM writes one file of its log at a time, so this is another JVM's, or another log."""
        log = self.log
        return bool(log and self.key not in sets and any(self.known.overlap(log, key) for key in sets))
