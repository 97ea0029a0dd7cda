"""The base class of the policies: their interface to the scheduler, and the hooks that they all fire."""

import math
import mmap
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tgcview.events.gc import Allocation, Collection, Compaction, Copying, Heap, Phase, References
from tgcview.events.trace import CompactionThread
from tgcview.ti import hooks
from tgcview.vm.collectors.clearing import MAX_SOFT_AGE
from tgcview.vm.collectors.excessive import FATAL, ExcessiveGC
from tgcview.vm.collectors.phases import Compactor
from tgcview.vm.heap.objects import OLD, Array
from tgcview.vm.hooks import CollectionEnded, PhaseEnded
from tgcview.vm.runtime import Runtime
from tgcview.vm.threads import Thread
from tgcview.vm_protocol.options import MAX_HEAP_BYTES


class Placement(NamedTuple):
    address: int
    age: int = OLD


class GlobalRequest(NamedTuple):
    """What a global collection is asked to achieve."""

    requested_bytes: int = 0
    failed_tenure_bytes: int = 0
    """The largest object that the last scavenge could not promote."""
    explicit: bool = False
    aggressive: bool = False


@dataclass
class Increment:
    """A collection in progress."""

    type: str
    start_s: float
    before: Heap | None
    allocation: Allocation | None
    phases: list[Phase] = field(default_factory=list)
    references: tuple[References, ...] = ()
    copying: Copying | None = None
    compaction: Compaction | None = None
    scanned_roots: bool = True
    remembered_slots: int = 0
    """The slots read to find references into the collected space."""
    card_objects: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """The addresses of the objects that were scanned because of their cards."""
    copied_sizes: Array = field(default_factory=lambda: np.zeros(0, np.int64))


