"""The memory manager's hooks. A hook is named by its record's class."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from tgcview.events.base import Record
from tgcview.events.gc import Heap


class HookEvent(Record, frozen=True):
    current_thread: str
    timestamp_s: float
    """Seconds on the VM's clock since it started."""

    @property
    def eventid(self) -> int:
        """The hook's place in OMR's list of them, from 1."""
        return HOOKS.index(type(self)) + 1


E = TypeVar("E", bound=HookEvent)


class HookInterface(Protocol):
    def register(self, hook: type[E], listener: Callable[[E], None]) -> None:
        """Call `listener`, inside the pause, each time that the hook fires."""

    def unregister(self, hook: type[E], listener: Callable[[E], None]) -> None: ...


class Initialized(HookEvent, frozen=True):
    """Fires when the VM first runs. Fields that belong to another policy are None."""

    gc_policy: str
    max_heap_size: int
    initial_heap_size: int
    physical_memory: int
    num_cpus: int
    gc_threads: int
    architecture: str
    os: str
    os_version: str
    numa_nodes: int
    region_size: int
    region_count: int
    compressed_pointers_shift: int
    heap_page_size: int
    heap_page_type: str
    heap_requested_page_size: int
    heap_requested_page_type: str
    unused: int = 0
    beat: int | None = None
    time_window: int | None = None
    target_utilization: int | None = None
    gc_trigger: int | None = None
    head_room: int | None = None
    arraylet_leaf_size: int | None = None


class Reinitialized(HookEvent, frozen=True):
    """Fires in the child of a fork, where the VM goes on in a new process."""


class VerboseGCOutput(HookEvent, frozen=True):
    string: str
    """The XML of one pause, or of concurrent work between two. Needs the trace engine."""


class OOMDueToSoftmx(HookEvent, frozen=True):
    """The VM is about to run out of memory below -Xmx. If a listener raises `softmx_bytes`, it goes on."""

    max_heap_size: int
    current_heap_size: int
    current_softmx: int
    bytes_required: int


class FlushCachesForGC(HookEvent, frozen=True):
    """The threads are stopped, and their allocation statistics are about to be reset."""


class GCCycleStart(HookEvent, frozen=True):
    """A cycle of several pauses has it in the first."""

    common_data: Heap
    cycle_type: str


class GCCycleContinue(HookEvent, frozen=True):
    """Under balanced, a global collection takes over the cycle of a global mark phase."""

    common_data: Heap
    old_cycle_type: str
    new_cycle_type: str


class GCCycleEnd(HookEvent, frozen=True):
    common_data: Heap
    cycle_type: str
    cond_yield_from_gc_function: Callable[[], bool]
    """Whether the pause has outlasted metronome's beat, so that long work should wait for a later one."""


class LocalGCStart(HookEvent, frozen=True):
    global_gc_count: int
    local_gc_count: int


class _SpacesAfterGC(HookEvent, frozen=True):
    nursery_free_bytes: int
    nursery_total_bytes: int
    tenure_free_bytes: int
    tenure_total_bytes: int
    loa_enabled: bool
    tenure_loa_free_bytes: int
    tenure_loa_total_bytes: int


class LocalGCEnd(_SpacesAfterGC, frozen=True):
    """The remembered set and the scan queue grow as needed here, so they never overflow."""

    sub_space: str
    global_gc_count: int
    local_gc_count: int
    failed_flip_count: int
    failed_flip_bytes: int
    failed_tenure_count: int
    failed_tenure_bytes: int
    backout: bool
    flip_count: int
    flip_bytes: int
    tenure_count: int
    tenure_bytes: int
    tilted: bool
    tenure_age: int
    total_memory_size: int
    increment_start_time_s: float
    increment_end_time_s: float
    remembered_set_overflowed: bool = False
    caused_remembered_set_overflow: bool = False
    scan_cache_overflow: bool = False


class GlobalGCStart(HookEvent, frozen=True):
    """Under balanced and metronome, this and GlobalGCEnd fire for every increment."""

    global_gc_count: int
    local_gc_count: int
    system_gc: bool
    aggressive: bool
    bytes_requested: int


class GlobalGCEnd(_SpacesAfterGC, frozen=True):
    """The work stack grows as needed here, there is no immortal memory, and the heap can always be walked."""

    work_stack_overflow_occurred: bool = False
    work_stack_overflow_count: int = 0
    workpacket_count: int = 0
    """The work packets in use at an overflow."""
    immortal_free_bytes: int = 0
    immortal_total_bytes: int = 0
    fix_heap_for_walk_reason: str = "no fixup"
    fix_heap_for_walk_time_ms: float = 0.0


class CompactEnd(HookEvent, frozen=True):
    pass


class ExcessiveGCRaised(HookEvent, frozen=True):
    """A global collection came too soon and freed too little."""

    gc_count: int
    reclaimed_percent: float
    trigger_percent: float
    excessive_level: str
    """`aggressive`, or `fatal` when the allocation will fail."""


class ObjectDelete(HookEvent, frozen=True):
    object: int
    """Its address."""
    heap: str
    """The name of the pool that held it."""


class ObjectRename(HookEvent, frozen=True):
    """Fires after the collection's deletions. `new_object` is never the address of an object yet to move."""

    old_object: int
    new_object: int


HOOKS: tuple[type[HookEvent], ...] = (
    GlobalGCStart,
    GlobalGCEnd,
    LocalGCStart,
    LocalGCEnd,
    OOMDueToSoftmx,
    CompactEnd,
    GCCycleStart,
    GCCycleContinue,
    GCCycleEnd,
    Initialized,
    VerboseGCOutput,
    ExcessiveGCRaised,
    ObjectDelete,
    ObjectRename,
    Reinitialized,
    FlushCachesForGC,
)
