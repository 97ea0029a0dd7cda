"""Reads the memory and CPU limits and usage of a process's cgroup, version 1 or 2."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tgcview.sources.jvm.mounts import mounts_of

_UNLIMITED = 1 << 60
_RECLAIMABLE = ("inactive_file", "active_file", "slab_reclaimable")


class Periods(NamedTuple):
    """Counts of CPU quota periods."""

    elapsed: int
    throttled: int


class Cgroup:
    """Any ancestor group, such as a pod's, may set a limit. Usage comes from the group with the lowest one."""

    def __init__(self, pid: int, proc: Path = Path("/proc")) -> None:
        process = proc / str(pid)
        groups = _text(process / "cgroup")
        self._memory, self._cpu = (
            # A sidecar has only its own group mounted, but can read the one that the process has.
            list(_folders(pid, groups, proc / "self", Path("/"), controller))
            or list(_folders(pid, groups, process, process / "root", controller))
            for controller in ("memory", "cpu")
        )
        self.is_hidden = bool(groups) and not self._memory
        """It may have limits that cannot be read."""

    def memory_limit_bytes(self) -> int | None:
        return next((limit for limit, _ in self._memory_limits()), None)

    def used_bytes(self) -> int | None:
        """Excludes the caches that the kernel reclaims before an OOM kill. tmpfs and locked pages count as used."""
        for _, folder in self._memory_limits():
            used = _number(_text(folder / "memory.current") or _text(folder / "memory.usage_in_bytes"))
            counts = _counts(folder / "memory.stat")
            if used is not None and "inactive_file" in counts:
                # In version 1, only the total_ fields include child groups.
                cache = sum(counts.get(f"total_{name}", counts.get(name, 0)) for name in _RECLAIMABLE)
                return max(0, used - cache)
        return None

    def free_bytes(self) -> int | None:
        limit, used = self.memory_limit_bytes(), self.used_bytes()
        return None if limit is None else max(0, limit - (used or 0))

    def cpus(self) -> float | None:
        return next((cpus for cpus, _ in self._cpu_limits()), None)

    def periods(self) -> Periods | None:
        for _, folder in self._cpu_limits():
            counts = _counts(folder / "cpu.stat")
            if "nr_periods" in counts and "nr_throttled" in counts:
                return Periods(counts["nr_periods"], counts["nr_throttled"])
        return None

    def oom_kills(self) -> int:
        """How many processes in it the kernel has killed for lack of memory."""
        files = [
            folder / name for folder in self._memory[:1] for name in ("memory.events", "memory.oom_control")
        ]
        return sum(_counts(file).get("oom_kill", 0) for file in files)

    def _memory_limits(self) -> list[tuple[int, Path]]:
        limits = (
            (_number(_text(folder / "memory.max") or _text(folder / "memory.limit_in_bytes")), folder)
            for folder in self._memory
        )
        return sorted(((n, folder) for n, folder in limits if n and n < _UNLIMITED), key=lambda pair: pair[0])

    def _cpu_limits(self) -> list[tuple[float, Path]]:
        limits = []
        for folder in self._cpu:
            text = _text(folder / "cpu.max") or " ".join(
                _text(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period")
            )
            quota, period = map(_number, (*text.split(), "", "")[:2])
            if quota and period:
                limits.append((quota / period, folder))
        return sorted(limits, key=lambda pair: pair[0])


def _folders(pid: int, groups: str, mounter: Path, root: Path, controller: str) -> Iterator[Path]:
    """The process's cgroup folder, then those of its ancestors, as far as `mounter` has them under `root`."""
    paths = {
        name: PurePosixPath(path)
        for names, path in re.findall(r"(?m)^\d+:([^:\n]*):(.*)$", groups)
        for name in names.split(",")
    }
    # Where both versions are mounted, a controller is in version 1 if it is listed there.
    path, kind = (paths[controller], "cgroup") if controller in paths else (paths.get(""), "cgroup2")
    for mount in mounts_of(mounter):
        if path and mount.kind == kind and (kind == "cgroup2" or controller in mount.options):
            point = root / mount.point.relative_to("/")
            if within := _within(pid, path, mount.root, point):
                yield from (point / part for part in (within, *within.parents))
                return


def _within(pid: int, path: PurePosixPath, mounted: PurePosixPath, point: Path) -> PurePosixPath | None:
    """Where the group is below a mount. Both paths count from the root of tgcview's cgroup namespace."""
    if path.is_relative_to(mounted):
        within = path.relative_to(mounted)
        return within if ".." not in within.parts and os.access(point / within, os.X_OK) else None
    # A mount from above that root shows only as "/../..", so the names of the groups in between are unknown.
    unknown = mounted.parts.count("..") - path.parts.count("..")
    if set(mounted.parts[1:]) == {".."} and unknown > 0:
        known = [glob.escape(part) for part in path.parts[1:] if part != ".."]
        for members in point.glob("/".join(["*"] * unknown + known + ["cgroup.procs"])):
            if str(pid) in _text(members).split():
                return PurePosixPath(members.parent.relative_to(point))
    return None


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="surrogateescape").strip()
    return ""


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _counts(path: Path) -> dict[str, int]:
    return {name: int(count) for name, count in re.findall(r"(?m)^(\w+) (\d+)$", _text(path))}
