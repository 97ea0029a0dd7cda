"""The stop-the-world collector of the whole heap: mark, sweep, and compact when there is a reason."""

from collections.abc import Sequence
from dataclasses import dataclass

from tgcview.events.gc import Compaction, Phase
from tgcview.events.trace import CompactionThread
from tgcview.ti.hooks import CompactEnd
from tgcview.vm import costs
from tgcview.vm.collectors import phases
from tgcview.vm.runtime import Runtime
from tgcview.vm.spaces.pool import MIN_FREE_BYTES, Pool
from tgcview.vm.spaces.tenure import Tenure
from tgcview.vm.spaces.tlh import AllocationStats


@dataclass(frozen=True)
class Demand:
    """What a global collection is asked to achieve."""

    requested_bytes: int = 0
    failed_tenure_bytes: int = 0
    """The largest object that the last scavenge could not promote."""
    explicit: bool = False
    aggressive: bool = False


class GlobalCollector:
    def __init__(self, runtime: Runtime, tenure: Tenure) -> None:
        self._runtime, self._tenure = runtime, tenure
        self.compaction: Compaction | None = None
        """That of the latest collection."""
        self.compaction_threads: tuple[CompactionThread, ...] = ()

    def collect(
        self, demand: Demand, young: Sequence[Pool], allocated: AllocationStats, headroom: int
    ) -> tuple[Phase, ...]:
        runtime, threads = self._runtime, self._runtime.options.gc_threads
        pools = (*self._tenure.pools, *young)
        phases.mark(runtime, pools)
        live = runtime.objects.top - 1
        done = [self._phase("mark", costs.mark_ms(live, threads))]
        swept = phases.sweep(runtime.objects, pools)
        done.append(self._phase("sweep", costs.sweep_ms(live, sum(pool.size for pool in pools), threads)))

        reason = self._reason_to_compact(demand, young, allocated, headroom)
        self.compaction = None
        if reason:
            shares = self.compaction_threads = phases.compact(runtime, swept)
            # The threads wait for each other between the stages.
            duration_ms = max(share.setup_ms + share.move_ms for share in shares)
            duration_ms += max(share.fixup_ms + share.root_fixup_ms for share in shares)
            done.append(self._phase("compact", duration_ms))
            self.compaction = Compaction(
                moved_objects=sum(share.moved_objects for share in shares),
                moved_bytes=sum(share.moved_bytes for share in shares),
                duration_ms=duration_ms,
                reason=reason,
            )
            runtime.hooks.fire(CompactEnd(*runtime.stamp))
        return tuple(done)

    def _phase(self, name: str, duration_ms: float) -> Phase:
        self._runtime.spend(duration_ms)
        return Phase(name, duration_ms)

    def _reason_to_compact(
        self, demand: Demand, young: Sequence[Pool], allocated: AllocationStats, headroom: int
    ) -> str | None:
        tenure, forced = self._tenure, self._runtime.options.compact
        if forced is not None:
            return "forced compaction" if forced else None
        for size, others in ((demand.requested_bytes, young), (demand.failed_tenure_bytes, ())):
            if size > max(pool.largest_free_bytes for pool in (*tenure.pools_for(size), *others)):
                return "compact to meet allocation"
        if demand.aggressive and not self.compaction:
            return "compact on aggressive collection"
        if allocated.non_tlh_bytes < allocated.tlh_bytes < 2 * MIN_FREE_BYTES * allocated.tlh_count:
            return "heap fragmented"
        if headroom:
            return None
        if tenure.free_bytes < 0.04 * tenure.size:
            return "low free space (less than 4%)"
        if tenure.free_bytes < 128 << 10:
            return "very low free space (less than 128kB)"
        if tenure.dark_bytes > 0.15 * (tenure.free_bytes + tenure.size / 2):
            return "micro fragmentation"
        return None
