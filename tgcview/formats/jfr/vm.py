"""The JVM's description. Its environment variables and system properties are never read."""

import re
from typing import Any, NamedTuple

from tgcview.events.masking import mask_command_line, mask_joined
from tgcview.events.vm import VmInfo
from tgcview.formats.jfr.chunk import Chunk

_POLICIES = {
    "G1": "G1",
    "ParNew": "CMS",
    "ConcurrentMarkSweep": "CMS",
    "Parallel": "Parallel",
    "DefNew": "Serial",
    "Z": "ZGC",
    "Shenandoah": "Shenandoah",
    "Epsilon": "Epsilon",
}
_VERSION = re.compile(r"JRE (?:\([^()]{0,100}\) )?\((\d[^()\s]{0,100})\)")
_NUMBERS = {
    "jdk.GCHeapConfiguration": {"max_heap_bytes": "maxSize", "initial_heap_bytes": "initialSize"},
    "jdk.GCConfiguration": {"gc_threads": "parallelGCThreads", "concurrent_threads": "concurrentGCThreads"},
    "jdk.CPUInformation": {"host_cpus": "hwThreads", "cpus": "hwThreads"},
    "jdk.PhysicalMemory": {"physical_memory_bytes": "totalSize"},
    "jdk.ContainerConfiguration": {"cpus": "effectiveCpuCount", "container_limit_bytes": "memoryLimit"},
    "jdk.JVMInformation": {"pid": "pid"},
}
_NO_LIMIT = 1 << 62
_PERIOD = re.compile(r"(\d{1,9}) ?(ns|us|ms|s)")
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


class Identity(NamedTuple):
    pid: int | None
    started_ms: int | None
    """The JVM's own word, which is exact but a little late."""
    zero_s: float
    """When its ticks, and so its uptime, were zero. In UTC."""


def identity_of(chunk: Chunk) -> Identity:
    about, header = chunk.first("jdk.JVMInformation"), chunk.header
    pid, started_ms = (about.number("pid"), about.number("jvmStartTime")) if about else (None, None)
    return Identity(pid, started_ms, header.start_ns / 1e9 - header.start_ticks * chunk.tick_s)


def describe(chunk: Chunk) -> VmInfo:
    facts: dict[str, Any] = {}
    for name, fields in _NUMBERS.items():
        if event := chunk.first(name):
            numbers = {fact: event.number(field) for fact, field in fields.items()}
            facts |= {fact: value for fact, value in numbers.items() if value and value < _NO_LIMIT}
    if about := chunk.first("jdk.JVMInformation"):
        version = _VERSION.search(about.text("jvmVersion") or "")
        facts["version"] = version and version[1]
        facts["arguments"] = mask_joined(about.text("jvmArguments") or "")
        facts["workload"] = mask_command_line(about.text("javaArguments") or "") or None
    if container := chunk.first("jdk.ContainerConfiguration"):
        quota, period = container.seconds("cpuQuota"), container.seconds("cpuSlicePeriod")
        facts["container_cpus"] = round(quota / period, 3) if quota and period else None
    return VmInfo("hotspot", policy=_policy(chunk), flight_recorded=True, **facts)


def _policy(chunk: Chunk) -> str | None:
    setup, collection = chunk.first("jdk.GCConfiguration"), chunk.first("jdk.GarbageCollection")
    names = [setup.text("oldCollector"), setup.text("youngCollector")] if setup else []
    names += [collection.text("name")] if collection else []
    found = (
        policy for name in names for start, policy in _POLICIES.items() if name and name.startswith(start)
    )
    return next(found, None)


def settings_of(chunk: Chunk, type_name: str) -> dict[str, str]:
    """Such as enabled and period. Empty if the recording does not hold its own settings."""
    key = chunk.metadata.ids.get(type_name)
    own = (event for event in chunk.events("jdk.ActiveSetting") if event.number("id") == key)
    return {event.text("name") or "": event.text("value") or "" for event in own}


def period_s(chunk: Chunk, type_name: str) -> float | None:
    found = _PERIOD.fullmatch(settings_of(chunk, type_name).get("period", ""))
    return (int(found[1]) * _SECONDS[found[2]] or None) if found else None
