"""Samples one object for about each MiB that the threads allocate."""

import math
from collections import Counter
from itertools import chain

from tgcview.vm.execution.batch_calls import BatchCalls
from tgcview.vm.execution.code import Step
from tgcview.vm.heap.batch import Batch
from tgcview.vm.threads import Thread

SAMPLE_BYTES = 1 << 20
_GOLDEN = (math.sqrt(5) - 1) / 2

Allocations = Counter[tuple[Thread, Step, int, int]]
"""By thread, where it was, and the object's class and size."""


class AllocationSampler:
    def __init__(self) -> None:
        self.samplers: dict[object, list[Allocations]] = {}
        """For each environment that samples, the counters of its subscribers."""
        self._to_next_bytes, self._taken = SAMPLE_BYTES // 2, 0

    def created(self, thread: Thread, batch: Batch, calls: BatchCalls | None, first: int, size: int) -> None:
        """The batch's objects from position `first` on, of `size` bytes in all, have been allocated."""
        if self._to_next_bytes < size:
            ends = batch.sizes[first:].cumsum()
            while self._to_next_bytes < size:
                position = first + int(ends.searchsorted(self._to_next_bytes, "right"))
                step = calls.site(position) if calls else thread.code.looping
                for counter in chain.from_iterable(list(self.samplers.values())):
                    counter[thread, step, batch.classes.item(position), batch.sizes.item(position)] += 1
                # An even distance would keep step with a workload's period.
                self._taken += 1
                self._to_next_bytes += round(SAMPLE_BYTES * (0.5 + self._taken * _GOLDEN % 1))
        self._to_next_bytes -= size
