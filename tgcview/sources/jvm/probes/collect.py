"""A collection of the whole heap."""

from typing import TYPE_CHECKING

from tgcview.events.base import Event
from tgcview.events.vm import Notice
from tgcview.sources.jvm.probes.probe import HEAP_WALK_S, Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher


def _hotspot(watcher: "HotSpotWatcher") -> list[Event]:
    said = watcher.command("GC.run", HEAP_WALK_S).strip()
    return [Notice(watcher.jvm.now_s(), said[:200] or "The JVM has collected.", warning=bool(said))]


def _openj9(watcher: "OpenJ9Watcher") -> list[Event]:
    watcher.command("GC.run")
    return [Notice(watcher.jvm.now_s(), "The JVM has run a global collection.", warning=False)]


HOTSPOT = Method(
    "Collect the whole heap",
    "As System.gc(): a full pause of about a second for each live GiB, except under ZGC and Shenandoah.",
    _hotspot,
)
OPENJ9 = Method(
    "Run a collection", "The JVM stops for a global collection, which may compact the heap.", _openj9
)
