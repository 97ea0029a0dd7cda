"""What a process has mounted, from /proc/PID/mountinfo, which anyone may read."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_LINE = re.compile(r"(?m)^\d+ \d+ (\S+) (\S+) (\S+) .*? - (\S+) \S* (\S+)$")


class Mount(NamedTuple):
    device: str
    root: PurePosixPath
    """The folder of the file system that is mounted."""
    point: PurePosixPath
    kind: str
    options: list[str]


def mounts_of(process: Path) -> list[Mount]:
    """`process` is its folder in /proc."""
    with suppress(OSError):
        text = (process / "mountinfo").read_text(errors="surrogateescape")
        return [
            Mount(device, _path(root), _path(point), kind, options.split(","))
            for device, root, point, kind, options in _LINE.findall(text)
        ]
    return []


def is_shared(pid: int, path: Path) -> bool:
    """Whether this absolute path names the same place for that process as for tgcview."""
    return _place(Path(f"/proc/{pid}"), path) == _place(Path("/proc/self"), path)


def _place(process: Path, path: Path) -> tuple[str, PurePosixPath] | None:
    # Of two mounts on one point, the later hides the earlier.
    above = [mount for mount in reversed(mounts_of(process)) if path.is_relative_to(mount.point)]
    mount = max(above, key=lambda mount: len(mount.point.parts), default=None)
    return (mount.device, mount.root / path.relative_to(mount.point)) if mount else None


def _path(field: str) -> PurePosixPath:
    return PurePosixPath(re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), field))
