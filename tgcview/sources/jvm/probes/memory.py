"""The JVM's own account of its native memory."""

from functools import partial
from typing import TYPE_CHECKING

from tgcview.events.base import Event
from tgcview.events.off_heap import DirectBuffers
from tgcview.events.vm import MemorySample, category_named
from tgcview.formats.nmt import OTHER, read_summary
from tgcview.sources.jvm.probes.javacore import take_javacore
from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher


def _hotspot(watcher: "HotSpotWatcher") -> list[Event]:
    summary = read_summary(watcher.command("VM.native_memory summary scale=KB"))
    time_s, state = watcher.jvm.now_s(), watcher.state
    events: list[Event] = [MemorySample(time_s, (summary,))]
    if not watcher.off_heap.counts_buffers:
        # Java 8 counts direct buffers as Internal. Later versions leave out Other while it is empty.
        found = category_named([summary], "Internal" if state and state.java == 8 else OTHER)
        collections = state.freeing_invocations if state else None
        events.append(
            DirectBuffers(time_s, found.bytes_deep if found else 0, None, collections, estimated=True)
        )
    return events


def _tracks(watcher: "HotSpotWatcher") -> bool:
    given = [each for each in watcher.jvm.arguments if each.startswith("-XX:NativeMemoryTracking=")]
    return bool(given) and not given[-1].endswith("=off")


HOTSPOT = Method(
    "Read native memory",
    "A few milliseconds. Needs -XX:NativeMemoryTracking=summary.",
    _hotspot,
    useful=_tracks,
)
OPENJ9 = Method(
    "Read the memory categories",
    "The JVM writes a javacore, which is then removed. It stops for about 0.1 s, longer with many"
    " threads, and notes the dump on its standard error.",
    partial(take_javacore, needed=MemorySample, what="whole memory categories"),
    # The agent sends them every second.
    offered=lambda watcher: not watcher.has_agent,
    # A diagnosis takes javacores for the threads anyway.
    useful=lambda _: False,
)
