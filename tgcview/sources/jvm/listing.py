"""The JVMs on this machine, with a few figures for each."""

import time
from contextlib import suppress

import psutil

from tgcview.events.vm import RunningJvm
from tgcview.sources.jvm import discovery, hotspot
from tgcview.sources.jvm.arguments import heap_limit_bytes, is_unread_file, openj9_default_heap_bytes
from tgcview.sources.jvm.cgroup import Cgroup
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.process import printable, workload
from tgcview.sources.jvm.system import user_name
from tgcview.sources.jvm.triage import CounterTriage, Triage, from_verbose_gc

_CPU_SAMPLE_S = 0.25
_COLLECTING_SAMPLE_S = 0.5
"""If a JVM has only just collected, its counters tell nothing of the time before, so it is watched for longer."""


class JvmLister:
    """Called again and again, as by the picker, it gives the share of time in GC over up to ten seconds."""

    def __init__(self) -> None:
        self._meters: dict[psutil.Process, CounterTriage] = {}

    def __call__(self) -> list[RunningJvm]:
        jvms = list(discovery.running(psutil.pids()))
        for jvm in jvms:
            with suppress(psutil.Error):
                jvm.process.cpu_percent()
        self._meters = {
            jvm.process: self._meters.get(jvm.process) or CounterTriage(jvm)
            for jvm in jvms
            if jvm.family == "hotspot" and jvm.library
        }
        short = any(meter.is_short for meter in self._meters.values())
        time.sleep(_COLLECTING_SAMPLE_S if short else _CPU_SAMPLE_S if jvms else 0)
        found = []
        for jvm in jvms:
            with suppress(psutil.Error):
                meter = self._meters.get(jvm.process)
                found.append(_describe(jvm, meter.read() if meter else from_verbose_gc(jvm)))
        return found


def listing() -> list[RunningJvm]:
    return JvmLister()()


def _heap_limit_bytes(jvm: Jvm) -> int | None:
    given = heap_limit_bytes(jvm.arguments)
    if jvm.library is None:
        # Another user's environment is unreadable and may hold options, so the default cannot be worked out.
        return given
    if jvm.family == "hotspot":
        return hotspot.max_heap_bytes(jvm) or given
    # A program that embeds the VM may pass options that are not on its command line.
    if given or any(map(is_unread_file, jvm.arguments)) or not discovery.runs_java(jvm):
        return given
    memory_bytes = psutil.virtual_memory().total, Cgroup(jvm.pid).memory_limit_bytes()
    return openj9_default_heap_bytes(jvm.arguments, *memory_bytes)


def _describe(jvm: Jvm, triage: Triage) -> RunningJvm:
    main, command = printable(next(iter(jvm.command), "")), workload(jvm)
    # Masking may have changed the name itself.
    main = main if command.startswith(main) else command.partition(" ")[0]
    return RunningJvm(
        pid=jvm.pid,
        user=printable(user_name(jvm.uid)),
        family=jvm.family,
        main=main or None,
        arguments=command.removeprefix(main).strip(),
        uptime_s=round(max(0, jvm.now_s() - jvm.started_s), 1),
        cpu_percent=jvm.process.cpu_percent(),
        rss_bytes=jvm.process.memory_info().rss,
        max_heap_bytes=_heap_limit_bytes(jvm),
        container=jvm.foreign,
        **triage._asdict(),
    )
