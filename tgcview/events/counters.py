"""What HotSpot's performance counters give: exact totals, but not each pause."""

from tgcview.events.base import Event, Reading, Record
from tgcview.events.gc import Work


class CountedPauses(Work, frozen=True):
    """The pauses of one kind between two readings. The last of them began at `time_s`.

    Its one collection stands for them all. The sizes there come from the readings around the pauses.
    """

    count: int = 0
    total_ms: float = 0.0
    longest_ms: float = 0.0
    """The longest took at least this, and exactly this if `longest_known`."""
    longest_known: bool = False
    cause: str | None = None
    """The JVM keeps only the cause of its latest collection."""


class PauseTotal(Record, frozen=True):
    kind: str
    """young, full or concurrent, the last being the pauses of concurrent cycles."""
    count: int
    total_ms: float


class EarlierPauses(Event, frozen=True):
    """The pauses before the first reading, where no log has them."""

    started_s: float
    totals: tuple[PauseTotal, ...]
    allocated_bytes: int | None = None
    """Known only if nothing has been collected yet."""


class Space(Record, frozen=True):
    name: str
    used_bytes: int
    committed_bytes: int
    max_bytes: int | None = None


class Tlabs(Record, frozen=True):
    """Thread-local allocation between the latest two collections."""

    allocated_bytes: int
    wasted_bytes: int
    threads: int
    refills: int
    slow_allocations: int


class Allocated(Record, frozen=True):
    """An estimate of what the application allocated in the `seconds` up to `until_s`."""

    until_s: float
    seconds: float
    total_bytes: int


class AllocationEstimate(Event, frozen=True):
    """As `Allocated`, from a source that has no counters. With no `seconds`, it says only that the VM was watched."""

    time_s: float
    seconds: float
    total_bytes: int


class Classes(Record, frozen=True):
    live: int
    unloaded: int
    size_bytes: int
    """The live ones' own structures and methods, which are only a part of metaspace."""


class CounterSample(Reading, frozen=True):
    """Counts and times are since the JVM started."""

    uptime_s: float
    pauses: tuple[PauseTotal, ...] = ()
    spaces: tuple[Space, ...] = ()
    metaspace: Space | None = None
    age_bytes: tuple[int, ...] = ()
    """What the latest young collection kept young, from age 1 up."""
    tenure_age: int | None = None
    max_tenure_age: int | None = None
    desired_survivor_bytes: int | None = None
    tlabs: Tlabs | None = None
    safepoints: int = 0
    time_to_stop_ms: float = 0.0
    stopped_ms: float = 0.0
    """In safepoints of every kind, with the time to stop."""
    allocated: Allocated | None = None
    """The estimate since the previous sample, if the counters gave one."""
    sizes_are_stale: bool = False
    """The use of `spaces` is as the latest collection left it, and not the present."""
    threads: int | None = None
    """The number of live threads."""
    classes: Classes | None = None

    @property
    def committed_bytes(self) -> int | None:
        return sum(space.committed_bytes for space in self.spaces) or None
