"""Runs the application's threads one batch at a time, on the virtual clock."""

import math
from collections.abc import Sequence

import numpy as np

from tgcview.vm import costs
from tgcview.vm.collectors.base import Collector
from tgcview.vm.execution.engine import Execution
from tgcview.vm.heap.batch import Batch
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import OutOfMemory
from tgcview.vm.spaces.tlh import Tlh
from tgcview.vm.threads import SystemGC, Thread, ThreadSpec


class Scheduler:
    """Each step depends only on earlier steps, so splitting a run into several calls cannot change it."""

    def __init__(self, collector: Collector, specs: Sequence[ThreadSpec], seed: int) -> None:
        self._collector = collector
        self._runtime = runtime = collector.runtime
        for number, spec in enumerate(specs):
            random = np.random.default_rng([number, seed < 0, abs(seed)])
            runtime.threads.append(Thread(spec, runtime.objects, random, Tlh(), seed))
        runtime.running = list(runtime.threads)
        self.execution = Execution(runtime)
        self._due_s = 0.0
        self.out_of_memory = False

    @property
    def ended(self) -> bool:
        return self.out_of_memory or not self._runtime.running

    def step(self) -> None:
        """Run the thread that is furthest behind to the end of a batch, or through its next collection."""
        runtime = self._runtime
        thread = min(runtime.running, key=lambda thread: (not thread.batch, thread.due_s, thread.steps_run))
        runtime.current_thread = thread.name
        thread.steps_run += 1
        self.execution.resume()
        work = thread.batch or next(thread.program, None)
        if work is None:
            runtime.running.remove(thread)
        elif isinstance(work, SystemGC):
            if runtime.options.explicit_gc:
                with self.execution.collecting(thread):
                    self._collector.collect_explicitly()
        else:
            if not thread.batch:
                self.execution.begin(thread, work)
            self._allocate(thread, work)

    def _allocate(self, thread: Thread, batch: Batch) -> None:
        collector, sizes = self._collector, batch.sizes[thread.position :]
        untaxed = collector.bytes_to_tax()
        if untaxed < math.inf and untaxed < sizes.sum():
            sizes = sizes[: sizes.cumsum().searchsorted(math.ceil(untaxed)) + 1]
        visits = thread.tlh.stats.tlh_count + thread.tlh.stats.non_tlh_count
        addresses = collector.place(thread, sizes)
        visits = thread.tlh.stats.tlh_count + thread.tlh.stats.non_tlh_count - visits
        if visits > 0:
            self.execution.refreshed(thread, len(addresses), visits)
        size = self._create(thread, batch, addresses, collector.birth_age)
        if len(addresses) == len(sizes):
            collector.pay_tax(size, visits)
        elif placement := collector.allocation_failed(thread, batch.sizes.item(thread.position)):
            self.execution.refreshed(thread, objects=1, times=1)
            self._create(thread, batch, np.array([placement.address]), placement.age)
        else:
            self.out_of_memory = True
            self._runtime.hooks.fire(OutOfMemory(*self._runtime.stamp))

    def _create(self, thread: Thread, batch: Batch, addresses: Array, age: int) -> int:
        runtime, count = self._runtime, len(addresses)
        size = int(batch.sizes[thread.position : thread.position + count].sum())
        first = thread.position
        thread.create(batch, addresses, age)
        self.execution.created(thread, batch, first, addresses, size)
        # The threads run side by side, so the schedule is at the mean of their progress.
        duration_s = batch.duration_s * count / len(batch.sizes)
        thread.due_s += duration_s
        self._due_s += duration_s / len(runtime.running)
        start_s = runtime.now_s
        runtime.spend(costs.allocation_ms(count, size, len(runtime.running)))
        # The finalizer's thread runs beside the others.
        table = runtime.objects.references
        finalized = costs.finalized_in(1000 * (max(runtime.now_s, self._due_s) - start_s))
        table.finalizer_queue = table.finalizer_queue[finalized:]
        while self._collector.alarm_s <= max(runtime.now_s, self._due_s):
            runtime.now_s = max(runtime.now_s, self._collector.alarm_s)
            self._collector.on_alarm()
        runtime.now_s = max(runtime.now_s, self._due_s)
        return size
