"""Reads the memory and CPU limits and usage of a process's cgroup, version 1 or 2."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_UNLIMITED = 1 << 60
_RECLAIMABLE = ("inactive_file", "active_file", "slab_reclaimable")


class Periods(NamedTuple):
    """Counts of CPU quota periods."""

    elapsed: int
    throttled: int


class Cgroup:
    """Any ancestor group, such as a pod's, may set a limit. Usage comes from the group with the lowest one."""

    def __init__(self, pid: int, proc: Path = Path("/proc")) -> None:
        groups, mounts = _text(proc / str(pid) / "cgroup"), _text(proc / "self" / "mountinfo")
        self._memory = list(_folders(groups, mounts, "memory"))
        self._cpu = list(_folders(groups, mounts, "cpu"))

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


def _folders(groups: str, mounts: str, controller: str) -> Iterator[Path]:
    """The process's cgroup folder, then those of its ancestors that are mounted here."""
    paths = {
        name: PurePosixPath(path)
        for names, path in re.findall(r"(?m)^\d+:([^:\n]*):(.*)$", groups)
        for name in names.split(",")
    }
    # Where both versions are mounted, a controller is in version 1 if it is listed there.
    path, kind = (paths[controller], "cgroup") if controller in paths else (paths.get(""), "cgroup2")
    for root, point, options in re.findall(rf"(?m)^\d+ \d+ \S+ (\S+) (\S+) .* - {kind} \S+ (\S+)$", mounts):
        root, point = _unescaped(root), _unescaped(point)
        if path and (kind == "cgroup2" or controller in options.split(",")) and path.is_relative_to(root):
            within = path.relative_to(root)
            if ".." not in within.parts:
                yield from (Path(point, part) for part in (within, *within.parents))
                return


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), field)


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="surrogateescape").strip()
    return ""


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _counts(path: Path) -> dict[str, int]:
    return {name: int(count) for name, count in re.findall(r"(?m)^(\w+) (\d+)$", _text(path))}
