"""A JVM's process as the operating system sees it: state, CPU, memory and container limits."""

import os
import time
from contextlib import suppress
from pathlib import PurePath

import psutil

from tgcview.events.base import Event
from tgcview.events.masking import mask_argument, mask_command
from tgcview.events.vm import Incident, Notice, ProcessSample, VmInfo
from tgcview.sources.jvm.arguments import heap_limit_bytes
from tgcview.sources.jvm.cgroup import Cgroup
from tgcview.sources.jvm.contract import Jvm

_EXIT_S = 1.0
_MIN_CPU_INTERVAL_S = 0.2
"""CPU time is counted in ticks of 10 ms, so a load over less than this is mostly rounding."""


def workload(jvm: Jvm) -> str:
    return mask_command([printable(word) for word in jvm.command])


def name_of(jvm: Jvm) -> str:
    return " ".join([str(jvm.pid), *(printable(PurePath(main).name) for main in jvm.command[:1])])


def printable(text: str) -> str:
    """Bytes that are not UTF-8 reach Python as surrogates, which cannot be stored or shown."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def is_alive(jvm: Jvm) -> bool:
    return _status(jvm) != psutil.STATUS_ZOMBIE


def has_exited(jvm: Jvm) -> bool:
    """After a request has failed. A JVM that is exiting stops answering a little before it has gone."""
    deadline = time.monotonic() + _EXIT_S
    while (alive := is_alive(jvm)) and time.monotonic() < deadline:
        time.sleep(_EXIT_S / 20)
    return not alive


def is_stopped(jvm: Jvm) -> bool:
    return _status(jvm) in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)


def _status(jvm: Jvm) -> str:
    """A process that has gone counts as a zombie."""
    with suppress(psutil.Error):
        if jvm.process.is_running():
            return jvm.process.status()
    return psutil.STATUS_ZOMBIE


class ProcessMonitor:
    def __init__(self, jvm: Jvm) -> None:
        self._jvm = jvm
        self._cgroup = Cgroup(jvm.pid)
        self._periods = self._cgroup.periods()
        self._oom_kills = self._cgroup.oom_kills()
        self._previous: tuple[float, float] | None = None
        self._was_stopped = False

    def vm_info(self) -> VmInfo:
        jvm = self._jvm
        return VmInfo(
            jvm.family,
            max_heap_bytes=heap_limit_bytes(jvm.arguments),
            cpus=os.cpu_count(),
            physical_memory_bytes=psutil.virtual_memory().total,
            container_limit_bytes=self._cgroup.memory_limit_bytes(),
            container_cpus=self._cgroup.cpus(),
            arguments=tuple(mask_argument(printable(argument)) for argument in jvm.arguments),
            workload=workload(jvm) or None,
            utc_offset_s=jvm.utc_offset_s,
            pid=jvm.pid,
            started_s=jvm.started_s,
        )

    def limit_notices(self) -> list[Event]:
        if not self._cgroup.is_hidden:
            return []
        text = (
            f"The control group of JVM {self._jvm.pid} cannot be read from here, so any memory and CPU limits are"
            " unknown. They can be read from its host."
        )
        return [Notice(self._jvm.now_s(), text, warning=False)]

    def sample(self) -> list[Event]:
        try:
            times, memory = self._jvm.process.cpu_times(), self._jvm.process.memory_info()
        except psutil.Error:
            return []
        if not memory.rss:
            return []
        now, used_s, system = time.monotonic(), times.user + times.system, psutil.cpu_percent()
        load = None
        if self._previous and (elapsed_s := now - self._previous[0]) >= _MIN_CPU_INTERVAL_S:
            load = min(100, 100 * (used_s - self._previous[1]) / elapsed_s / (os.cpu_count() or 1))
        self._previous = (now, used_s)
        sample = ProcessSample(
            self._jvm.now_s(),
            cpu_percent=load,
            system_cpu_percent=None if load is None else max(load, system),
            rss_bytes=memory.rss,
            virtual_bytes=memory.vms,
            private_bytes=memory.rss - memory.shared,
            free_physical_bytes=psutil.virtual_memory().available,
            container_used_bytes=self._cgroup.used_bytes(),
            throttled_percent=self._throttled_percent(),
        )
        return [sample, *self._stop_notices()]

    def exit_events(self, always: bool) -> list[Event]:
        """An OOM kill is always reported; an ordinary exit only with `always`."""
        now = self._jvm.now_s()
        if self._cgroup.oom_kills() > self._oom_kills:
            text = "Its container ran out of memory and the kernel killed a process. Lower -Xmx or raise the limit."
            return [
                Incident(now, "out-of-memory", "The kernel killed a process at the container's memory limit"),
                Notice(now, f"JVM {self._jvm.pid} has exited. {text}"),
            ]
        text = f"JVM {self._jvm.pid} has exited. What was seen of it is kept."
        return [Notice(now, text, warning=False)] if always else []

    def _throttled_percent(self) -> float | None:
        before, self._periods = self._periods, self._cgroup.periods()
        if not before or not self._periods:
            return None
        # No periods elapse while the whole group is idle.
        elapsed = max(1, self._periods.elapsed - before.elapsed)
        return 100 * (self._periods.throttled - before.throttled) / elapsed

    def _stop_notices(self) -> list[Event]:
        was, self._was_stopped = self._was_stopped, is_stopped(self._jvm)
        if was == self._was_stopped:
            return []
        text = f"JVM {self._jvm.pid} is running again." if was else stopped_text(self._jvm.pid)
        return [Notice(self._jvm.now_s(), text, warning=not was)]


def stopped_text(pid: int) -> str:
    return f"JVM {pid} is stopped by a signal or a debugger, so it cannot answer. Resume it with: kill -CONT {pid}"
