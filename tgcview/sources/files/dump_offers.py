"""Finds the heap dump that an OutOfMemoryError left, and offers to open it."""

import os
import re
import shlex
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from tgcview import units
from tgcview.events.base import Event
from tgcview.events.vm import Incident, Notice
from tgcview.sources.files.names import display_name

_DUMP = re.compile(r".*\.(?:hprof|phd)(?:\.gz)?", re.DOTALL)
_DEFAULT_NAME = re.compile(r"(?:java_pid(\d+)\.hprof|heapdump\.\d{8}\.\d{6}\.(\d+)\.\d+\.phd)(?:\.gz)?")
_OTHER_DUMP = re.compile(r"(?:javacore|core|Snap|jitdump)\.|.*\.(?:txt|dmp|trc)$")
MOST = 3
"""OpenJ9 dumps on each of its first four errors."""
_MOST_NAMED = 16


def offer(path: Path, size_bytes: int, time_s: float) -> Notice:
    name = display_name(path)
    text = (
        f"{display_name(Path(path.name))} is a heap dump of {units.size(size_bytes)}."
        f" To see what holds the heap: tgcview {shlex.quote(name)}"
    )
    return Notice(time_s, text, heap_dump=name)


def pid_in_name(path: Path) -> int | None:
    """Of the JVM that gave a dump its default name."""
    found = _DEFAULT_NAME.fullmatch(path.name)
    return int(found[1] or found[2]) if found else None


def dumps_in(folders: Iterable[Path]) -> list[Path]:
    found = []
    for folder in dict.fromkeys(folders):
        with suppress(OSError), os.scandir(folder) as entries:
            found += [folder / entry.name for entry in entries if _DUMP.fullmatch(entry.name)]
    return found


class DumpOffers:
    """Each dump is offered once."""

    def __init__(self, locate: Callable[[str], Iterable[Path]]) -> None:
        """`locate` gives the places here at which to look for a path that a JVM printed."""
        self.saw_error = False
        self._locate = locate
        self._named: dict[str, None] = {}
        self._sizes: dict[tuple[int, int], int] = {}
        self._offered: set[tuple[int, int]] = set()

    def note(self, events: Sequence[Event]) -> None:
        for event in events if Incident in map(type, events) else ():
            if type(event) is Incident and event.kind == "out-of-memory":
                self.saw_error = True
                # HeapDumpPath may be any name, so only OpenJ9's other dumps are left out.
                paths = (path for path in event.paths if not _OTHER_DUMP.match(PureWindowsPath(path).name))
                if len(self._named) < _MOST_NAMED:
                    self._named |= dict.fromkeys(paths)

    def named(self) -> list[Path]:
        """The dumps that the errors named, and that are here."""
        found = (next(filter(_status, self._locate(path)), None) for path in self._named if "\0" not in path)
        return [path for path in found if path]

    def never_offer(self, path: Path) -> None:
        if status := _status(path):
            self._offered.add((status.st_dev, status.st_ino))

    def notices(self, paths: Iterable[Path], time_s: float | None, *, finished: bool) -> list[Notice]:
        """The newest last. Unless they are known to be `finished`, a dump must keep its size between two calls."""
        ready: dict[tuple[int, int], tuple[os.stat_result, Path]] = {}
        for path in paths:
            if (status := _status(path)) and (key := (status.st_dev, status.st_ino)) not in self._offered:
                ready.setdefault(key, (status, path))
        sizes, self._sizes = self._sizes, {key: status.st_size for key, (status, _) in ready.items()}
        ready = {key: found for key, found in ready.items() if finished or sizes.get(key) == found[0].st_size}
        self._offered.update(ready)
        newest = sorted(ready.values(), key=lambda found: found[0].st_mtime)[-MOST:]
        return [offer(path, status.st_size, time_s or status.st_mtime) for status, path in newest]


def _status(path: Path) -> os.stat_result | None:
    """Of a plain file that is not empty."""
    with suppress(OSError):
        status = path.stat()
        return status if stat.S_ISREG(status.st_mode) and status.st_size else None
    return None
