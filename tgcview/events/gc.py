# cython: annotation_typing=False
"""What a collector did: the content of verbose GC, and of HotSpot's GC log."""

from tgcview.events.base import Event, Record

EVACUATION_FAILURE = "evacuation failure"
PROMOTION_FAILURE = "promotion failed"
CONCURRENT_MODE_FAILURE = "concurrent mode failure"
DEGENERATED = "degenerated cycle"
ALLOCATION_STALL = "allocation stall"
"""These five are the warnings of a HotSpot collector that ran out of room."""
PINNED = "evacuation failure, for pinned regions only"
GCLOCKER_GAVE_UP = "an allocation gave up waiting for the GCLocker"
"""These two come from native code that holds arrays, and say nothing about room."""
MANY_REFERENCES = 50_000
"""Fewer reference objects than this explain no pause."""


class Heap(Record, frozen=True):
    """Occupancy at one moment. The nursery includes the survivor space, which is never free."""

    free_bytes: int
    total_bytes: int
    nursery_free_bytes: int | None = None
    """Eden under the balanced policy."""
    nursery_total_bytes: int | None = None
    survivor_total_bytes: int | None = None
    tenure_free_bytes: int | None = None
    tenure_total_bytes: int | None = None
    loa_free_bytes: int | None = None
    loa_total_bytes: int | None = None
    dark_matter_bytes: int | None = None
    """Known only straight after a sweep; verbose GC calls it micro-fragmented."""
    macro_fragmented_bytes: int | None = None
    remembered_count: int | None = None
    humongous_bytes: int | None = None
    """G1's regions for objects of half a region or more. They count as tenure."""
    metaspace_bytes: int | None = None
    live_bytes: int | None = None
    """What a concurrent cycle marked. Unlike what is used after it, this leaves out what was allocated meanwhile."""
    total_is_estimate: bool = False
    """ZGC's short log gives only a percentage. The total is then the limit, worked out from that."""
    pending_finalizers: int | None = None
    metaspace_committed_bytes: int | None = None
    """What -XX:MaxMetaspaceSize limits. With many small class loaders, it is several times what is used."""

    @property
    def old_free_bytes(self) -> int:
        """In tenure, or in the whole heap under a policy that has none."""
        return self.free_bytes if self.tenure_free_bytes is None else self.tenure_free_bytes

    @property
    def tenure_used_bytes(self) -> int:
        """0 under a policy that has no tenure."""
        return (self.tenure_total_bytes or 0) - (self.tenure_free_bytes or 0)

    @property
    def used_bytes(self) -> int:
        """What objects take up. The empty survivor space is neither free nor used."""
        used = self.total_bytes - self.free_bytes
        if self.survivor_total_bytes:
            used -= self.survivor_total_bytes
        return used if used > 0 else 0


class Allocation(Record, frozen=True):
    """What the application allocated since the previous collection."""

    total_bytes: int
    tlh_bytes: int | None = None
    discarded_bytes: int | None = None
    top_thread: str | None = None
    top_thread_bytes: int | None = None
    tlab_refills: int | None = None
    outside_tlab_count: int | None = None
    threads: int | None = None
    """How many threads allocated."""


class Copying(Record, frozen=True):
    """What a scavenge or a copy-forward moved."""

    flipped_bytes: int = 0
    flipped_objects: int = 0
    tenured_bytes: int | None = None
    """None under a policy that has no tenure space to copy into."""
    tenured_objects: int | None = None
    failed_flip_bytes: int = 0
    failed_tenure_bytes: int = 0
    tenure_age: int | None = None
    tilt_percent: int | None = None
    aborted: bool = False
    """A scavenge was backed out, which undoes its copies."""
    age_bytes: tuple[int, ...] = ()
    """HotSpot's age table: what is in the survivor space afterwards, from age 1 up."""
    desired_survivor_bytes: int | None = None


class Compaction(Record, frozen=True):
    moved_objects: int
    moved_bytes: int
    duration_ms: float | None = None
    reason: str | None = None


class Phase(Record, frozen=True):
    name: str
    duration_ms: float


class References(Record, frozen=True):
    kind: str
    """soft, weak, phantom or finalizable."""
    candidates: int | None = None
    cleared: int | None = None
    enqueued: int | None = None


class ClassUnloading(Record, frozen=True):
    loaders: int
    classes: int


class Resize(Record, frozen=True):
    action: str
    """expand, contract, loa expand or loa contract."""
    space: str
    amount_bytes: int
    duration_ms: float | None = None
    reason: str | None = None


