"""Passes trace records on, and samples what the VM does not trace."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from tgcview import ti
from tgcview.agent.explorer import walk
from tgcview.events.base import Event
from tgcview.events.gc import Heap, Pause, Work
from tgcview.events.survey import WalkRefused
from tgcview.events.vm import HeapSample, MemoryCategory, MemorySample, Notice, ProcessSample, TraceState
from tgcview.ti.records import heap_sample

T = TypeVar("T")
_RETRY_S = 0.002
_MIN_LOAD_INTERVAL_S = 0.1
"""The system counts CPU time in ticks of 10 ms, so a load over less than this is mostly noise."""


class DashboardAgent:
    """Call its methods only from the thread that loaded it.

    With `duration_s`, the stream stops at exactly that VM time. As in a log cut there, a pause that has
    not ended by then is left out.
    """

    def __init__(self, send: Callable[[Sequence[Event]], None], duration_s: float | None = None) -> None:
        self._send = send
        self._duration_s = math.inf if duration_s is None else duration_s
        self._heap_at_end: Heap | None = None
        """The heap before the first collection that ended after `duration_s`."""
        self._ended = False
        self._loads: tuple[float | None, float | None] | None = None
        self._loads_read_s = -math.inf

    def on_load(
        self, tooling: ti.ToolingInterface, vm: ti.VM, options: str, callbacks: ti.AgentCallbacks
    ) -> None:
        self._ti, self._heap = tooling, vm.heap
        self._thread = tooling.bind_current_thread(vm, "tgcview agent")
        metadata = tooling.get_trace_metadata(self._thread)
        self._time_s = metadata.vm.time_s or 0.0
        self._end_s = self._time_s + self._duration_s
        self._send([metadata.vm, TraceState(metadata.enabled_options)])
        self._subscription = tooling.register_record_subscriber(self._thread, "tgcview", self._receive)
        self.sample_heap()
        self._send([self._memory()])
        # A load is measured between two calls, so the first gives none.
        self._read(tooling.get_process_cpu_load)
        self._read(tooling.get_system_cpu_load)

    def on_unload(self, tooling: ti.ToolingInterface, vm: ti.VM) -> None:
        self.sample_heap()
        time.sleep(_RETRY_S)
        self.sample_process()
        tooling.deregister_record_subscriber(self._thread, self._subscription)
        tooling.unbind_current_thread(self._thread)

    def set_trace(self, options: Mapping[str, bool]) -> None:
        self._ti.set_trace_options(self._thread, options)

    def sample_heap(self) -> None:
        self._ti.flush_trace_data(self._thread)

    def walk_heap(self) -> None:
        self.sample_heap()
        try:
            self._send(walk(self._heap, self._time_s))
        except ti.TIError as error:
            self._send([WalkRefused(self._time_s, str(error).removeprefix(f"{error.code.name}: "))])

    def sample_process(self) -> None:
        """CPU, memory sizes and memory categories, at the time of the latest heap sample."""
        if self._loads is None or time.monotonic() - self._loads_read_s >= _MIN_LOAD_INTERVAL_S:
            self._loads = self._read(self._ti.get_process_cpu_load), self._read(self._ti.get_system_cpu_load)
            self._loads_read_s = time.monotonic()
        process_load, system_load = self._loads
        sample = ProcessSample(
            time_s=self._time_s,
            cpu_percent=None if process_load is None else 100 * process_load,
            system_cpu_percent=None if system_load is None else 100 * system_load,
            rss_bytes=self._read(self._ti.get_process_physical_memory_size),
            virtual_bytes=self._read(self._ti.get_process_virtual_memory_size),
            private_bytes=self._read(self._ti.get_process_private_memory_size),
            free_physical_bytes=self._read(self._ti.get_free_physical_memory_size),
        )
        self._send([sample, self._memory()])

    def _receive(self, records: Sequence[Event]) -> None:
        last = records[-1]
        if isinstance(last, HeapSample):
            self._time_s = min(last.time_s, self._end_s)
            sample = heap_sample(0.0, self._heap_at_end) if self._heap_at_end else last
            self._send([*records[:-1], replace(sample, time_s=self._time_s)])
            return
        if isinstance(last, Work):
            duration_s = last.duration_ms / 1000 if isinstance(last, Pause) else 0.0
            self._ended |= last.time_s + duration_s > self._end_s
            if self._ended and last.collections:
                self._heap_at_end = self._heap_at_end or last.collections[0].before
        if not self._ended:
            self._send(records)
        elif isinstance(last, Notice):
            self._send([last])

    def _read(self, function: Callable[[ti.VMThread], T]) -> T | None:
        try:
            return function(self._thread)
        except ti.TIError:
            return None

    def _memory(self) -> MemorySample:
        categories = self._ti.get_memory_categories(self._thread)
        return MemorySample(self._time_s, tuple(_tree(root) for root in categories if root.parent is None))


def _tree(category: ti.MemoryCategory) -> MemoryCategory:
    return MemoryCategory(
        name=category.name,
        bytes_deep=category.live_bytes_deep,
        bytes_shallow=category.live_bytes_shallow,
        allocations_deep=category.live_allocations_deep,
        children=tuple(_tree(child) for child in category.children),
    )
