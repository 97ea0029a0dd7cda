"""What every policy works with: the objects, the threads, the hooks and the clock."""

from tgcview.events.gc import Allocation, Resize, Safepoint
from tgcview.ti.hooks import OOMDueToSoftmx
from tgcview.vm import costs
from tgcview.vm.heap.objects import ObjectTable
from tgcview.vm.hooks import ExclusiveAcquired, ExclusiveReleased, HeapResized, Hooks
from tgcview.vm.spaces.pool import Source
from tgcview.vm.spaces.tlh import AllocationStats
from tgcview.vm.threads import Thread
from tgcview.vm_protocol.options import VmOptions


class Runtime:
    def __init__(self, options: VmOptions) -> None:
        self.options = options
        self.objects = ObjectTable()
        self.hooks = Hooks()
        self.threads: list[Thread] = []
        self.running: list[Thread] = []
        self.current_thread = "main"
        self.now_s = 0.0
        """The virtual clock. Only modelled work and the workload's schedule move it."""
        self.local_gc_count = 0
        self.global_gc_count = 0
        self.heap_limit = options.softmx_bytes

    @property
    def stamp(self) -> tuple[str, float]:
        """The first two fields of every hook's record."""
        return self.current_thread, self.now_s

    @property
    def thread(self) -> Thread:
        """The thread that is running, or ran last."""
        return next(thread for thread in self.threads if thread.name == self.current_thread)

    def spend(self, duration_ms: float) -> None:
        self.now_s += duration_ms / 1000

    def ask_to_raise_softmx(self, heap_bytes: int, required_bytes: int) -> bool:
        """Fire OOMDueToSoftmx before running out of memory. Returns whether a listener raised the limit."""
        limit, maximum = self.heap_limit, self.options.max_heap_bytes
        if limit < maximum:
            self.hooks.fire(OOMDueToSoftmx(*self.stamp, maximum, heap_bytes, limit, required_bytes))
        return self.heap_limit > limit

    def stop_the_world(self, overhead_ms: float | None = None) -> None:
        """Wait for every running thread but the current one to reach a safepoint."""
        responses = [
            (costs.response_ms(self.now_s * 1000, thread.poll_interval_ms), thread.name)
            for thread in self.running
            if thread.name != self.current_thread
        ]
        slowest_ms, last_thread = max(responses, default=(0.0, self.current_thread))
        idle_ms = sum(slowest_ms - response_ms for response_ms, _ in responses) + slowest_ms
        self.spend(slowest_ms)
        # To the microsecond, so that the log gives the same totals.
        mean_idle_ms = round(idle_ms / (len(responses) + 1), 3)
        safepoint = Safepoint(round(slowest_ms, 3), mean_idle_ms, len(responses), last_thread)
        self.hooks.fire(ExclusiveAcquired(*self.stamp, safepoint))
        self.spend(costs.pause_overhead_ms() if overhead_ms is None else overhead_ms)

    def resume(self, cause: str, requested_bytes: int | None = None, satisfied: bool | None = None) -> None:
        self.hooks.fire(ExclusiveReleased(*self.stamp, cause, requested_bytes, satisfied))

    def allocation_stats(self) -> AllocationStats:
        return sum((thread.tlh.stats for thread in self.threads), AllocationStats())

    def allocation(self) -> Allocation:
        shares = [(thread.name, thread.tlh.stats + thread.tlh.earlier) for thread in self.threads]
        stats = sum((share for _, share in shares), AllocationStats())
        top_name, top = max(shares, key=lambda share: share[1].total_bytes)
        return Allocation(
            total_bytes=stats.total_bytes,
            tlh_bytes=stats.tlh_bytes - stats.discarded_bytes,
            discarded_bytes=stats.discarded_bytes,
            top_thread=top_name if stats.total_bytes else None,
            top_thread_bytes=top.total_bytes or None,
        )

    def flush_caches(self, pool: Source) -> None:
        for thread in self.threads:
            thread.tlh.flush(pool)

    def announce(self, resize: Resize | None) -> None:
        if resize:
            self.hooks.fire(HeapResized(*self.stamp, resize))
