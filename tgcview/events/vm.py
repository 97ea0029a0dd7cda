"""The VM and its process."""

from collections.abc import Iterable
from typing import Literal

from tgcview.events.base import Event, Reading, Record

CONCURRENT_POLICIES = ("ZGC", "Shenandoah")
"""These free memory in concurrent cycles, and pause only for the steps of a cycle."""


class VmInfo(Event, frozen=True):
    """The VM's identity and settings. If a source repeats it, the fields that are set replace the earlier ones."""

    family: Literal["simulated", "openj9", "hotspot"]
    time_s: float | None = None
    version: str | None = None
    policy: str | None = None
    """As -Xgcpolicy spells it."""
    max_heap_bytes: int | None = None
    initial_heap_bytes: int | None = None
    gc_threads: int | None = None
    cpus: int | None = None
    physical_memory_bytes: int | None = None
    container_limit_bytes: int | None = None
    container_cpus: float | None = None
    numa_nodes: int | None = None
    concurrent_scavenge: bool | None = None
    arguments: tuple[str, ...] = ()
    """With secrets already masked."""
    workload: str | None = None
    """The main class and its arguments, or the simulated workload."""
    utc_offset_s: int | None = None
    """How far the VM's clock is ahead of UTC, where the source says."""
    pid: int | None = None
    started_s: float | None = None
    """When a live JVM's process began, which may be long before the first thing seen of it."""
    clock: Literal["uptime", "none"] | None = None
    """A HotSpot log without the wall clock counts time_s from the JVM's start; with no time, one for each GC(n)."""
    may_lack_pauses: bool = False
    """The log has not shown that its tags include pauses, as when it has only -Xlog:safepoint."""
    host_cpus: int | None = None
    """All that the machine has, where the VM may use fewer."""
    concurrent_threads: int | None = None
    region_bytes: int | None = None
    flight_recorded: bool | None = None
    """Its collections come from a flight recording, and not from a log."""

    @property
    def before_java_9(self) -> bool:
        """Such a HotSpot has no -Xlog, and its log has no GC ids."""
        return self.family == "hotspot" and (self.version or "").startswith("1.")


class HeapSample(Event, frozen=True):
    """Occupancy between collections. It also tells how far the VM's clock has come."""

    time_s: float
    used_bytes: int
    total_bytes: int
    nursery_used_bytes: int | None = None
    nursery_total_bytes: int | None = None
    tenure_used_bytes: int | None = None
    tenure_total_bytes: int | None = None


class ProcessSample(Event, frozen=True):
    """Loads are percentages of all the machine's CPUs, as the TI gives them."""

    time_s: float
    cpu_percent: float | None = None
    system_cpu_percent: float | None = None
    rss_bytes: int | None = None
    virtual_bytes: int | None = None
    private_bytes: int | None = None
    free_physical_bytes: int | None = None
    container_used_bytes: int | None = None
    """What the cgroup is charged, minus the caches that the kernel can reclaim."""
    throttled_percent: float | None = None
    """Of the cgroup's CPU periods since the previous sample."""


class MemoryCategory(Record, frozen=True):
    name: str
    bytes_deep: int
    bytes_shallow: int
    allocations_deep: int
    children: tuple["MemoryCategory", ...] = ()


def category_named(categories: Iterable[MemoryCategory], name: str) -> MemoryCategory | None:
    """The first at any depth."""
    found = (each if each.name == name else category_named(each.children, name) for each in categories)
    return next(filter(None, found), None)


class MemorySample(Event, frozen=True):
    time_s: float | None
    roots: tuple[MemoryCategory, ...]


class ClassCount(Record, frozen=True):
    name: str
    """As Java source spells it: java.lang.String, byte[]."""
    objects: int
    size_bytes: int


class ClassHistogram(Reading, frozen=True):
    classes: tuple[ClassCount, ...]
    """The largest first. The smallest may be left out."""
    total_objects: int
    total_bytes: int
    live_only: bool | None = False
    """None for a file that does not say."""
    whole: bool = True
    """Otherwise it was cut, as by `head`, and the totals are of the classes listed."""


class Notice(Reading, frozen=True):
    """Something to tell the user about the watching itself, with its remedy."""

    text: str
    warning: bool = True
    probe: str | None = None
    """The probe that it advises, or that failed. A diagnosis gives its own account of that."""
    heap_dump: str | None = None
    """The path of a heap dump that it offers to open."""


class RunningJvm(Record, frozen=True):
    """One row of `tgcview ps`. Its fields are those of the JSON."""

    pid: int
    user: str
    family: Literal["openj9", "hotspot"]
    main: str | None
    arguments: str
    """The program's own, with secrets masked."""
    uptime_s: float
    cpu_percent: float | None
    """As top counts it: 100 for each busy core."""
    rss_bytes: int
    max_heap_bytes: int | None
    container: bool
    heap_used_bytes: int | None = None
    heap_used_is_estimate: bool = False
    """It is as the latest collection left it."""
    gc_percent: float | None = None
    """The share of the last `gc_window_s` that it spent in GC pauses."""
    gc_window_s: float | None = None


class TraceState(Event, frozen=True):
    """The -Xtgc options that are on from here, by their names in the table of options."""

    enabled: tuple[str, ...]


class Incident(Event, frozen=True):
    """Something to mark on the timeline, such as an OutOfMemoryError or a dump.

    Incidents with the same `time_s`, `kind` and `title` are one: a later one adds its `paths`.
    """

    time_s: float | None
    kind: Literal["out-of-memory", "crash", "dump", "code-cache-full"]
    title: str
    paths: tuple[str, ...] = ()
    limit_bytes: int | None = None
    """Of what ran out, where the VM says."""


NATIVE_MEMORY_CRASH = "VM crashed: insufficient native memory"


class Probing(Event, frozen=True):
    """tgcview begins to ask the JVM for something that stops it, or has the answer. Pauses in between are its own."""

    time_s: float
    done: bool = False
    recorder: bool = False
    """It only starts or stops a flight recording, which collects nothing."""


class Gap(Event, frozen=True):
    """The input does not cover the time up to the next event, as when a rotated file is missing."""


class StrayRecords(Event, frozen=True):
    """Trace records of collections that the log beside them does not have."""

    option: str
    count: int


class Skipped(Event, frozen=True):
    """Input that was not understood."""

    file: str
    line: int
    lines: int
    reason: str
    lost: bool = False
    """A log or the rest of one could not be read, so pauses may be missing from every figure."""

    @property
    def warning(self) -> str:
        return f"{self.file}: {self.reason}. The figures are of what could be read."
