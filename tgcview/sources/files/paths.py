"""Which files the user's paths stand for, now and as the JVM rotates its logs."""

import os
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.files.marks import Stamp
from tgcview.sources.files.names import STDIN, display_name, unreadable
from tgcview.sources.files.rotation import plain_name
from tgcview.sources.files.siblings import raw_start, rotated_set

MAX_FILES = 10_000


class InputPaths:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.files: list[Path] = []
        """The files that the user named."""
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
        self._preexisting: dict[tuple[int, int], tuple[int, bytes]] = {}
        """By identity, the size and start of the other files of a named file's set when following began."""

    def asked_for(self) -> dict[Path, Stamp]:
        return stamp_listing(self._asked_paths) if self.folders else _stamps(self.files)

    def left_out(self, path: Path, stamps: dict[Path, Stamp]) -> list[Path]:
        """The files of this path's rotated set that are not empty and not among `stamps`."""
        read = {stamp.identity for stamp in stamps.values()}
        others = _stamps([each for each in rotated_set(path).paths if plain_name(each) != plain_name(path)])
        return [each for each, stamp in others.items() if stamp.size and stamp.identity not in read]

    def begin_following(self) -> None:
        self._preexisting = {
            stamp.identity: (stamp.size, raw_start(path)) for path, stamp in self._siblings().items()
        }

    def current(self) -> dict[Path, Stamp]:
        # The newest file first: whatever rotation does after that, the files before it are among the siblings.
        asked = self.asked_for()
        siblings, named = self._siblings(), {stamp.identity for stamp in asked.values()}
        fresh = {
            path: stamp
            for path, stamp in siblings.items()
            if stamp.identity not in named and self._written_since(path, stamp)
        }
        return asked | fresh

    def _written_since(self, path: Path, stamp: Stamp) -> bool:
        """Whether a sibling is new, has grown or was overwritten. Being renamed by rotation does not count."""
        size, start = self._preexisting.get(stamp.identity, (-1, b""))
        return stamp.size > size or not raw_start(path).startswith(start)

    def _asked_paths(self) -> list[Path]:
        paths = list(self.files)
        for folder in self.folders:
            paths += _listing(folder)
            if len(paths) > MAX_FILES:
                raise TgcviewError(
                    f"{display_name(folder)} holds more than {MAX_FILES:,} files. Name the logs in it."
                )
        return paths

    def _siblings(self) -> dict[Path, Stamp]:
        members: dict[Path, None] = {}
        for path in self.files:
            if path not in members:
                members |= dict.fromkeys(rotated_set(path).paths)
        named = set(self.files)
        return _stamps([path for path in members if path not in named])


def stamp_listing(listing: Callable[[], Sequence[Path]]) -> dict[Path, Stamp]:
    """Stamps the files of a listing in which a rotated set's newest file comes before the others.

    It lists again afterwards, or a file that was renamed in between would be read after the one that follows it.
    """
    stamps = _stamps(paths := listing())
    known, identities = set(paths), {stamp.identity for stamp in stamps.values()}
    late = _stamps([path for path in listing() if path not in known])
    return stamps | {path: stamp for path, stamp in late.items() if stamp.identity not in identities}


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]  # noqa: PTH208
    return []


def _stamps(paths: Sequence[Path]) -> dict[Path, Stamp]:
    """Stamps each regular file once, however many names it has."""
    stamps: dict[tuple[int, int], tuple[Path, Stamp]] = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                stamp = Stamp.of(status)
                stamps.setdefault(stamp.identity, (path, stamp))
    return dict(stamps.values())
