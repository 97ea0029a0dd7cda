"""Listeners that turn hooks into trace records. They only read the VM."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tgcview.events.base import TraceRecord
from tgcview.ti import hooks
from tgcview.vm.hooks import ExclusiveAcquired
from tgcview.vm.tracers import numa, options


class Tracer(NamedTuple):
    record: Callable[[Any, Any], TraceRecord]
    """Takes a collector of a policy that the option applies to, and the hook's record."""
    hooks: tuple[type[hooks.HookEvent], ...]


_STARTS = (hooks.LocalGCStart, hooks.GlobalGCStart)

TRACERS: dict[str, Tracer] = {
    "allocation": Tracer(options.allocation, (hooks.FlushCachesForGC,)),
    "scavengerSurvivalStats": Tracer(options.survival, (hooks.LocalGCEnd,)),
    "scavengerMemoryStats": Tracer(options.scavenger_memory, (hooks.LocalGCEnd,)),
    "compaction": Tracer(options.compaction, (hooks.CompactEnd,)),
    "freeList": Tracer(options.free_list, _STARTS),
    "freeListSummary": Tracer(options.free_list_summary, (hooks.GlobalGCStart, hooks.GlobalGCEnd)),
    "numa": Tracer(numa.numa, (*_STARTS, hooks.LocalGCEnd)),
    "exclusiveaccess": Tracer(options.exclusive_access, (ExclusiveAcquired,)),
}
