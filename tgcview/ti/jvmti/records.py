"""The arguments and results of the extension functions. Enum values are those of ibmjvmti.h."""

import enum
from dataclasses import dataclass
from typing import NamedTuple

from tgcview.ti.jvmti.errors import Code


class Phase(enum.Flag):
    LOAD = enum.auto()
    """Until the VM first runs."""
    LIVE = enum.auto()


class Capability(enum.Flag):
    """The first two change the code that the VM generates, so they can be added only in the LOAD phase."""

    METHOD_EVENTS = enum.auto()
    INSTRUMENTABLE_OBJECT_ALLOC = enum.auto()
    AUTO_TAG_OBJECTS = enum.auto()


class ControlOption(enum.IntEnum):
    SELECTIVE_METHOD_ENTRY_EXIT = 0


class EntryType(enum.IntEnum):
    INTERPRETED = 0
    COMPILED = 1
    NATIVE = 2
    PARTIAL_IN_LINE = 3
    """Inlined, with calls of its own that are not."""
    IN_LINE = 4


@dataclass(frozen=True, eq=False)
class JavaThread:
    name: str


class ThreadState(enum.IntFlag):
    ALIVE = 0x1
    TERMINATED = 0x2
    RUNNABLE = 0x4
    WAITING_WITH_TIMEOUT = 0x20
    WAITING = 0x80
    IN_OBJECT_WAIT = 0x100
    PARKED = 0x200
    BLOCKED_ON_MONITOR_ENTER = 0x400
    IN_NATIVE = 0x400000


class StackData(enum.IntFlag):
    PLAIN = 0
    PRUNE_UNREPORTED_METHODS = 1
    ENTRY_LOCAL_STORAGE = 2
    EXTRA_FRAME_INFO = 4


class FrameType(enum.IntEnum):
    NOT_JITTED = 0
    JITTED = 1


class Frame(NamedTuple):
    """The last three are None unless their StackData was asked for, and the frame has them."""

    method: int
    location: int
    """-1 in a native method."""
    machine_pc: int | None = None
    type: FrameType | None = None
    native_frame_address: int | None = None


class StackInfo(NamedTuple):
    thread: JavaThread
    state: ThreadState
    frames: tuple[Frame, ...]
    """The innermost first."""


class StackSample(NamedTuple):
    """A trace record of the component `omrprof`: how often the sampler found a thread here."""

    thread: JavaThread
    running: bool
    methods: tuple[int, ...]
    """The innermost first."""
    type: EntryType
    """How the innermost method runs: INTERPRETED, COMPILED or NATIVE."""
    samples: int


class AllocationSample(NamedTuple):
    """A trace record of the component `omralloc`: how often the sampler found such an object allocated here."""

    thread: JavaThread
    methods: tuple[int, ...]
    """The innermost first."""
    class_name: str
    size_bytes: int
    samples: int
    total_bytes: int
    """The allocation that these samples stand for."""


class MethodNames(NamedTuple):
    reason_code: Code
    """NONE, INVALID_METHODID, or OUT_OF_MEMORY where the names did not fit."""
    class_name: str | None = None
    method_name: str | None = None
    """With its signature."""


class Persistence(enum.IntEnum):
    DEFAULT = 0
    PERSISTENT = 1
    NONPERSISTENT = 2


class DestroyResult(enum.IntEnum):
    DESTROYED_ALL = 0
    DESTROYED_NONE = -1
    FAILED_CURRENT_GENERATION = -2
    FAILED_OLDER_GENERATION = -3


class SharedCacheInfo(NamedTuple):
    """A corrupt cache has None for its figures. The System V ids are always None: every cache is a file."""

    name: str
    is_compatible: bool
    is_persistent: bool
    is_corrupt: bool
    mod_level: int | None = None
    addr_mode: int | None = None
    cache_size: int | None = None
    free_bytes: int | None = None
    last_detach: float | None = None
    """Seconds since 1970."""
    os_shmid: int | None = None
    os_semid: int | None = None
