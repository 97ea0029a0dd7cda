"""The heap before or after a collection, from the summaries that share its GC id."""

from collections.abc import Mapping

from tgcview.events.gc import Heap
from tgcview.formats.jfr.chunk import Value

WHOLE, G1, _PARALLEL, _METASPACE = SUMMARIES = (
    "jdk.GCHeapSummary",
    "jdk.G1HeapSummary",
    "jdk.PSHeapSummary",
    "jdk.MetaspaceSummary",
)
_FIELDS = {
    WHOLE: {"used": "heapUsed", "total": "heapSpace.committedSize"},
    G1: {"eden": "edenUsedSize", "eden_total": "edenTotalSize", "survivor": "survivorUsedSize"},
    _PARALLEL: {
        "eden": "edenSpace.used",
        "eden_total": "edenSpace.size",
        "survivor": "fromSpace.used",
        "survivor_total": "fromSpace.size",
    },
    _METASPACE: {"metaspace": "metaspace.used", "metaspace_committed": "metaspace.committed"},
}

Sizes = Mapping[str, int]


def sizes_in(name: str, summary: Value) -> Sizes:
    sizes = {key: summary.number(field) for key, field in _FIELDS[name].items()}
    return {key: size for key, size in sizes.items() if size is not None}


def heap_of(sizes: Sizes) -> Heap | None:
    """Serial, CMS, ZGC and Shenandoah record no generations."""
    if "used" not in sizes or "total" not in sizes:
        return None
    used, total = sizes["used"], max(sizes["used"], sizes["total"])
    young: tuple[int | None, int | None] = (None, None)
    old = young
    if "eden_total" in sizes:
        survivor = sizes.get("survivor", 0)
        young_used = min(used, sizes.get("eden", 0) + survivor)
        # G1's target for eden may count on regions that are not committed yet, or not free.
        room = min(sizes["eden_total"] + sizes.get("survivor_total", survivor), total - used + young_used)
        room = max(room, young_used)
        young, old = (room - young_used, room), (total - room - used + young_used, total - room)
    return Heap(
        total - used,
        total,
        *young,
        None,
        *old,
        metaspace_bytes=sizes.get("metaspace"),
        metaspace_committed_bytes=sizes.get("metaspace_committed"),
    )
