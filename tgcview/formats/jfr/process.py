"""The periodic events about the process: CPU, memory, and what ran out."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from tgcview.events.off_heap import DirectBuffers
from tgcview.events.vm import HeapSample, Incident, MemoryCategory, MemorySample, ProcessSample
from tgcview.formats import nmt
from tgcview.formats.jfr.chunk import Chunk, Value
from tgcview.formats.jfr.details import name_in

_NEAR_S = 1.0
_TRACKING_ROUND_S = 0.5
"""One round of native memory tracking's events is written within this."""

ProcessEvent = ProcessSample | HeapSample | MemorySample | DirectBuffers | Incident


def process_events(chunk: Chunk) -> Iterator[ProcessEvent]:
    yield from _loads(chunk)
    yield from _native_memory(chunk)
    for event in chunk.events("jdk.GCHeapMemoryUsage"):
        used, committed = event.number("used"), event.number("committed")
        if used is not None and committed and not chunk.places("jdk.GCHeapSummary"):
            yield HeapSample(event.time_s, used, max(used, committed))
    for event in chunk.events("jdk.DirectBufferStatistics"):
        if (size := event.number("memoryUsed")) is not None:
            yield DirectBuffers(event.time_s, size, event.number("count"))
    if error := chunk.first("jdk.MetaspaceOOM"):
        space = "Compressed class space" if error.text("metadataType") == "Class" else "Metaspace"
        yield Incident(error.time_s, "out-of-memory", f"OutOfMemoryError: {space}")
    if full := chunk.first("jdk.CodeCacheFull"):
        limit = full.number("codeCacheMaxCapacity")
        yield Incident(full.time_s, "code-cache-full", "The code cache is full", limit_bytes=limit)


def _in_order(chunk: Chunk, name: str) -> list[tuple[float, Value]]:
    return sorted(((event.time_s, event) for event in chunk.events(name)), key=lambda pair: pair[0])


def _loads(chunk: Chunk) -> Iterator[ProcessSample]:
    resident = [(at, event.number("size")) for at, event in _in_order(chunk, "jdk.ResidentSetSize")]
    throttled = list(_throttling(chunk))
    for at, load in _in_order(chunk, "jdk.CPULoad"):
        user, system, machine = map(load.fraction, ("jvmUser", "jvmSystem", "machineTotal"))
        # The first reading has nothing to be compared with, and is all zero.
        if user is not None and system is not None and machine:
            near = bisect_left(resident, at - _NEAR_S / 2, key=lambda pair: pair[0])
            yield ProcessSample(
                at,
                round(min(100, 100 * (user + system)), 2),
                round(100 * machine, 2),
                next((size for when, size in resident[near : near + 1] if when < at + _NEAR_S), None),
                throttled_percent=next((share for start, end, share in throttled if start < at <= end), None),
            )


def _throttling(chunk: Chunk) -> Iterator[tuple[float, float, float]]:
    for (start, earlier), (end, later) in pairwise(_in_order(chunk, "jdk.ContainerCPUThrottling")):
        periods, throttled = (
            (later.number(name) or 0) - (earlier.number(name) or 0)
            for name in ("cpuElapsedSlices", "cpuThrottledSlices")
        )
        if 0 <= throttled <= periods and periods:
            yield start, end, 100 * throttled / periods


def _native_memory(chunk: Chunk) -> Iterator[MemorySample]:
    rounds: list[tuple[float, dict[str, int]]] = []
    for at, event in _in_order(chunk, "jdk.NativeMemoryUsage"):
        if not rounds or at > rounds[-1][0] + _TRACKING_ROUND_S:
            rounds.append((at, {}))
        if size := event.number("committed"):
            rounds[-1][1][name_in(event, "type")] = size
    for at, sizes in rounds:
        categories = [MemoryCategory(nmt.category_name(name), size, size, 0) for name, size in sizes.items()]
        yield MemorySample(at, (nmt.total_of(categories),))
