"""Loads the native agent into OpenJ9."""

from typing import TYPE_CHECKING

from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

OPENJ9: "Method[OpenJ9Watcher]" = Method(
    "Load the agent",
    "Streams every collection and the memory categories, and lets sampling name methods. A small native"
    " library stays in the JVM, and verbose GC stays on, until the JVM exits."
    " From Java 21 it warns of that once on its standard error.",
    run=lambda watcher: watcher.load_agent(),
    undo=lambda watcher: watcher.disconnect_agent(),
    # Also where it cannot be loaded, so that asking for it says why.
    offered=lambda watcher: not watcher.has_agent,
    adds=lambda watcher: "the methods that allocate, and samples of the CPU" if watcher.has_log else None,
    obstacle=lambda watcher: watcher.agent_obstacle(),
)
