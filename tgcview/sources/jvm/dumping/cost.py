"""What a dump would cost this JVM, in words, before the user agrees to it."""

from contextlib import suppress

import psutil

from tgcview import units
from tgcview.sources.jvm.arguments import heap_limit_bytes
from tgcview.sources.jvm.cgroup import Cgroup
from tgcview.sources.jvm.contract import Watcher
from tgcview.sources.jvm.dumping import places, room

_GIB = 1 << 30
_LEAST_PAUSE_S = 0.1
_PAUSE_S_PER_GIB = {"hotspot": (1, 15), "openj9": (0.5, 20)}
"""For a heap of large arrays, and for one of small objects, on two busy cores. It includes the collection."""


def heap_bytes(watcher: Watcher) -> int:
    """The use as last seen, or else the most that it can be."""
    return watcher.dumps.used_bytes or most_heap_bytes(watcher)


def most_heap_bytes(watcher: Watcher) -> int:
    """The last reading may be old, so this also goes by the process's size."""
    jvm, resident = watcher.jvm, 0
    with suppress(psutil.Error):
        resident = jvm.process.memory_info().rss
    most = max(resident, watcher.dumps.used_bytes or 0)
    # Large pages are not counted as resident.
    if any(each.startswith(("-Xlp", "-XX:+UseLargePages")) for each in jvm.arguments):
        most = max(most, watcher.dumps.committed_bytes or psutil.virtual_memory().total)
    return min(most, heap_limit_bytes(jvm.arguments) or most)


def pause_range_s(watcher: Watcher) -> tuple[float, float]:
    low, high = (per_gib * heap_bytes(watcher) / _GIB for per_gib in _PAUSE_S_PER_GIB[watcher.jvm.family])
    return _LEAST_PAUSE_S + low, 3 * _LEAST_PAUSE_S + high


def describe(watcher: Watcher, java: int | None) -> str:
    jvm, dumps = watcher.jvm, watcher.dumps
    need = room.at_most(jvm.family, java, heap_bytes(watcher))
    plan = room.plan(need, places.usable(jvm, dumps.options.keep), room.free_memory(jvm.pid))
    low, high = pause_range_s(watcher)
    pause = (
        f"≈{dumps.pause_s:.1f} s, as it did last time"
        if dumps.pause_s
        else f"≈{_seconds(low)} to {_seconds(high)} s"
    )
    heap = f"{'' if dumps.used_bytes else 'at most '}{units.size(heap_bytes(watcher))}"
    where = (
        f" in {plan.place.inner}{' (which counts as memory)' * plan.place.in_memory}" if plan.place else ""
    )
    fate = f"kept in {dumps.options.keep}" if dumps.options.keep else "removed at once"
    text = (
        f"With {heap} of heap in use, each dump stops the JVM for {pause}. It takes up to"
        f" {units.size(need.disk_bytes)} of disk{where}, and up to {units.size(need.memory_bytes)} of memory"
        f" to analyse. The file is private, and is {fate}. A diagnosis takes two."
    )
    if plan.place and plan.place.in_memory and Cgroup(jvm.pid).is_hidden:
        text += " Any memory limit of its container cannot be read from here, so the dump may exceed it."
    if not plan.problem:
        return text
    return (
        f"{text} That may not fit: {plan.problem}. So the live objects are counted first, which stops the JVM"
        " once more. If they do not fit, there is only that class histogram."
    )


def _seconds(value: float) -> str:
    return f"{value:.1f}" if value < 3 else f"{value:.0f}"
