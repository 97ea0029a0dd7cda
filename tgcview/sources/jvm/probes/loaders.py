"""The class loaders, counted by their class."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.off_heap import ClassLoaders
from tgcview.sources.jvm.probes.javacore import take_javacore
from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher

_ANSWER_S = 20.0
_MANY = 2000
"""From this many loaders, the pause is about 10 ms."""


def _hotspot(watcher: "HotSpotWatcher") -> list[Event]:
    from tgcview.formats.class_loaders import read_loader_stats

    state, (classes, known) = watcher.state, watcher.last_loaders or (None, None)
    time_s = watcher.jvm.now_s()
    # If no class has been loaded or unloaded since, the JVM need not stop to give the same list.
    if not (known and known.loaders >= _MANY and state and state.classes == classes):
        known = read_loader_stats(watcher.command("VM.classloader_stats", _ANSWER_S), time_s)
    if not state:
        return [known]
    watcher.last_loaders = state.classes, known
    collections, since_s = state.marking_invocations, state.since_marking_s
    return [replace(known, time_s=time_s, collections=collections, since_collection_s=since_s)]


HOTSPOT = Method("Count the class loaders", "The JVM stops for about 4 ms for each 1,000 loaders.", _hotspot)
OPENJ9 = Method(
    "Count the class loaders",
    "The JVM writes a javacore, which is then removed. It stops for about 0.1 s, longer with many threads or"
    " loaders, and notes the dump on its standard error.",
    partial(take_javacore, needed=ClassLoaders, what="whole list of class loaders"),
    # A diagnosis takes javacores for the threads anyway.
    useful=lambda _: False,
)
