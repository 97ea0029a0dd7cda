"""The records that the tooling interface returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tgcview.events.base import Event
from tgcview.events.gc import Heap
from tgcview.events.vm import HeapSample, VmInfo
from tgcview.ti.errors import ErrorCode, TIError

Subscriber = Callable[[Sequence[Event]], ErrorCode | None]
Alarm = Callable[["Subscription"], None]


@dataclass(frozen=True, eq=False)
class VMThread:
    """An operating-system thread's binding to a VM."""

    name: str | None


@dataclass(frozen=True, eq=False)
class Subscription:
    description: str
    subscriber: Subscriber
    alarm: Alarm | None


@dataclass(frozen=True)
class TraceMetadata:
    """What is needed to interpret trace records."""

    vm: VmInfo
    available_options: tuple[str, ...]
    enabled_options: tuple[str, ...]
    methods: tuple[int, ...]
    """The ids of the workload's methods."""


@dataclass(eq=False)
class MemoryCategory:
    name: str
    live_bytes_shallow: int
    live_allocations_shallow: int
    parent: "MemoryCategory | None" = field(default=None, repr=False)
    children: list["MemoryCategory"] = field(default_factory=list, repr=False)

    @property
    def live_bytes_deep(self) -> int:
        return self.live_bytes_shallow + sum(child.live_bytes_deep for child in self.children)

    @property
    def live_allocations_deep(self) -> int:
        return self.live_allocations_shallow + sum(child.live_allocations_deep for child in self.children)


@dataclass(frozen=True)
class MethodDescription:
    reason_code: ErrorCode
    """NONE, NOT_AVAILABLE or RETRY."""
    property_values: tuple[str, ...] = ()
    """In the order of `get_method_properties`. Empty unless the reason is NONE."""


class CategoriesTruncated(TIError):
    """There are more categories than were asked for. Deep totals cover only those `written`."""

    def __init__(self, written: list[MemoryCategory], total: int) -> None:
        super().__init__(ErrorCode.OUT_OF_NATIVE_MEMORY, f"{len(written)} of {total} categories fit")
        self.written = written
        self.total = total


class DescriptionsIncomplete(TIError):
    """RETRY or INTERNAL. `descriptions` has those already fetched, which cannot be fetched again."""

    def __init__(
        self,
        code: ErrorCode,
        descriptions: list[MethodDescription],
        first_retry_method: int,
        name_bytes_remaining: int,
    ) -> None:
        super().__init__(code, f"descriptions stop at index {first_retry_method}")
        self.descriptions = descriptions
        self.first_retry_method = first_retry_method
        self.name_bytes_remaining = name_bytes_remaining


def heap_sample(time_s: float, heap: Heap) -> HeapSample:
    """The nursery here is the allocate space alone, or eden. A space that the policy lacks is absent."""
    allocate = young = old = None
    if heap.nursery_total_bytes is not None:
        allocate = heap.nursery_total_bytes - (heap.survivor_total_bytes or 0)
        young = allocate - (heap.nursery_free_bytes or 0)
    if heap.tenure_total_bytes is not None:
        old = heap.tenure_total_bytes - (heap.tenure_free_bytes or 0)
    return HeapSample(
        time_s, heap.used_bytes, heap.total_bytes, young, allocate, old, heap.tenure_total_bytes
    )
