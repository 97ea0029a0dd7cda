"""Records of the trace options that follow the collector and its threads."""

from tgcview.events.base import Record, TraceRecord


class BacktraceTrace(TraceRecord, frozen=True):
    """-Xtgc:backtrace: the thread that started a collection."""

    thread: str


class ExcessiveGcTrace(TraceRecord, frozen=True):
    """-Xtgc:excessivegc: one check. Times run from the end of the previous global collection."""

    gc_count: int
    gc_ms: float | None
    application_ms: float | None
    gc_percent: float | None
    average_percent: float | None
    reclaimed_percent: float | None = None
    """Checked only once the heap is at its maximum and the average is over the limit."""
    reclaimed_bytes: int | None = None
    minimum_percent: float | None = None
    raised: bool = False


class BackgroundMarkTrace(TraceRecord, frozen=True):
    """-Xtgc:concurrent: a background marking thread woke up, or went back to sleep."""

    thread_address: int
    after_gc: int
    traced_bytes: int | None = None
    """None when it wakes up."""


class CardCleaningTrace(TraceRecord, frozen=True):
    """-Xtgc:cardcleaning, at the end of a concurrent mark."""

    gc_count: int
    threshold_bytes: int
    concurrent_cards: int
    final_cards: int
    """Left for the pause."""


class ThreadCards(Record, frozen=True):
    thread: int
    duration_ms: float
    cards: int


class ThreadCardsTrace(TraceRecord, frozen=True):
    """-Xtgc:cardcleaning under the balanced policy, at the end of a cycle."""

    total_ms: float
    cards: int
    threads: tuple[ThreadCards, ...]


class ThreadWork(Record, frozen=True):
    thread: int
    busy_ms: float | None
    stall_ms: float | None
    units: int | None
    """The pieces of work that it took: scan lists, work packets or sweep sections."""


class ParallelTrace(TraceRecord, frozen=True):
    """-Xtgc:parallel, for one phase. Only a scavenge is timed more finely than to the millisecond."""

    phase: str
    """scavenge, copy forward, remembered set, mark or sweep."""
    threads: tuple[ThreadWork, ...]
    sync_stall_ms: float | None = None
    work_stall_ms: float | None = None
    end_stall_ms: float | None = None


class RootTime(Record, frozen=True):
    name: str
    duration_ms: float


class ThreadRoots(Record, frozen=True):
    thread: int
    duration_ms: float
    slowest: RootTime | None


class RootScanTrace(TraceRecord, frozen=True):
    """-Xtgc:rootscantime."""

    roots: tuple[RootTime, ...]
    """Summed over the threads, slowest first."""
    threads: tuple[ThreadRoots, ...]
