"""Makes a workload and its settings small enough to simulate quickly."""

import math

from tgcview.vm_protocol.calibration import Replica, Settings, Workload
from tgcview.vm_protocol.options import (
    MAX_HEAP_BYTES,
    MIB,
    MIN_HEAP_BYTES,
    MIN_NURSERY_BYTES,
    MIN_TENURE_BYTES,
    first_tenure_age,
)

MOST_COLLECTIONS = 320
_MOST_BETWEEN_COLLECTIONS = 64 * MIB
_BETWEEN_COLLECTIONS = 4 * MIB
_LEAST_HEAP = 16 * MIB
_MOST_BYTES = 6000 * MIB
_LARGEST_OBJECT = 8 << 10
_OBJECTS = 400_000


def replica(workload: Workload, settings: Settings, *, whole: bool = False, rough: bool = False) -> Replica:
    """`whole` scales only as far as the VM needs, for watching. `rough` runs less, for a range's bounds."""
    between = _between_collections(workload, settings)
    # A heap grows by whole MiB, so one that starts small is not scaled down further.
    wanted = min(between / _BETWEEN_COLLECTIONS, settings.initial_heap_bytes / _LEAST_HEAP)
    heap = settings.max_heap_bytes if whole else _fillable_heap_bytes(workload, settings, between)
    needed = max(heap / MAX_HEAP_BYTES, 0 if whole else between / _MOST_BETWEEN_COLLECTIONS)
    scale = 1 << max(0, math.ceil(math.log2(needed)), 0 if whole else math.floor(math.log2(wanted)))
    # A short run can afford smaller objects. Powers of two divide a TLH exactly, so none of it is wasted.
    objects = min(8000, max(1000, _OBJECTS * between / workload.allocated_bytes))
    object_bytes = min(_LARGEST_OBJECT, 1 << max(8, round(math.log2(between / scale / objects))))
    budget = min(MOST_COLLECTIONS * between, _MOST_BYTES * scale)
    # A long log takes longer to read, so simulate less to keep the total time down.
    if workload.allocated_bytes > 4 * budget:
        budget *= 0.25 if rough else 0.6
    return Replica(
        workload, settings, scale, object_bytes, 1 if whole else max(1, workload.allocated_bytes / budget)
    )


def arguments(replica: Replica) -> list[str]:
    """The simulated VM's options for this replica."""
    settings, scale = replica.settings, replica.scale
    most, start = (
        min(MAX_HEAP_BYTES, max(MIN_HEAP_BYTES, size // scale))
        for size in (settings.max_heap_bytes, settings.initial_heap_bytes)
    )
    sizes = {"-Xmx": most, "-Xms": start}
    if settings.policy == "gencon":
        room = MIN_TENURE_BYTES + (128 << 10)
        sizes["-Xmns"] = max(MIN_NURSERY_BYTES, min(settings.initial_nursery_bytes // scale, start - room))
        largest = most // 2 if settings.max_heap_bytes // scale > most else most - room
        sizes["-Xmnx"] = max(sizes["-Xmns"], min(settings.max_nursery_bytes // scale, largest))
    return [
        f"-Xgcpolicy:{settings.policy}",
        *(f"{name}{size}" for name, size in sizes.items()),
        f"-Xgc:scvTenureAge={settings.tenure_age or first_tenure_age(settings.initial_nursery_bytes)}",
        *([] if settings.explicit_gc else ["-Xdisableexplicitgc"]),
    ]


def spare_bytes(replica: Replica) -> int:
    """The part of the scaled initial heap that exceeds the VM's limit. It is counted, not simulated."""
    return max(0, replica.settings.initial_heap_bytes // replica.scale - MAX_HEAP_BYTES)


def _fillable_heap_bytes(workload: Workload, settings: Settings, between: float) -> float:
    """The heap that a simulation can fill. Scaling by a huge -Xmx would leave too small a nursery."""
    held = 4 * workload.peak_live_bytes + workload.dead_at_start_bytes
    allocated = min(workload.allocated_bytes, MOST_COLLECTIONS * between)
    return min(settings.max_heap_bytes, 2 * settings.initial_nursery_bytes + held + 2 * allocated)


def _between_collections(workload: Workload, settings: Settings) -> float:
    """A guess at the bytes allocated from one collection to the next."""
    if settings.policy == "gencon":
        least, most = 0.8 * settings.initial_nursery_bytes, 0.8 * settings.max_nursery_bytes
        return min(most, max(least, workload.per_scavenge_bytes))
    live = workload.peak_live_bytes
    heap = min(
        settings.max_heap_bytes, max(settings.initial_heap_bytes, 2 * live, workload.per_scavenge_bytes)
    )
    return max(heap - live, heap / 20)
