"""Which files the user's paths stand for, now and as the JVM rotates its logs."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tgcview.errors import TgcviewError
from tgcview.sources.inputs import STDIN, display_name, unreadable
from tgcview.sources.ordering import set_name

MAX_FILES = 10_000


class Stamp(NamedTuple):
    identity: tuple[int, int]
    size: int
    modified_ns: int


class Watch:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.files: list[Path] = []
        """Those that were named one by one."""
        self.pipes: list[Path] = []
        self.folders: list[Path] = []
        for path in dict.fromkeys(paths):
            try:
                mode = stat.S_IFIFO if path == STDIN else path.stat().st_mode
                if stat.S_ISDIR(mode):
                    os.scandir(path).close()
            except OSError as error:
                raise unreadable(path, error) from None
            (self.folders if stat.S_ISDIR(mode) else self.files if stat.S_ISREG(mode) else self.pipes).append(
                path
            )
        self._sets: dict[Path, set[str]] = {}
        for path in self.files:
            self._sets.setdefault(path.parent, set()).add(set_name(path))
        self._bystanders: dict[Path, tuple[tuple[int, int], bytes]] = {}
        """Files of a named file's set that were there already. They count once they are written anew."""

    def asked_for(self) -> dict[Path, Stamp]:
        paths = list(self.files)
        for folder in self.folders:
            paths += _listing(folder)
            if len(paths) > MAX_FILES:
                raise TgcviewError(
                    f"{display_name(folder)} holds more than {MAX_FILES:,} files. Name the logs in it."
                )
        return _stamps(paths)

    def begin_following(self) -> None:
        self._bystanders = {path: (stamp.identity, _head(path)) for path, stamp in self._siblings().items()}

    def current(self) -> dict[Path, Stamp]:
        siblings = self._siblings()
        # Rotation by renaming moves old files to new names.
        known = dict(self._bystanders.values())
        fresh = {
            path: stamp
            for path, stamp in siblings.items()
            if stamp.identity not in known or not _head(path).startswith(known[stamp.identity] or b"\0")
        }
        return self.asked_for() | fresh

    def _siblings(self) -> dict[Path, Stamp]:
        named = set(self.files)
        return _stamps(
            [
                p
                for folder, names in self._sets.items()
                for p in _listing(folder)
                if p not in named and set_name(p) in names
            ]
        )


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return []


def _stamps(paths: Sequence[Path]) -> dict[Path, Stamp]:
    """Of the regular files among them, each once however many names it has."""
    stamps: dict[tuple[int, int], tuple[Path, Stamp]] = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                identity = (status.st_dev, status.st_ino)
                stamps.setdefault(identity, (path, Stamp(identity, status.st_size, status.st_mtime_ns)))
    return dict(stamps.values())


def _head(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(512)
    return b""
