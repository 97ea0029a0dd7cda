"""The JVM's own account of its native memory."""

from functools import partial
from typing import TYPE_CHECKING

from tgcview.events.base import Event
from tgcview.events.vm import MemorySample
from tgcview.formats.nmt import read_summary
from tgcview.sources.jvm.probes.javacore import take_javacore
from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher


def _hotspot(watcher: "HotSpotWatcher") -> list[Event]:
    summary = read_summary(watcher.command("VM.native_memory summary scale=KB"))
    return [MemorySample(watcher.jvm.now_s(), (summary,))]


HOTSPOT = Method(
    "Read native memory", "A few milliseconds. Needs -XX:NativeMemoryTracking=summary.", _hotspot
)
OPENJ9 = Method(
    "Read the memory categories",
    "The JVM writes a javacore, which is then removed. It stops for about 0.1 s, longer with many"
    " threads, and notes the dump on its standard error.",
    partial(take_javacore, needed=MemorySample, what="whole memory categories"),
    # The agent sends them every second.
    offered=lambda watcher: not watcher.has_agent,
)
