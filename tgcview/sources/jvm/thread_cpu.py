"""Each thread's CPU, from /proc. It costs the JVM nothing, and is the same for both families."""

import heapq
import os
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tgcview.events.thread_names import MAX_FAMILIES, kind_of, stem_of
from tgcview.events.threads import KindTotal, ThreadCpuSample, ThreadFamily, ThreadKind, ThreadLoad

BUDGET = 0.01
"""The share of a core that sampling may take. With many threads, samples come less often."""
BUSIEST = 24
_EARLY = 0.9
"""A caller that polls once an interval is sometimes a little early."""
_INNER_ID = re.compile(rb"^NSpid:(?:\t\d+)+\t(\d+)$", re.MULTILINE)
_SLEEPS = re.compile(rb"^voluntary_ctxt_switches:\s(\d+)$", re.MULTILINE)
_SHORT_OF_A_CORE_PERCENT = 20


@dataclass(slots=True)
class _Task:
    name: str = ""
    kind: ThreadKind = "application"
    stem: str = ""
    cpu_s: float = 0
    queued_s: float = 0
    runnable: bool = False
    sleeps: tuple[float, int] | None = None
    """When they were last read, and how many there had been."""


class ThreadCpuReader:
    def __init__(self, pid: int, interval_s: float = 1.0, proc: Path = Path("/proc")) -> None:
        self._folder, self._least_s = proc / str(pid) / "task", interval_s
        self.interval_s = interval_s
        """The present time between samples."""
        self._tasks: dict[str, _Task] = {}
        self._read_at: float | None = None
        # Some kernels have no scheduler statistics, or only zeros. They count CPU in ticks.
        self._has_schedstat = any(map(int, _read(f"{self._folder}/{pid}/schedstat").split()))
        self._in_container = bool(_INNER_ID.search(_read(f"{self._folder}/{pid}/status")))

    def poll(self, time_s: float) -> ThreadCpuSample | None:
        """A sample if one is due. Call it as often as you like."""
        if self._read_at is not None and time.monotonic() - self._read_at < _EARLY * self.interval_s:
            return None
        return self.sample(time_s)

    def sample(self, time_s: float) -> ThreadCpuSample | None:
        """None if the process has gone, or may not be read."""
        began_s, now = time.thread_time(), time.monotonic()
        try:
            folder = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            return None
        try:
            found = self._sample(folder, time_s, None if self._read_at is None else now - self._read_at)
        finally:
            os.close(folder)
        self._read_at, self.interval_s = now, max(self._least_s, (time.thread_time() - began_s) / BUDGET)
        return found

    def _sample(self, folder: int, time_s: float, interval_s: float | None) -> ThreadCpuSample | None:
        earlier, self._tasks = self._tasks, {}
        used: dict[str, tuple[float, float]] = {}
        with suppress(OSError):
            for tid in os.listdir(folder):
                task = earlier.get(tid) or _Task()
                cpu_s, queued_s = task.cpu_s, task.queued_s
                if not self._update(folder, tid, task, new=tid not in earlier):
                    continue
                self._tasks[tid] = task
                # A fall means that a new thread has taken over the id.
                if task.cpu_s > cpu_s or task.runnable:
                    used[tid] = max(0, task.cpu_s - cpu_s), max(0, task.queued_s - queued_s)
        tasks = self._tasks
        if not tasks:
            return None
        scale = 100 / interval_s if interval_s else None
        by_kind: dict[ThreadKind, float] = {}
        for tid, (cpu_s, _) in used.items():
            by_kind[tasks[tid].kind] = by_kind.get(tasks[tid].kind, 0) + cpu_s
        kinds = tuple(
            KindTotal(kind, count, scale and round(scale * by_kind.get(kind, 0), 2))
            for kind, count in Counter(task.kind for task in tasks.values()).items()
        )
        busiest = heapq.nlargest(BUSIEST, used, key=lambda tid: used[tid][0])
        loads = tuple(self._load(folder, tid, *used[tid], scale) for tid in busiest) if scale else ()
        return ThreadCpuSample(time_s, len(tasks), interval_s, kinds, loads, self._families())

    def _update(self, folder: int, tid: str, task: _Task, new: bool) -> bool:
        """False if the thread has ended."""
        if self._has_schedstat:
            if not (times := _read(f"{tid}/schedstat", folder).split()):
                return False
            before, task.cpu_s, task.queued_s = task.cpu_s, int(times[0]) / 1e9, int(times[1]) / 1e9
            # A thread names itself, so one that has not run still has its name.
            if task.cpu_s == before and not new and not task.runnable:
                return True
        head, _, tail = _read(f"{tid}/stat", folder).rpartition(b") ")
        fields = tail.split(maxsplit=13)
        if not fields or fields[0] in b"ZX":
            return False
        if not self._has_schedstat:
            task.cpu_s = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        task.runnable = fields[0] == b"R"
        # The name may be cut in the middle of a character.
        if (name := head.partition(b"(")[2].decode(errors="ignore")) != task.name:
            task.name, task.kind, task.stem = name, kind_of(name), stem_of(name)
        return True

    def _load(self, folder: int, tid: str, cpu_s: float, queued_s: float, scale: float) -> ThreadLoad:
        task = self._tasks[tid]
        waits = scale * queued_s >= _SHORT_OF_A_CORE_PERCENT
        status = _read(f"{tid}/status", folder) if self._in_container or waits else b""
        inner = _INNER_ID.search(status)
        return ThreadLoad(
            int(inner[1] if inner else tid),
            task.name,
            task.kind,
            round(min(100, scale * cpu_s), 2),
            round(min(100, scale * queued_s), 2) if self._has_schedstat else None,
            task.runnable,
            _sleeps_per_s(task, status if waits else b""),
        )

    def _families(self) -> tuple[ThreadFamily, ...]:
        own = [task for task in self._tasks.values() if task.kind == "application"]
        examples = {task.stem: task.name for task in own}
        largest = Counter(task.stem for task in own).most_common(MAX_FAMILIES)
        return tuple(ThreadFamily(stem, count, examples[stem]) for stem, count in largest)


def _sleeps_per_s(task: _Task, status: bytes) -> float | None:
    found, before = _SLEEPS.search(status), task.sleeps
    task.sleeps = (time.monotonic(), int(found[1])) if found else None
    if not (before and task.sleeps and task.sleeps[0] > before[0]):
        return None
    return round(max(0, task.sleeps[1] - before[1]) / (task.sleeps[0] - before[0]), 1)


def _read(path: str, folder: int | None = None) -> bytes:
    """Empty if it cannot be read. Plain descriptors take a third of the time of Python's files."""
    try:
        descriptor = os.open(path, os.O_RDONLY, dir_fd=folder)
        try:
            return os.read(descriptor, 4096)
        finally:
            os.close(descriptor)
    except OSError:
        return b""
