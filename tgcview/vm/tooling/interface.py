"""One agent's implementation of `ti.ToolingInterface`."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import psutil

from tgcview import ti
from tgcview.ti import ErrorCode, TIError, VMThread
from tgcview.ti.records import Alarm, Subscriber
from tgcview.vm.tooling import memory, subscribers
from tgcview.vm.tooling.guard import Guard
from tgcview.vm.tooling.methods import PROPERTIES, MethodDictionary
from tgcview.vm.tooling.services import Services
from tgcview.vm.tooling.trace_engine import TraceEngine
from tgcview.vm.tracers import TRACERS


class _Binding(threading.local):
    thread: VMThread | None = None
    count = 0


class Tooling(ti.ToolingInterface):
    def __init__(self, vms: tuple[object, ...], services: Services, guard: Guard) -> None:
        """`vms` are the VM and the agent's view of it."""
        self._vms, self._services, self._guard = vms, services, guard
        self._trace = services.trace
        # Fetching a description removes it, so each agent has a dictionary of its own.
        self._methods = MethodDictionary(services.methods) if services.has_method_dictionary else None
        self._binding = _Binding()
        self._subscriptions: list[ti.Subscription] = []
        guard.on_close.callback(self._end_subscriptions)

    def bind_current_thread(self, vm: ti.VM, name: str | None = None) -> VMThread:
        self._refuse_callbacks()
        if vm not in self._vms:
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "this is another VM's interface")
        self._binding.thread = self._binding.thread or VMThread(name)
        self._binding.count += 1
        return self._binding.thread

    def unbind_current_thread(self, thread: VMThread) -> None:
        self._check(thread)
        self._binding.count -= 1
        if not self._binding.count:
            self._binding.thread = None

    def register_record_subscriber(
        self, thread: VMThread, description: str, subscriber: Subscriber, alarm: Alarm | None = None
    ) -> ti.Subscription:
        engine = self._engine(thread)
        if not isinstance(description, str) or not callable(subscriber):
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "give a description and a function")
        subscription = subscribers.guarded(self._guard, description, subscriber, alarm)
        self._subscriptions = [s for s in self._subscriptions if s in engine.subscriptions] + [subscription]
        engine.subscribe(subscription)
        return subscription

    def deregister_record_subscriber(self, thread: VMThread, subscription: ti.Subscription) -> None:
        self._check(thread)
        if self._trace:
            self._trace.unsubscribe(subscription)

    def get_trace_metadata(self, thread: VMThread) -> ti.TraceMetadata:
        engine = self._engine(thread)
        with _own_memory():
            methods = self._methods.ids if self._methods else ()
            return ti.TraceMetadata(self._services.info, tuple(TRACERS), engine.enabled, methods)

    def set_trace_options(self, thread: VMThread, options: Mapping[str, bool] | None) -> None:
        engine = self._engine(thread)
        if options is None:
            return
        if not isinstance(options, Mapping):
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "map each option's name to True or False")
        engine.set_options(options)

    def flush_trace_data(self, thread: VMThread) -> None:
        self._engine(thread).flush()

    def get_system_cpu_load(self, thread: VMThread) -> float:
        self._check(thread)
        with self._services.lock:
            return self._services.system_cpu.load()

    def get_process_cpu_load(self, thread: VMThread) -> float:
        self._check(thread)
        with self._services.lock:
            return self._services.process_cpu.load()

    def get_memory_categories(
        self, thread: VMThread, max_categories: int | None = None
    ) -> list[ti.MemoryCategory]:
        self._check(thread)
        if max_categories is not None and max_categories < 0:
            raise TIError(ErrorCode.ILLEGAL_ARGUMENT, "max_categories is negative")
        with _own_memory():
            return memory.categories(self._services.category_rows(self._methods), max_categories)

    def get_free_physical_memory_size(self, thread: VMThread) -> int:
        return self._size(thread, lambda: psutil.virtual_memory().free)

    def get_process_virtual_memory_size(self, thread: VMThread) -> int:
        return self._size(thread, lambda: psutil.Process().memory_info().vms)

    def get_process_private_memory_size(self, thread: VMThread) -> int:
        # Only Linux reports shared pages, which is why `_size` catches AttributeError.
        return self._size(thread, lambda: (sizes := psutil.Process().memory_info()).vms - sizes.shared)

    def get_process_physical_memory_size(self, thread: VMThread) -> int:
        return self._size(thread, lambda: psutil.Process().memory_info().rss)

    def get_method_descriptions(
        self, thread: VMThread, methods: Sequence[int], name_bytes: int | None = None
    ) -> list[ti.MethodDescription]:
        dictionary = self._dictionary(thread)
        with self._services.lock:
            return dictionary.take(methods, name_bytes)

    def get_method_properties(self, thread: VMThread) -> tuple[str, ...]:
        self._dictionary(thread)
        return PROPERTIES

    def _end_subscriptions(self) -> None:
        for subscription in self._subscriptions:
            if self._trace and subscription in self._trace.subscriptions:
                self._trace.unsubscribe(subscription)

    def _refuse_callbacks(self) -> None:
        if self._trace and self._trace.inside_callback:
            raise TIError(ErrorCode.NOT_AVAILABLE, "a subscriber or an alarm may not call the interface")

    def _check(self, thread: VMThread | None) -> None:
        if thread is None or thread is not self._binding.thread:
            raise TIError(ErrorCode.THREAD_NOT_ATTACHED, "bind the current thread first")
        self._refuse_callbacks()

    def _engine(self, thread: VMThread) -> TraceEngine:
        self._check(thread)
        if not self._trace:
            raise TIError(ErrorCode.NOT_AVAILABLE, "the VM has no trace engine")
        return self._trace

    def _dictionary(self, thread: VMThread) -> MethodDictionary:
        self._check(thread)
        if not self._methods:
            raise TIError(ErrorCode.NOT_AVAILABLE, "the VM has no method dictionary")
        return self._methods

    def _size(self, thread: VMThread, read: Callable[[], int]) -> int:
        self._check(thread)
        try:
            return read()
        except (psutil.Error, OSError, AttributeError) as error:
            raise TIError(ErrorCode.NOT_AVAILABLE, "the system does not give this size") from error


@contextmanager
def _own_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise TIError(ErrorCode.INTERNAL, "the VM is out of native memory") from error
