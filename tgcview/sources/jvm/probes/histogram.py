"""A count of the objects of each class."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from tgcview.events.base import Event
from tgcview.events.vm import Notice
from tgcview.formats.histogram import read_histogram
from tgcview.sources.jvm.probes.probe import HEAP_WALK_S, Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

_ARRAYS_NAMED = 4


def _hotspot(watcher: "HotSpotWatcher") -> list[Event]:
    text = watcher.command("GC.class_histogram", HEAP_WALK_S)
    return [read_histogram(text, watcher.jvm.now_s(), live_only="GC was skipped" not in text[:500])]


def _openj9(watcher: "OpenJ9Watcher") -> list[Event]:
    """OpenJ9 multiplies a class's count by the size of the first instance it meets, which for arrays is no size."""
    whole = read_histogram(watcher.command("GC.class_histogram", "all"), watcher.jvm.now_s(), live_only=False)
    arrays = sorted((row for row in whole.classes if row.name.endswith("[]")), key=lambda row: -row.objects)
    sized = replace(
        whole,
        classes=tuple(row for row in whole.classes if not row.name.endswith("[]")),
        total_objects=whole.total_objects - sum(row.objects for row in arrays),
        total_bytes=whole.total_bytes - sum(row.size_bytes for row in arrays),
    )
    commonest = ", ".join(f"{row.objects:,} {row.name}" for row in arrays[:_ARRAYS_NAMED])
    text = f"OpenJ9 does not measure arrays, so the histogram and its total leave them out. It counted {commonest}."
    return [sized, Notice(whole.time_s, text, warning=False)] if arrays else [sized]


HOTSPOT = Method(
    "Count live objects by class",
    "A full collection and a heap walk, with the application stopped: about a second for each live GiB.",
    _hotspot,
)
OPENJ9 = Method(
    "Count objects by class",
    "The JVM stops while it walks the whole heap, roughly 1 s for each GiB in use. Garbage is counted"
    " too, and arrays have no sizes.",
    _openj9,
)