class Collector(ABC):
    birth_age = OLD
    address_ranges = 2
    alarm_s = math.inf
    """When `on_alarm` is next due, on the VM's clock."""
    increment: Increment
    """The current or most recent collection."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.compacted: tuple[str | None, tuple[CompactionThread, ...]] = None, ()
        """The reason for the latest compaction, and each thread's part in it."""
        self.free_after_gc_bytes = 0
        self._excessive = ExcessiveGC(runtime)
        self._soft_age = MAX_SOFT_AGE

    @abstractmethod
    def place(self, thread: Thread, sizes: Array) -> Array:
        """Allocate the objects in order, stopping at the first that needs a collection. Returns addresses."""

    @abstractmethod
    def allocation_failed(self, thread: Thread, size: int) -> Placement | None:
        """Collect more and more aggressively until the object fits. None means out of memory."""

    @abstractmethod
    def occupancy(self, swept: bool = False) -> Heap: ...

    @abstractmethod
    def memory(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """The sizes of the heap's parts, and of the collector's own structures, by name."""

    @abstractmethod
    def _collect_globally(self, request: GlobalRequest) -> None: ...

    def bytes_to_tax(self) -> float:
        """How much may be allocated before `pay_tax` must be called."""
        return math.inf

    def pay_tax(self, allocated_bytes: int, visits: int) -> None:  # noqa: B027
        """Do the GC work owed for allocating. `visits` counts TLH refreshes and allocations outside TLHs."""

    def on_alarm(self) -> None:  # noqa: B027
        """Do the GC work that was scheduled for `alarm_s`."""

    def should_yield(self) -> bool:
        """Whether the pause has used up its time. Only a policy that works in quanta sets a limit."""
        return False

    def layout(self) -> dict[str, Any]:
        """The fields of the Initialized hook that describe the heap."""
        options = self.runtime.options
        return {
            # Each space has a range of addresses as large as any heap, and a reference has 32 bits.
            "compressed_pointers_shift": (self.address_ranges * MAX_HEAP_BYTES - 1 >> 32).bit_length(),
            "heap_page_size": mmap.PAGESIZE,
            "heap_page_type": "not used",
            "heap_requested_page_size": mmap.PAGESIZE,
            "heap_requested_page_type": "not used",
            "region_size": options.region_bytes,
            "region_count": options.max_heap_bytes // options.region_bytes,
        }

    def collect_explicitly(self) -> None:
        """As System.gc() does in OpenJ9: two pauses, the second aggressive."""
        for aggressive in (False, True):
            self.runtime.stop_the_world()
            self._collect_globally(GlobalRequest(explicit=True, aggressive=aggressive))
            self.runtime.resume("explicit")

    def cycle_started(self, cycle_type: str) -> None:
        self.runtime.hooks.fire(hooks.GCCycleStart(*self.runtime.stamp, self.occupancy(), cycle_type))

    def cycle_ended(self, cycle_type: str, heap: Heap) -> None:
        self.runtime.hooks.fire(hooks.GCCycleEnd(*self.runtime.stamp, heap, cycle_type, self.should_yield))

    def _begin(self, collection_type: str, new_cycle: bool = True) -> Increment:
        runtime = self.runtime
        increment = Increment(collection_type, runtime.now_s, self.occupancy(), runtime.allocation())
        self.increment = increment
        runtime.hooks.fire(hooks.FlushCachesForGC(*runtime.stamp))
        if new_cycle:
            self.cycle_started(collection_type)
        return increment

    def _begin_global(
        self, collection_type: str, request: GlobalRequest, new_cycle: bool = True, counted: bool = True
    ) -> Increment:
        runtime, increment = self.runtime, self._begin(collection_type, new_cycle)
        runtime.global_gc_count += counted
        counts = runtime.global_gc_count, runtime.local_gc_count
        runtime.hooks.fire(
            hooks.GlobalGCStart(
                *runtime.stamp, *counts, request.explicit, request.aggressive, request.requested_bytes
            )
        )
        return increment

    def _phase(self, increment: Increment, name: str, duration_ms: float) -> None:
        self.runtime.spend(duration_ms)
        increment.phases.append(Phase(name, duration_ms))
        self.runtime.hooks.fire(PhaseEnded(*self.runtime.stamp, name, duration_ms))

    def _compacted(self, increment: Increment, compactor: Compactor, reason: str | None) -> None:
        increment.compaction, shares = compactor.result(reason)
        self.compacted = reason, shares
        self._phase(increment, "compact", increment.compaction.duration_ms or 0.0)
        self.runtime.hooks.fire(hooks.CompactEnd(*self.runtime.stamp))

    def _end_global(self, increment: Increment, ends_cycle: bool = True) -> None:
        spaces = self._spaces()
        if ends_cycle:
            self._soft_age = MAX_SOFT_AGE * spaces["tenure_free_bytes"] // spaces["tenure_total_bytes"]
        self.runtime.hooks.fire(hooks.GlobalGCEnd(*self.runtime.stamp, **spaces))
        self._end(increment, ends_cycle)

    def _end(self, increment: Increment, ends_cycle: bool = True) -> None:
        runtime, after = self.runtime, self.occupancy(swept=increment.type == "global")
        self.free_after_gc_bytes = after.free_bytes
        collection = Collection(
            type=increment.type,
            duration_ms=sum(phase.duration_ms for phase in increment.phases),
            before=increment.before,
            after=after if increment.before else None,
            allocation=increment.allocation,
            copying=increment.copying,
            compaction=increment.compaction,
            phases=tuple(increment.phases),
            references=increment.references,
            gc_threads=runtime.options.gc_threads,
        )
        runtime.hooks.fire(CollectionEnded(*runtime.stamp, collection))
        if ends_cycle:
            self.cycle_ended(increment.type, after)

    def _soft_age_for(self, request: GlobalRequest) -> int:
        """The last collection before running out of memory clears every soft reference."""
        return 0 if request.aggressive and not request.explicit else self._soft_age

    def _fails_for_excessive_gc(self, start_s: float, free_before: int, requested_bytes: int) -> bool:
        """After a global collection: whether the allocation must fail for excessive GC."""
        runtime, heap = self.runtime, self.occupancy()
        full = heap.total_bytes + runtime.options.region_bytes > runtime.heap_limit
        self._excessive.check_global(start_s, max(0, heap.free_bytes - free_before), heap.total_bytes, full)
        if self._excessive.level == FATAL and runtime.ask_to_raise_softmx(heap.total_bytes, requested_bytes):
            self._excessive.level = None
        return self._excessive.level == FATAL

    def _spaces(self) -> dict[str, Any]:
        heap = self.occupancy()
        whole = heap.tenure_total_bytes is None
        return {
            "nursery_free_bytes": heap.nursery_free_bytes or 0,
            "nursery_total_bytes": heap.nursery_total_bytes or 0,
            "tenure_free_bytes": heap.free_bytes if whole else heap.tenure_free_bytes,
            "tenure_total_bytes": heap.total_bytes if whole else heap.tenure_total_bytes,
            "loa_enabled": heap.loa_total_bytes is not None,
            "tenure_loa_free_bytes": heap.loa_free_bytes or 0,
            "tenure_loa_total_bytes": heap.loa_total_bytes or 0,
        }
