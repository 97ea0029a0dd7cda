"""What passes between the viewer and the process that calibrates and simulates.

Age and position are counted in bytes allocated, not in time.
"""

from typing import Literal

from msgspec import Struct, field

LifetimeBias = Literal["short", "even", "long"]
"""Which way to guess where the log does not tell how long objects live."""
Gap = Literal["scavenge", "global", "mark", "live data", "swings", "fragmentation", "compaction"]
"""What a log may lack for a cost to be known."""


class Scavenges(Struct):
    """One column for each figure."""

    position: list[int] = field(default_factory=list)
    running_ms: list[float] = field(default_factory=list)
    """The time outside pauses, so far."""
    flipped_bytes: list[int] = field(default_factory=list)
    tenured_bytes: list[int] = field(default_factory=list)
    overflow_bytes: list[int] = field(default_factory=list)
    """What was tenured only because the survivor space was full."""
    copied_objects: list[int] = field(default_factory=list)
    touched_bytes: list[int] = field(default_factory=list)
    """What was copied into memory that had not been written before."""
    tenure_age: list[int] = field(default_factory=list)
    pause_ms: list[float] = field(default_factory=list)
    """0 where the pause held more than the scavenge."""
    by_age: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """For the rows that have -Xtgc:scavengerSurvivalStats: flipped and tenured bytes, from age 0 up."""


class Global(Struct):
    position: int
    live_bytes: int
    heap_bytes: int
    explicit: bool
    young_bytes: int = 0
    """The part of `live_bytes` that is in the nursery."""
    uncopied_bytes: int = 0
    """The part of that which was allocated since the last scavenge."""
    concurrent: bool = False
    """The pause only finished a concurrent mark."""
    mark_ms: float | None = None
    """All of the pause but its sweep and compaction. Only a sample of the collections have this and `sweep_ms`."""
    sweep_ms: float | None = None
    compact_ms: float | None = None
    moved_bytes: int = 0


class Observed(Struct):
    scavenges: Scavenges = field(default_factory=Scavenges)
    globals: list[Global] = field(default_factory=list)
    allocated_bytes: int = 0
    gc_threads: int | None = None
    concurrent_scavenge: bool = False
    old_at_start_bytes: int = 0
    """Above 0 for a log that begins in the middle of a run."""
    large_requests: list[int] = field(default_factory=list)
    """A sample of the requests of 64 KiB or more that set off a collection."""
    large_share: float = 0
    """The share of allocated bytes that is in large objects."""
    medium_share: float = 0
    """The share in objects that need a large hole, yet are too small for the large object area."""


class Stage(Struct, frozen=True):
    """A part of the run in which the application behaves in one way."""

    allocated_bytes: int
    running_ms: float
    busy_ms: float
    """`running_ms` at the allocation rate of its busier intervals, which is what makes a nursery grow."""
    shares: tuple[float, ...]
    """Shares of its allocation that die between each lifetime and the next. The last never dies."""
    live_bytes: int
    """Live data at the end of the stage."""
    explicit_at: tuple[int, ...]
    """Bytes into the stage at which System.gc() is called."""


class Speeds(Struct, frozen=True):
    """The log's GC times divided by the cost model's, for each kind of work."""

    overhead: float = 1.0
    fixed: float = 1.0
    """What a scavenge takes if it copies nothing. `roots` is the same for a mark."""
    copying: float = 1.0
    copying_bytes: float = 1.0
    touching_ms_per_byte: float = 0.0
    """Not a ratio: the page faults of writing to memory for the first time."""
    cached_saving: float = 0.0
    """Not a ratio: the share of a scavenge's time that is saved if the whole nursery is in the processor's cache."""
    stalls_ms: tuple[float, ...] = (0.0,)
    """Not a ratio: a sample of how much longer than expected the log's scavenges took."""
    roots: float = 1.0
    marking: float = 1.0
    startup_objects: float = 0.0
    """Not a ratio: the JVM's own small objects, which a whole mark visits beyond those that the live bytes suggest."""
    final_marking: float = 1.0
    """For the nursery's objects, in the pause that ends a concurrent mark."""
    sweeping: float = 1.0
    sweeping_heap: float = 1.0
    compacting: float = 1.0


class Workload(Struct, frozen=True):
    lifetimes: tuple[float, ...]
    stages: tuple[Stage, ...]
    kept_at_start_bytes: int
    dead_at_start_bytes: int
    object_bytes: float
    per_scavenge_bytes: float
    large_sizes: tuple[int, ...]
    large_share: float
    short_lived_from_bytes: int | None
    """Objects of this size or more die at once."""
    explicit_globals: int
    scatter: float
    """From 0 if the data that lives long is allocated in one piece, to 1 if it lies among garbage."""
    speeds: Speeds
    flat_speeds: Speeds
    """Under optthruput, where no collector copies live objects next to each other."""
    gaps: tuple[Gap, ...]

    @property
    def allocated_bytes(self) -> int:
        return sum(stage.allocated_bytes for stage in self.stages)

    @property
    def peak_live_bytes(self) -> int:
        return max(stage.live_bytes for stage in self.stages)


class Settings(Struct, frozen=True):
    policy: str
    max_heap_bytes: int
    initial_heap_bytes: int
    initial_nursery_bytes: int
    max_nursery_bytes: int
    tenure_age: int | None = None
    explicit_gc: bool = True
    default_nursery: bool = False
    """No option sized the nursery, so it is a share of the heap."""

    @property
    def fixed_nursery(self) -> bool:
        return self.initial_nursery_bytes == self.max_nursery_bytes

    def holds_as_much_as(self, other: "Settings") -> bool:
        """Whether this has at least the capacity of `other`, both in the whole heap and in tenure."""
        more = self.max_heap_bytes - other.max_heap_bytes
        return more >= max(0, self.initial_nursery_bytes - other.initial_nursery_bytes)


class Replica(Struct, frozen=True):
    """A workload and heap settings, scaled down to be simulated quickly."""

    workload: Workload
    settings: Settings
    scale: int
    """Real bytes for each simulated one."""
    object_bytes: int
    """The size of a simulated object, which stands for many real ones."""
    shortening: float
    """After the start, each stage allocates 1/shortening of its bytes, and its results are scaled up."""


class Outcome(Struct, frozen=True):
    """A simulation's result, scaled back to full size. It ends early if memory ran out."""

    allocated_bytes: int
    running_ms: float
    scavenges: int
    globals: int
    tenured_bytes: int
    pause_count: int
    pause_total_ms: float
    pause_p50_ms: float
    pause_p99_ms: float
    pause_max_ms: float
    peak_heap_bytes: int
    out_of_memory: bool
    scale: int
    shortening: float
    unknown: dict[str, tuple[Gap, ...]]
    """The pause figures that rest on what the log lacks."""


class Question(Struct, frozen=True):
    """With settings, the answer is an Outcome. Without, it is the Workload."""

    settings: Settings | None
    bias: LifetimeBias = "even"
