"""The events of a crash report."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from tgcview.events.base import Event
from tgcview.events.crash import CrashReport
from tgcview.events.masking import mask_command_line, mask_joined
from tgcview.events.vm import Incident, MemorySample, ProcessSample, VmInfo
from tgcview.formats.base import Dump
from tgcview.formats.hs_err.cause import cause_of
from tgcview.formats.hs_err.rows import Rows
from tgcview.units import last_size

_DATE = r"^(\w{3} \w{3} +\d\d? \d\d:\d\d:\d\d \d{4})"
_ELAPSED = r"(\d{1,10}(?:[.,]\d{1,9})?) seconds"
_NO_LIMIT = 1 << 62


def report_of(rows: Rows, problems: list[tuple[int, str]]) -> Dump:
    time_s = _time(rows)
    elapsed = rows.find("Time", _ELAPSED) or rows.find("elapsed time", _ELAPSED)
    uptime_s = float(elapsed.replace(",", ".")) if elapsed else None
    started_s = time_s - uptime_s if time_s and uptime_s is not None else None
    heap, vm = rows.heap.at_crash(time_s or 0), _vm(rows)
    cause = cause_of(rows, time_s, uptime_s, heap.used_bytes if heap else None)
    events: list[Event] = [vm]
    if time_s:
        events += rows.heap.history(started_s, time_s) if started_s else ()
        events += filter(None, (heap, _process(rows, time_s, vm)))
    rows.native_memory.finish()
    events += (MemorySample(time_s, (total,)) for total in rows.native_memory.take()[-1:])
    if not rows.has_system_part:
        problems = [
            *problems,
            (1, "the crash report ends before the host's memory and the container's limits"),
        ]
    return Dump((*events, cause, *_incidents(cause)), time_s, vm.pid, started_s, tuple(problems))


def _incidents(cause: CrashReport) -> list[Incident]:
    if cause.out_of_memory:
        thrown = Incident(cause.time_s, "out-of-memory", f"OutOfMemoryError: {cause.error}")
        return [thrown, Incident(cause.time_s, "crash", f"VM crashed: {thrown.title}")]
    return [Incident(cause.time_s, "crash", f"VM crashed: {cause.error}")]


def _time(rows: Rows) -> float | None:
    with suppress(ValueError):
        text = rows.find("Time", _DATE) or rows.find("time", _DATE) or ""
        at = datetime.strptime(text, "%a %b %d %H:%M:%S %Y").replace(tzinfo=UTC).timestamp()
        return at if at > 0 else None
    return None


def _vm(rows: Rows) -> VmInfo:
    banner = "\n".join(rows.banner)
    pid = re.search(r"pid=(\d{1,10})\b", banner, re.ASCII)
    version = re.search(r"JRE version:.*\(build (\d[^\s)]{0,100})\)", banner) or re.search(
        r"JRE version:.*?\((\d[^\s)]{0,100})\)", banner
    )
    # In a report that was cut short, only the summary has the options, and the program's arguments follow them.
    options = rows.find("jvm_args") or rows.find("Command Line", r"^((?:-\S+(?: +|$))*)")
    arguments = mask_joined(options or "")
    limit, quota, period = rows.size("memory_limit"), rows.number("cpu_quota"), rows.number("cpu_period")
    reserved = rows.size("Heap address", "size: ") or rows.size("heap address", "size: ")
    zone = rows.find("timezone") or rows.find("Time", r" \d{4} (.*?) elapsed")
    cpus = rows.number("active_processor_count") or rows.number("CPUs", r"(\d{1,6}) available")
    return VmInfo(
        "hotspot",
        version=version[1] if version else None,
        policy=rows.heap.policy,
        max_heap_bytes=rows.size("Heap Max Capacity")
        or last_size(arguments, "-Xmx", "-XX:MaxHeapSize=")
        or reserved,
        initial_heap_bytes=rows.size("Heap Initial Capacity") or last_size(arguments, "-Xms"),
        gc_threads=rows.number("Parallel Workers"),
        cpus=cpus or rows.number("CPU", r"initial active (\d{1,6})"),
        physical_memory_bytes=rows.size("Memory", "physical "),
        container_limit_bytes=limit if limit and limit < _NO_LIMIT else None,
        container_cpus=quota / period if quota and period else None,
        arguments=arguments,
        workload=mask_command_line(rows.find("java_command", "^([^<].*)") or "") or None,
        utc_offset_s=0 if zone in ("UTC", "GMT") else None,
        pid=int(pid[1]) if pid else None,
        region_bytes=rows.size("Heap Region Size"),
    )


def _process(rows: Rows, time_s: float, vm: VmInfo) -> ProcessSample | None:
    used, cache = rows.size("memory_usage"), rows.size("cache_usage")
    sample = ProcessSample(
        time_s,
        rss_bytes=rows.size("Resident Set Size"),
        virtual_bytes=rows.size("Virtual Size"),
        free_physical_bytes=rows.size("Memory", r"physical \d+[kM] ?\("),
        # Without the cache, the use says nothing: the kernel lets that fill the container.
        container_used_bytes=max(0, used - cache)
        if vm.container_limit_bytes and used and cache is not None
        else None,
    )
    return sample if sample != ProcessSample(time_s) else None
