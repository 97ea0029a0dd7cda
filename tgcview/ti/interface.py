"""The sixteen functions of OMR_TI, and the agent's side of the contract."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from tgcview.ti.heap import HeapIterator
from tgcview.ti.hooks import HookInterface
from tgcview.ti.jvmti import Environment
from tgcview.ti.records import (
    Alarm,
    MemoryCategory,
    MethodDescription,
    Subscriber,
    Subscription,
    TraceMetadata,
    VMThread,
)


class VM(Protocol):
    """The VM as an agent sees it."""

    @property
    def hooks(self) -> HookInterface: ...

    @property
    def heap(self) -> HeapIterator: ...

    @property
    def jvmti(self) -> Environment: ...

    @property
    def time_s(self) -> float:
        """Seconds on the VM's clock since it started."""

    @property
    def softmx_bytes(self) -> int: ...

    @softmx_bytes.setter
    def softmx_bytes(self, size: int) -> None: ...


class ToolingInterface(ABC):
    """Failures are TIErrors. A `thread` that is not the caller's live binding gives THREAD_NOT_ATTACHED
    before any other check. NOT_AVAILABLE means a call from inside a subscriber or an alarm, a VM without
    the trace engine or method dictionary that the function needs, or a figure that the system refuses.
    INTERNAL means that the VM is out of native memory."""

    version = 0

    @contextmanager
    def bound(self, vm: VM, name: str | None = None) -> Iterator[VMThread]:
        """Bind the current thread for the length of a block."""
        thread = self.bind_current_thread(vm, name)
        try:
            yield thread
        finally:
            self.unbind_current_thread(thread)

    @abstractmethod
    def bind_current_thread(self, vm: VM, name: str | None = None) -> VMThread:
        """Binds nest, and give the same VMThread. ILLEGAL_ARGUMENT: `vm` is not this interface's VM."""

    @abstractmethod
    def unbind_current_thread(self, thread: VMThread) -> None:
        """Undo one bind. After the last, `thread` is no longer usable."""

    @abstractmethod
    def register_record_subscriber(
        self, thread: VMThread, description: str, subscriber: Subscriber, alarm: Alarm | None = None
    ) -> Subscription:
        """Pass trace records to `subscriber`. If it returns an error code, it is dropped and `alarm` is called.
        ILLEGAL_ARGUMENT: no description or no function."""

    @abstractmethod
    def deregister_record_subscriber(self, thread: VMThread, subscription: Subscription) -> None:
        """End a subscription and call its alarm. ILLEGAL_ARGUMENT: it is unknown or has ended."""

    @abstractmethod
    def get_trace_metadata(self, thread: VMThread) -> TraceMetadata: ...

    @abstractmethod
    def set_trace_options(self, thread: VMThread, options: Mapping[str, bool] | None) -> None:
        """Turn -Xtgc options on or off. ILLEGAL_ARGUMENT: one is unknown, and none was changed."""

    @abstractmethod
    def flush_trace_data(self, thread: VMThread) -> None:
        """Deliver buffered records and a HeapSample. ILLEGAL_ARGUMENT: no subscriber, or a flush is running."""

    @abstractmethod
    def get_system_cpu_load(self, thread: VMThread) -> float:
        """From 0 to 1, since the previous call by any agent, or the one before that if it was under 1 ms ago.
        RETRY: the first call, or within 1 ms of it. INTERNAL: CPU time went backwards."""

    @abstractmethod
    def get_process_cpu_load(self, thread: VMThread) -> float:
        """As `get_system_cpu_load`, for the VM's process, as a share of all CPUs."""

    @abstractmethod
    def get_memory_categories(
        self, thread: VMThread, max_categories: int | None = None
    ) -> list[MemoryCategory]:
        """Depth first. ILLEGAL_ARGUMENT: `max_categories` is negative. If there are more categories:
        OUT_OF_NATIVE_MEMORY, as CategoriesTruncated with `written` and `total`."""

    @abstractmethod
    def get_free_physical_memory_size(self, thread: VMThread) -> int:
        """Bytes in free pages, which leaves out caches that could be dropped."""

    @abstractmethod
    def get_process_virtual_memory_size(self, thread: VMThread) -> int: ...

    @abstractmethod
    def get_process_private_memory_size(self, thread: VMThread) -> int:
        """The virtual size minus shared pages, so it can exceed the resident size. Linux only."""

    @abstractmethod
    def get_process_physical_memory_size(self, thread: VMThread) -> int: ...

    @abstractmethod
    def get_method_descriptions(
        self, thread: VMThread, methods: Sequence[int], name_bytes: int | None = None
    ) -> list[MethodDescription]:
        """Fetching a description removes it from this agent's dictionary. DescriptionsIncomplete: the names
        exceed `name_bytes`. ILLEGAL_ARGUMENT: no list, or a negative size."""

    @abstractmethod
    def get_method_properties(self, thread: VMThread) -> tuple[str, ...]:
        """The names of a description's values."""


@dataclass
class AgentCallbacks:
    """For `on_load` to fill in."""

    version: int = 0
    on_pre_fork: Callable[[], None] | None = None
    on_post_fork_parent: Callable[[], None] | None = None
    on_post_fork_child: Callable[[], None] | None = None


class Agent(Protocol):
    def on_load(self, ti: ToolingInterface, vm: VM, options: str, callbacks: AgentCallbacks, /) -> None:
        """Raise to fail the load."""

    def on_unload(self, ti: ToolingInterface, vm: VM, /) -> None:
        """Optional. Anything that the agent leaves registered is unregistered after this."""
