"""Finds the other files of a log's rotated set. A number in a name may also be a host's or a process's."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tgcview.errors import TgcviewError
from tgcview.sources.files.head import FileHead, last_work, read_head
from tgcview.sources.files.hotspot_run import SAME_START_S
from tgcview.sources.files.ordering import identity
from tgcview.sources.files.rotation import Pattern, declared_pattern, patterns, plain_name, set_name

_LOOK_AGAIN_S = 1.0
_TICK_NS = 20_000_000
"""Two changes to a folder this close together may leave it with the same modification time."""
_ENOUGH_BYTES = 1 << 14
"""Once a file is this long, it is not examined again as it grows."""
_NEXT_STANZAS = 3
_MAX_GAP_S = 2.0


class RotatedSet(NamedTuple):
    name: str
    paths: list[Path]


def rotated_set(path: Path) -> RotatedSet:
    """The path's set as it is now. A file that is not rotated is a set of one."""
    return _folder(path.parent.absolute()).set_of(path)


def raw_start(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(512)
    return b""


class _LastCheck(NamedTuple):
    at: float
    names: list[str]
    beginnings: list[tuple[bytes, int]]


class _Folder:
    """Shared by the sources, so that 200 logs in one folder do not each look through all the others."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._listed: tuple[int | None, float] = (None, 0)
        self._plain: dict[str, list[str]] = {}
        self._groups: dict[Pattern, list[str]] = {}
        self._by_set_name: dict[str, list[Pattern]] = {}
        self._proven: set[Pattern] = set()
        self._unproven: dict[Pattern, _LastCheck] = {}

    def set_of(self, path: Path) -> RotatedSet:
        plain = plain_name(path)
        with self._lock:
            self._list()
            name = next((p.set_name for p in _patterns(plain) if self._rotates(p, plain)), plain)
            own = [p for p in self._by_set_name.get(name, ()) if self._rotates(p, plain)]
            names = [*self._plain.get(name, ()), *(each for p in own for each in self._groups[p])]
        return RotatedSet(name, [path.parent / each for each in names])

    def _list(self) -> None:
        names: list[str] = []
        with suppress(OSError):
            changed_ns, now = self._path.stat().st_mtime_ns, time.monotonic()
            if changed_ns == self._listed[0] and now - self._listed[1] < _LOOK_AGAIN_S:
                return
            self._listed = (changed_ns if abs(time.time_ns() - changed_ns) > _TICK_NS else None, now)
            names = sorted(each.name for each in self._path.iterdir())
        self._plain, self._groups, self._by_set_name = {}, {}, {}
        for name in names:
            plain = plain_name(Path(name))
            self._plain.setdefault(plain, []).append(name)
            for pattern in _patterns(plain):
                self._groups.setdefault(pattern, []).append(name)
        for pattern in self._groups:
            self._by_set_name.setdefault(pattern.set_name, []).append(pattern)
        self._proven &= self._groups.keys()
        self._unproven = {key: check for key, check in self._unproven.items() if key in self._groups}

    def _rotates(self, pattern: Pattern, asking: str) -> bool:
        """Whether the files whose names fit this pattern are one set."""
        if pattern in self._proven:
            return True
        if not (names := self._groups.get(pattern)):
            return False
        bare = pattern.set_name
        if (bare in self._plain or bare == asking) and set_name(Path(names[0])) == bare:
            return True
        names = [*names, *self._plain.get(bare, ())]
        earlier, now = self._unproven.get(pattern), time.monotonic()
        if len(names) < 2 or (earlier and earlier.names == names and now - earlier.at < _LOOK_AGAIN_S):
            return False
        paths = [self._path / name for name in names]
        beginnings = list(map(_beginning, paths))
        if not earlier or earlier.beginnings != beginnings:
            logs = [log for log in map(_log, paths, beginnings) if log]
            if _shown_by_content(pattern, logs):
                self._proven.add(pattern)
        self._unproven[pattern] = _LastCheck(time.monotonic(), names, beginnings)
        return pattern in self._proven


_folder = lru_cache(maxsize=1024)(_Folder)
_patterns = lru_cache(maxsize=1 << 14)(patterns)


def _beginning(path: Path) -> tuple[bytes, int]:
    with suppress(OSError):
        # Opening a named pipe would wait for its writer.
        if path.is_file():
            return raw_start(path), min(path.stat().st_size, _ENOUGH_BYTES)
    return b"", 0


@lru_cache(maxsize=1024)
def _log(path: Path, beginning: tuple[bytes, int]) -> FileHead | None:
    with suppress(TgcviewError):
        if beginning[1] and (found := read_head(path)).kind == "log":
            return found
    return None


def _shown_by_content(pattern: Pattern, logs: Sequence[FileHead]) -> bool:
    """Whether a header declares the pattern, or one of the files continues where another ends."""
    at_the_end = not pattern.after and pattern.before.endswith(".")
    for log in logs:
        declared = declared_pattern(log)
        padded = not log.section and at_the_end and plain_name(log.path)[len(pattern.before) :][:-2] == "0"
        numbered = at_the_end and log.section and log.section.previous_file_number is not None
        if declared == pattern or (padded and not declared) or numbered:
            return True
    # HotSpot numbers a file only at the end of its name. Other tools leave the newest file unnumbered.
    later = [
        log
        for log in logs
        if (
            not log.section.at_startup and (at_the_end or plain_name(log.path) == pattern.set_name)
            if log.section
            else (log.serial or 0) > 1 and not declared_pattern(log)
        )
    ]
    with suppress(TgcviewError):
        return any(_continued_by_any(log, later) for log in logs if later)
    return False


def _continued_by_any(log: FileHead, later: Sequence[FileHead]) -> bool:
    if not (work := last_work(log, _ENOUGH_BYTES)):
        return False
    for other in later:
        after_s = (other.time_s or 0) - work.time_s
        if other is log or after_s < 0 or bool(log.section) != bool(other.section):
            continue
        if log.section and other.section:
            apart_s = abs((log.section.jvm_start_s or 0) - (other.section.jvm_start_s or 0))
            # Before Java 9 there are no ids, so without the JVM's start only a close uptime shows it.
            if log.section.vm.before_java_9 and log.section.jvm_start_s is None and after_s > _MAX_GAP_S:
                continue
            if apart_s < SAME_START_S and 0 <= (other.serial or 0) - (work.gc_id or 0) <= 1:
                return True
        elif other.vm and identity(other.vm) == identity(log.vm):
            begun_s = (other.vm.time_s or work.time_s) - (work.end_s or work.time_s)
            if 0 < (other.serial or 0) - (work.serial or 0) <= _NEXT_STANZAS and abs(begun_s) < _MAX_GAP_S:
                return True
    return False
