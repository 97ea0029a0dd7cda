"""A count of the objects of each class."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.vm import ClassHistogram, Notice
from tgcview.formats.histogram import read_histogram, without_arrays
from tgcview.sources.jvm.probes.probe import HEAP_WALK_S, Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

_ARRAYS_NAMED = 4


def of_hotspot(watcher: "HotSpotWatcher", limit_s: float = HEAP_WALK_S) -> list[ClassHistogram]:
    text = watcher.command("GC.class_histogram", limit_s)
    return [read_histogram(text, watcher.jvm.now_s(), live_only="GC was skipped" not in text[:500])]


def live_of_openj9(watcher: "OpenJ9Watcher", limit_s: float) -> list[ClassHistogram]:
    """The application runs between OpenJ9's collection and its count. Two in a row show how much is garbage."""
    from tgcview.sources.jvm.openj9.collection import collect, ignores_explicit_gc

    counts = []
    with watcher.attached() as vm, watcher.timed():
        for _ in range(2):
            if ignores_explicit_gc(watcher.jvm):
                collect(watcher.jvm, vm, limit_s)
            text = vm.diagnose("GC.class_histogram", "live", within_s=limit_s)
            counts.append(read_histogram(text, watcher.jvm.now_s(), live_only=True))
    # The number of arrays is right, and decides whether a dump would fit.
    return [replace(without_arrays(each)[0], total_objects=each.total_objects) for each in counts]


def _openj9(watcher: "OpenJ9Watcher") -> list[Event]:
    whole = read_histogram(watcher.command("GC.class_histogram", "all"), watcher.jvm.now_s(), live_only=False)
    sized, arrays = without_arrays(whole)
    commonest = ", ".join(f"{row.objects:,} {row.name}" for row in arrays[:_ARRAYS_NAMED])
    text = f"OpenJ9 does not measure arrays, so the histogram and its total leave them out. It counted {commonest}."
    return [sized, Notice(whole.time_s, text, warning=False)] if arrays else [sized]


HOTSPOT = Method(
    "Count live objects by class",
    "A full collection and a heap walk, with the application stopped: about a second for each live GiB.",
    of_hotspot,
)
OPENJ9 = Method(
    "Count objects by class",
    "The JVM stops while it walks the whole heap, roughly 1 s for each GiB in use. Garbage is counted"
    " too, and arrays have no sizes.",
    _openj9,
)
