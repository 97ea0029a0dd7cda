"""Makes a workload and its settings small enough to simulate quickly."""

import math

from tgcview.vm_options import (
    MAX_HEAP_BYTES,
    MIB,
    MIN_HEAP_BYTES,
    MIN_NURSERY_BYTES,
    MIN_TENURE_BYTES,
    first_tenure_age,
)
from tgcview.whatif.model import Replica, Settings, Workload

MOST_COLLECTIONS = 320
_MOST_BETWEEN_COLLECTIONS = 64 * MIB
_BETWEEN_COLLECTIONS = 4 * MIB
_LEAST_HEAP = 16 * MIB
_MOST_BYTES = 6000 * MIB
_LARGEST_OBJECT = 8 << 10


def replica(workload: Workload, settings: Settings, *, whole: bool = False) -> Replica:
    """A `whole` one is for watching, and is scaled only to fit the VM."""
    between = _between_collections(workload, settings)
    # A heap grows by whole MiB, so one that starts small is not made smaller still.
    wanted = min(between / _BETWEEN_COLLECTIONS, settings.initial_heap_bytes / _LEAST_HEAP)
    needed = max(
        settings.max_heap_bytes / MAX_HEAP_BYTES, 0 if whole else between / _MOST_BETWEEN_COLLECTIONS
    )
    scale = 1 << max(0, math.ceil(math.log2(needed)), 0 if whole else math.floor(math.log2(wanted)))
    object_bytes = int(min(_LARGEST_OBJECT, max(256, between / scale / 1000))) & ~7
    budget = min(MOST_COLLECTIONS * between, _MOST_BYTES * scale)
    return Replica(
        workload, settings, scale, object_bytes, 1 if whole else max(1, workload.allocated_bytes / budget)
    )


def arguments(replica: Replica) -> list[str]:
    """For the simulated VM."""
    settings, scale = replica.settings, replica.scale
    most = max(MIN_HEAP_BYTES, settings.max_heap_bytes // scale)
    start = max(MIN_HEAP_BYTES, settings.initial_heap_bytes // scale)
    sizes = {"-Xmx": most, "-Xms": start}
    if settings.policy == "gencon":
        room = MIN_TENURE_BYTES + (128 << 10)
        sizes["-Xmns"] = max(MIN_NURSERY_BYTES, min(settings.initial_nursery_bytes // scale, start - room))
        sizes["-Xmnx"] = max(sizes["-Xmns"], min(settings.max_nursery_bytes // scale, most - room))
    return [
        f"-Xgcpolicy:{settings.policy}",
        *(f"{name}{size}" for name, size in sizes.items()),
        f"-Xgc:scvTenureAge={settings.tenure_age or first_tenure_age(settings.initial_nursery_bytes)}",
        *([] if settings.explicit_gc else ["-Xdisableexplicitgc"]),
    ]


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
