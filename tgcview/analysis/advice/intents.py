"""What a finding wants changed, apart from how any VM spells it."""

import enum

from tgcview.events.base import Record


class Sizes(Record, frozen=True):
    """In bytes. None leaves a size as it is, unless the VM would then refuse the others."""

    heap: int | None = None
    initial: int | None = None
    young: int | None = None


class FewerGcThreads(Record, frozen=True):
    most: int


class LargerRegions(Record, frozen=True):
    """G1's regions, so that objects of up to this size are no longer humongous. None if their size is unknown."""

    object_bytes: int | None


class Area(enum.Enum):
    METASPACE_THRESHOLD = enum.auto()
    METASPACE = enum.auto()
    CLASS_SPACE = enum.auto()
    CODE_CACHE = enum.auto()
    DIRECT_BUFFERS = enum.auto()


class MoreRoom(Record, frozen=True):
    """Raises the limit of an area outside the heap. `seen_bytes` is what it held, if the input says."""

    area: Area
    seen_bytes: int | None = None


class Switch(enum.Enum):
    SHORTER_PAUSE_COLLECTOR = enum.auto()
    GENERATIONAL_COLLECTOR = enum.auto()
    SPLIT_ARRAYS = enum.auto()
    NO_BIASED_LOCKING = enum.auto()
    LONGER_PAUSE_GOAL = enum.auto()
    MORE_CONCURRENT_THREADS = enum.auto()
    CONCURRENT_COPYING = enum.auto()
    CONCURRENT_SYSTEM_GC = enum.auto()
    IGNORE_SYSTEM_GC = enum.auto()
    HEED_SYSTEM_GC = enum.auto()
    RARE_RMI_GC = enum.auto()
    NO_IDLE_GC = enum.auto()
    NO_EARLY_CYCLES = enum.auto()
    BUFFERED_LOG = enum.auto()
    PARALLEL_REFERENCES = enum.auto()
    POLL_IN_LOOPS = enum.auto()
    PRE_TOUCH = enum.auto()
    MORE_GCLOCKER_RETRIES = enum.auto()
    HEAP_ABOVE_4_GIB = enum.auto()


NEW_COLLECTOR = (Switch.SHORTER_PAUSE_COLLECTOR, Switch.GENERATIONAL_COLLECTOR, Switch.SPLIT_ARRAYS)
Setting = FewerGcThreads | LargerRegions | MoreRoom | Switch
Intent = Sizes | Setting