class Collection(Record, frozen=True):
    """One increment of collector work, from gc-start to gc-end."""

    type: str
    """As the VM spells it: scavenge, global, partial gc and so on.

    HotSpot's pauses are young, mixed, full, degenerated, or a step of a cycle: remark, mark start and so on.
    Its cycles are concurrent, or concurrent young or concurrent old where they take one generation.
    """
    duration_ms: float | None = None
    before: Heap | None = None
    after: Heap | None = None
    allocation: Allocation | None = None
    copying: Copying | None = None
    compaction: Compaction | None = None
    phases: tuple[Phase, ...] = ()
    references: tuple[References, ...] = ()
    class_unloading: ClassUnloading | None = None
    user_ms: float | None = None
    system_ms: float | None = None
    stall_ms: float | None = None
    gc_threads: int | None = None
    eden_by_node: tuple[tuple[int, int], ...] = ()
    """Under G1 with NUMA: each node, and its eden regions before."""
    reference_ms: float | None = None
    """The time spent on soft, weak, phantom and final references, where the log gives it."""


class Safepoint(Record, frozen=True):
    """Bringing the application's threads to a stop, which comes before the pause."""

    time_to_stop_ms: float
    mean_idle_ms: float | None = None
    threads: int | None = None
    last_thread: str | None = None
    operation: str | None = None
    """HotSpot's name for what the threads were stopped for."""
    stopped_ms: float | None = None
    """The whole of the safepoint, with the time to stop."""
    for_collector: bool = False
    """Set in `Work.other_safepoints` if the collector asked for it, though the log has no pause for it."""
    pause_ms: float | None = None
    """Set there if it is one that collects: the time for which the threads stood still."""


class Stall(Record, frozen=True):
    """One thread waited for a concurrent collector while the others ran. It is not a pause."""

    kind: str
    """allocation or relocation."""
    thread: str
    duration_ms: float


class Work(Event, frozen=True):
    """Collector activity. A plain Work is not a pause: concurrent work, or a pause whose end is missing."""

    time_s: float
    collections: tuple[Collection, ...] = ()
    cycles_ended: tuple[str, ...] = ()
    """The type of each cycle that finished."""
    resizes: tuple[Resize, ...] = ()
    warnings: tuple[str, ...] = ()
    percolate_reason: str | None = None
    kickoff_reason: str | None = None
    """Why a concurrent mark was started."""
    text: str | None = None
    """The log's lines for it."""
    end_s: float | None = None
    serial: int | None = None
    """The VM's number for the last stanza. It only rises in a VM's lifetime."""
    gc_id: int | None = None
    """HotSpot's GC(n), which the pauses of a concurrent cycle share. Not every HotSpot log has it."""
    stalls: tuple[Stall, ...] = ()
    other_safepoints: tuple[Safepoint, ...] = ()
    """Safepoints that held no collection, such as a thread dump. They are not pauses."""
    is_cycle: bool = False
    """Its one collection is a whole concurrent cycle, which ended at `time_s` and began for `kickoff_reason`."""
    from_hotspot_log: bool = False
    """For sources, which tell HotSpot's runs apart by other rules than OpenJ9's."""


class Pause(Work, frozen=True):
    """The application was stopped from `time_s`, for `duration_ms`. It may hold no collection, or several."""

    duration_ms: float = 0.0
    cause: str | None = None
    """allocation failure, explicit, idle, native memory, concurrent kickoff and so on; or HotSpot's words."""
    safepoint: Safepoint | None = None
    requested_bytes: int | None = None
    satisfied: bool | None = None
    """Whether the allocation that caused the pause succeeded in the end."""
    interval_ms: float | None = None
    """Since the start of the previous pause, by a clock that does not step."""
    continues_cycle: bool = False
    """An earlier pause belongs to the same concurrent cycle."""

    @property
    def cpu_times_ms(self) -> tuple[float, float, float] | None:
        """User, system and wall time of the collections that gave their CPU time, which may not be all."""
        timed = [c for c in self.collections if c.user_ms is not None]
        user_ms, system_ms = sum(c.user_ms or 0 for c in timed), sum(c.system_ms or 0 for c in timed)
        wall_ms = min(self.duration_ms, sum(c.duration_ms or self.duration_ms for c in timed))
        return (user_ms, system_ms, wall_ms) if timed else None


class Quanta(Work, frozen=True):
    """A group of metronome pauses that ended by `time_s`. The log does not give each one."""

    count: int = 0
    mean_ms: float = 0.0
    max_ms: float = 0.0
    mean_time_to_stop_ms: float | None = None
    max_time_to_stop_ms: float | None = None
    free_bytes: int | None = None
