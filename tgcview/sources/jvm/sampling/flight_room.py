"""Whether a JVM has room for a flight recording. Flight Recorder ends the JVM if it cannot write its files."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import psutil

from tgcview import units
from tgcview.errors import TgcviewError
from tgcview.events.threads import ThreadLoad
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.dumping import places
from tgcview.sources.jvm.dumping.room import MIB, free_memory
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.system import thread_names
from tgcview.sources.jvm.thread_cpu import ThreadCpuReader

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher

DISK_BYTES = 32 * MIB
"""A recording is usually under 1 MiB. At worst it is a chunk of 12 MiB and its copy."""
# Measured on Java 8 to 25, the recorder's start takes up to 40 MiB of memory, 9 of metaspace and 3 of heap.
_START_MEMORY_BYTES = 64 * MIB
_METASPACE_BYTES = {"Metaspace": 16 * MIB, "class space": 3 * MIB}
_HEAP_BYTES = 12 * MIB
_HEAP_SHARE = 0.02
_MEMORY_BYTES = 16 * MIB
_COLLECTION_S = 1.5
_SPARE_FILES = 32
_LEAST_CPU_PERCENT = 3
"""The start takes about a second of CPU."""
_CROWD = 12
"""Fewer threads that wait for a core may just be waking from sleep, which says nothing of what a busy one would get."""
_WAITING_PERCENT = 70
_LOOK_S = 0.4
_MANY_THREADS = 1000
"""Reading the CPU of more would itself be slow."""
_LIMITS = {"Metaspace": "-XX:MaxMetaspaceSize=", "class space": "-XX:CompressedClassSpaceSize="}


class CannotRecord(TgcviewError):
    """The JVM answers, but a recording is not possible or not safe. The text has no final full stop."""


def check_start(watcher: "HotSpotWatcher") -> Path:
    """Returns the folder for the recordings, as the JVM sees it."""
    jvm = watcher.jvm
    if "JFR Recorder Th" not in thread_names(jvm.pid):
        _require(_START_MEMORY_BYTES, free_memory(jvm.pid).jvm_bytes, "memory")
        _check_cpu(jvm)
        _check_metaspace(watcher)
        _check_heap(watcher)
    usable = places.usable(jvm)
    roomy = (place.inner for place in usable if place.free_bytes >= DISK_BYTES)
    check_next(jvm, place := next(roomy, usable[0].inner if usable else Path("/tmp")))
    return place


def check_next(jvm: Jvm, place: Path) -> None:
    """Before each recording, since the application uses the same disk, memory and descriptors."""
    in_memory = False
    for folder in dict.fromkeys((repository(jvm), place)):
        if not (found := places.examined(jvm, folder)):
            raise CannotRecord(f"Flight Recorder needs {folder}, which the JVM cannot write to")
        _require(DISK_BYTES, found.free_bytes, f"room in {folder}")
        in_memory |= found.in_memory
    _require(_MEMORY_BYTES + DISK_BYTES * in_memory, free_memory(jvm.pid).jvm_bytes, "memory")
    with suppress(OSError, psutil.Error):
        limit = re.search(r"(?m)^Max open files +(\d+)", Path(f"/proc/{jvm.pid}/limits").read_text())
        if limit and int(limit[1]) - jvm.process.num_fds() < _SPARE_FILES:
            raise CannotRecord(
                f"Flight Recorder needs to open files, and the JVM is near its limit of {limit[1]}"
            )


def repository(jvm: Jvm) -> Path:
    """The folder below which Flight Recorder makes its own, or the nearest to it that exists."""
    patterns = (r"-XX:FlightRecorderOptions[=:](?:.*,)?repository=([^,]+)", r"-Djava\.io\.tmpdir=(.+)")
    found = (re.match(pattern, option) for pattern in patterns for option in reversed(jvm.arguments))
    path = jvm.resolved(next((each[1] for each in found if each), "/tmp"))
    return next((each for each in (path, *path.parents) if os.path.lexists(jvm.path(each))), path)


def _check_cpu(jvm: Jvm) -> None:
    """The JVM answers no other request during the start, so a very slow one would cost a diagnosis its dumps."""
    with suppress(psutil.Error):
        if jvm.process.num_threads() > _MANY_THREADS:
            return
    reader = ThreadCpuReader(jvm.pid)
    reader.sample(0)
    time.sleep(_LOOK_S)
    check_loads(sample.busiest if (sample := reader.sample(0)) else ())


def check_loads(loads: Sequence[ThreadLoad]) -> None:
    waiting = [each.cpu_percent for each in loads if (each.queued_percent or 0) > _WAITING_PERCENT]
    if len(waiting) >= _CROWD and (share := fmean(waiting)) < _LEAST_CPU_PERCENT:
        raise CannotRecord(
            "Flight Recorder would take over half a minute to start, as this JVM's many busy threads get only"
            f" {units.percent(share)} of a core each"
        )


def _check_metaspace(watcher: "HotSpotWatcher") -> None:
    """Not by the counters, which are as old as the last collection."""
    limits = {name: units.last_size(watcher.jvm.arguments, option) for name, option in _LIMITS.items()}
    if not any(limits.values()):
        return
    text = watcher.command("GC.heap_info")
    if "Metaspace" not in text:
        text = watcher.command("VM.metaspace basic")
    for name, limit in limits.items():
        if limit and (found := re.search(rf"{name} +used \d+K,.*?committed (\d+)K", text)):
            _require(_METASPACE_BYTES[name], limit - 1024 * int(found[1]), name.lower())


def _check_heap(watcher: "HotSpotWatcher") -> None:
    """A heap that is full of garbage has room again after the next collection, so it is given a moment."""
    if not (watcher.state and (limit := watcher.state.vm_info().max_heap_bytes)):
        return
    needed_bytes, deadline = max(_HEAP_BYTES, int(_HEAP_SHARE * limit)), time.monotonic() + _COLLECTION_S
    while (
        free_bytes := limit - _kept_bytes(watcher, watcher.state)
    ) < needed_bytes and time.monotonic() < deadline:
        time.sleep(_COLLECTION_S / 20)
    _require(needed_bytes, free_bytes, "heap")


def _kept_bytes(watcher: "HotSpotWatcher", state: State) -> int:
    # ZGC's counters show the heap only at its fullest.
    if state.policy == "ZGC" and (found := re.search(r"used (\d+)M", watcher.command("GC.heap_info"))):
        return int(found[1]) * MIB
    young = () if state.eden_holds_live_data else ("eden", "survivor", "young")
    return sum(space.used_bytes for name, space in state.spaces.items() if name not in young)


def _require(needed_bytes: int, free_bytes: int, what: str) -> None:
    if free_bytes < needed_bytes:
        needed, free = units.size(needed_bytes), units.size(max(0, free_bytes))
        raise CannotRecord(f"Flight Recorder needs {needed} of {what}, and the JVM has only {free} left")
