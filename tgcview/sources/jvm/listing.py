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

_CPU_SAMPLE_S = 0.25


def listing() -> list[RunningJvm]:
    jvms = list(discovery.running(psutil.pids()))
    for jvm in jvms:
        with suppress(psutil.Error):
            jvm.process.cpu_percent()
    time.sleep(_CPU_SAMPLE_S if jvms else 0)
    found = []
    for jvm in jvms:
        with suppress(psutil.Error):
            found.append(_describe(jvm))
    return found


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


def _describe(jvm: Jvm) -> RunningJvm:
    main, command = printable(next(iter(jvm.command), "")), workload(jvm)
    # Masking may have changed the name itself.
    main = main if command.startswith(main) else command.partition(" ")[0]
    return RunningJvm(
        pid=jvm.pid,
        user=printable(discovery.user_name(jvm.uid)),
        family=jvm.family,
        main=main or None,
        arguments=command.removeprefix(main).strip(),
        uptime_s=round(max(0, jvm.now_s() - jvm.started_s), 1),
        cpu_percent=jvm.process.cpu_percent(),
        rss_bytes=jvm.process.memory_info().rss,
        max_heap_bytes=_heap_limit_bytes(jvm),
        container=jvm.foreign,
    )
