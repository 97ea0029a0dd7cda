"""What the application's threads do between collections, and what its agents print."""

from tgcview.events.base import Reading, Record


class MethodSamples(Record, frozen=True):
    name: str
    """As Java source spells it: java.util.HashMap.get."""
    own: int
    """Samples in the method itself."""
    total: int
    """Samples in it or in what it called."""
    mode: str | None
    """compiled, native, or interpreted if no sample has found it compiled."""


class CallPath(Record, frozen=True):
    methods: tuple[str, ...]
    """The outermost first."""
    samples: int


class ThreadSamples(Record, frozen=True):
    name: str
    running: int
    resting: int


class HotMethods(Reading, frozen=True):
    """Counts since sampling began. Only samples of a running thread count for methods and paths."""

    methods: tuple[MethodSamples, ...]
    """The hottest first."""
    paths: tuple[CallPath, ...]
    threads: tuple[ThreadSamples, ...]


class LockCounts(Record, frozen=True):
    name: str
    raw: bool
    """One of the VM's own, and not a Java monitor."""
    enters: int
    contended: int
    recursive: int
    spins: int
    yields: int
    """Like `spins`, it is modelled from the time waited, and not measured."""
    held_ms: float


class Locks(Reading, frozen=True):
    elapsed_s: float
    """The time that the counts cover."""
    locks: tuple[LockCounts, ...]
    """The most contended first."""


class AgentOutput(Reading, frozen=True):
    lines: tuple[str, ...]
    """The last lines that agents printed."""
    total_lines: int
