"""What can be read of a HotSpot's memory outside the heap without asking it."""

import math

from tgcview.events.base import Event
from tgcview.events.off_heap import DirectBuffers
from tgcview.sources.jvm.arguments import heap_limit_bytes
from tgcview.sources.jvm.contract import Jvm
from tgcview.sources.jvm.hotspot.direct_buffers import DirectBufferReader
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.resident import ResidentReader

_SAMPLE_S = 0.9


class OffHeapReader:
    def __init__(self, jvm: Jvm) -> None:
        self.counts_buffers = False
        self._jvm = jvm
        self._resident, self._buffers = ResidentReader(jvm.pid), DirectBufferReader(jvm)
        self._sent_s, self._size_bytes = -math.inf, 0

    def poll(self, state: State | None) -> list[Event]:
        time_s = self._jvm.now_s()
        limit = (state and state.vm_info().max_heap_bytes) or heap_limit_bytes(self._jvm.arguments)
        resident = self._resident.poll(time_s, limit, state.committed_bytes if state else None)
        return [event for event in (self._poll_buffers(time_s, state), resident) if event]

    def close(self) -> None:
        self._buffers.close()

    def _poll_buffers(self, time_s: float, state: State | None) -> DirectBuffers | None:
        """Once a second, and after each fall: the lows tell a leak from buffers that are freed."""
        if not (usage := self._buffers.read()):
            return None
        self.counts_buffers = True
        before, self._size_bytes = self._size_bytes, usage.size_bytes
        if usage.size_bytes >= before and abs(time_s - self._sent_s) < _SAMPLE_S:
            return None
        self._sent_s = time_s
        # ZGC mends references lazily. If it has moved a field, an old copy is read until its next cycle.
        stale = state is not None and state.policy == "ZGC"
        collections = state.freeing_invocations if state else None
        return DirectBuffers(time_s, usage.size_bytes, usage.buffers, collections, estimated=stale)
