"""Records as the elements inside a stanza, for the writer."""

from collections.abc import Iterator

from tgcview.events import gc
from tgcview.formats.verbosegc.tags import Attributes, tag

ABORTED = "aborted collection due to insufficient free space"
_TRACING = ("scavenge", "copy forward", "mark", "mark increment")


def attributes(values: Attributes) -> list[str]:
    return [
        tag("attribute", {"name": name, "value": value})
        for name, value in values.items()
        if value is not None
    ]


def sizes(free: int, total: int) -> Attributes:
    return {"free": free, "total": total, "percent": 100 * free // total if total else 0}


def spread(pattern: str, value: float) -> Attributes:
    """The min, mean and max attributes of a group that has one member."""
    return {pattern.format(name): value for name in ("min", "mean", "max")}


def spaces(heap: gc.Heap) -> Iterator[str]:
    def space(name: str, free: int, total: int, inner: list[str] | None = None, **more: object) -> str:
        return tag("mem", {"type": name, **sizes(free, total), **more}, inner or ())

    free, total, survivor = heap.nursery_free_bytes, heap.nursery_total_bytes, heap.survivor_total_bytes
    if free is not None and total is not None:
        if survivor is None:
            yield space("eden", free, total)
        else:
            yield space(
                "nursery",
                free,
                total,
                [space("allocate", free, total - survivor), space("survivor", 0, survivor)],
            )
    free, total, loa_free, loa = (
        heap.tenure_free_bytes,
        heap.tenure_total_bytes,
        heap.loa_free_bytes,
        heap.loa_total_bytes,
    )
    if free is not None and total is not None:
        areas = (
            []
            if loa is None or loa_free is None
            else [space("soa", free - loa_free, total - loa), space("loa", loa_free, loa)]
        )
        fragmented = {
            "micro-fragmented": heap.dark_matter_bytes,
            "macro-fragmented": heap.macro_fragmented_bytes,
        }
        yield space("tenure", free, total, areas, **fragmented)


def allocation(stats: gc.Allocation) -> str:
    inner = []
    if stats.tlh_bytes is not None:
        inner.append(
            tag("allocated-bytes", {"non-tlh": stats.total_bytes - stats.tlh_bytes, "tlh": stats.tlh_bytes})
        )
    if stats.top_thread is not None:
        inner.append(
            tag("largest-consumer", {"threadName": stats.top_thread, "bytes": stats.top_thread_bytes})
        )
    return tag(
        "allocation-stats", {"totalBytes": stats.total_bytes, "discardedBytes": stats.discarded_bytes}, inner
    )


def results(collection: gc.Collection, phase: str) -> Iterator[str]:
    """What goes inside the gc-op of one phase."""
    if collection.copying and phase in _TRACING[:2]:
        yield from _copying(collection.copying, phase == "scavenge")
    if (moved := collection.compaction) and phase == "compact":
        yield tag(
            "compact-info",
            {"movecount": moved.moved_objects, "movebytes": moved.moved_bytes, "reason": moved.reason},
        )
    if phase == next((each.name for each in collection.phases if each.name in _TRACING), None):
        yield from references(collection)


def references(collection: gc.Collection) -> Iterator[str]:
    for found in collection.references:
        counts = {"candidates": found.candidates, "cleared": found.cleared, "enqueued": found.enqueued}
        yield (
            tag("finalization", counts)
            if found.kind == "finalizable"
            else tag("references", {"type": found.kind, **counts})
        )


def _copying(copying: gc.Copying, scavenge: bool) -> Iterator[str]:
    if scavenge:
        yield tag("scavenger-info", {"tenureage": copying.tenure_age, "tiltratio": copying.tilt_percent})
    young = "nursery" if scavenge else "eden"
    yield tag(
        "memory-copied", {"type": young, "objects": copying.flipped_objects, "bytes": copying.flipped_bytes}
    )
    if copying.tenured_bytes:
        yield tag(
            "memory-copied",
            {"type": "tenure", "objects": copying.tenured_objects, "bytes": copying.tenured_bytes},
        )
    for space, failed in (("nursery", copying.failed_flip_bytes), ("tenure", copying.failed_tenure_bytes)):
        if failed:
            yield tag("copy-failed", {"type": space, "bytes": failed})
    if copying.aborted:
        yield tag("warning", {"details": ABORTED})
