"""Has HotSpot log each pause for tgcview, where its own log goes to a pipe or it has no counters."""

from typing import TYPE_CHECKING

from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher

HOTSPOT: "Method[HotSpotWatcher]" = Method(
    "Log each pause",
    "The JVM writes a GC log of at most 6 MiB to its /tmp, until tgcview leaves and removes it.",
    run=lambda watcher: watcher.set_trace({"exclusiveaccess": True}),
    offered=lambda watcher: watcher.needs_private_log,
)
