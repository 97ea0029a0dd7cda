"""Runs a replica on the VM, and scales what happens back up."""

import numpy as np

from tgcview.events.gc import Collection
from tgcview.vm import costs
from tgcview.vm.collectors.policies import COLLECTORS
from tgcview.vm.hooks import CollectionEnded, ExclusiveAcquired, ExclusiveReleased
from tgcview.vm.runtime import Runtime
from tgcview.vm.scheduler import Scheduler
from tgcview.vm.workloads.calibrated import Application
from tgcview.vm_protocol import options as vm_options
from tgcview.vm_protocol.calibration import Gap, Outcome, Replica
from tgcview.vm_protocol.replica import MOST_COLLECTIONS, arguments, spare_bytes
from tgcview.whatif.engine import pauses as pause_figures
from tgcview.whatif.engine.pauses import SimulatedPause

_MOST_PAUSES = 6 * MOST_COLLECTIONS
_OF_A_WHOLE_MARK: tuple[Gap, ...] = ("swings", "live data", "mark")


class ReplicaRun:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._runtime = runtime = Runtime(vm_options.parse("steady", arguments(replica)))
        self._collector = COLLECTORS[replica.settings.policy](runtime)
        self._application = Application(replica, self._collector)
        self._scheduler = Scheduler(self._collector, [self._application.spec], 1)
        self._pauses: list[SimulatedPause] = []
        self._peak_bytes = runtime.options.initial_heap_bytes
        self._rooms: list[int] = []
        """What each global collection of the shortened part freed in tenure."""
        runtime.hooks.register(ExclusiveAcquired, self._began)
        runtime.hooks.register(CollectionEnded, self._collected)
        runtime.hooks.register(ExclusiveReleased, self._ended)

    def run(self) -> Outcome:
        scheduler, application, workload = self._scheduler, self._application, self._replica.workload
        done = 0.0
        with costs.scaled_by(application.factors):
            while not scheduler.ended and len(self._pauses) < _MOST_PAUSES:
                position, weight = application.position, application.weight
                scheduler.step()
                done += (application.position - position) * weight * self._replica.scale
            if scheduler.ended and not scheduler.out_of_memory and self._replica.settings.explicit_gc:
                self._count_explicit()
            if application.weight > 1 and self._replica.settings.policy == "gencon":
                self._count_globals_by_room()
        if not scheduler.ended:
            # The heap is thrashing. Assume that the rest of the run goes as its latter half did.
            recent = self._pauses[len(self._pauses) // 2 :]
            for pause in recent:
                pause.weight *= 1 + 2 * max(0, workload.allocated_bytes / max(1, done) - 1)
        return self._outcome(
            min(done, workload.allocated_bytes) if scheduler.out_of_memory else workload.allocated_bytes
        )

    def _began(self, _: ExclusiveAcquired) -> None:
        self._pauses.append(SimulatedPause(self._runtime.now_s, self._application.weight))

    def _collected(self, event: CollectionEnded) -> None:
        pause, collection = self._pauses[-1], event.collection
        if copying := collection.copying:
            pause.scavenges += 1
            pause.tenured_bytes += 0 if copying.aborted else copying.tenured_bytes or 0
        else:
            pause.globals += 1
            if pause.weight > 1 and collection.before and collection.after:
                self._rooms.append(collection.before.tenure_used_bytes - collection.after.tenure_used_bytes)
        self._peak_bytes = max(self._peak_bytes, collection.after.total_bytes if collection.after else 0)
        self._count_guesses(pause, collection)

    def _count_guesses(self, pause: SimulatedPause, collection: Collection) -> None:
        gaps, phases = (
            self._replica.workload.gaps,
            {phase.name: phase.duration_ms for phase in collection.phases},
        )
        whole_ms, compact_ms = costs.pause_overhead_ms() + sum(phases.values()), phases.get("compact", 0)
        guessed: dict[Gap, float]
        if collection.copying or "scavenge" in gaps:
            # Every other cost starts from that of a scavenge.
            guessed = {"scavenge": whole_ms}
        elif "global" in gaps:
            guessed = {"global": whole_ms}
        elif "fragmentation" in gaps and self._replica.settings.policy != "gencon":
            guessed = {"fragmentation": whole_ms}
        else:
            # A concurrent mark traces tenure outside the pause.
            live_ms = 0 if "card-cleaning" in phases else whole_ms - compact_ms
            first: Gap = next((gap for gap in _OF_A_WHOLE_MARK if gap in gaps), "mark")
            guessed = {"compaction": compact_ms, first: live_ms}
        for gap in guessed.keys() & gaps:
            pause.guessed_ms[gap] = pause.guessed_ms.get(gap, 0) + guessed[gap]

    def _ended(self, event: ExclusiveReleased) -> None:
        pause = self._pauses[-1]
        pause.ms, pause.explicit = 1000 * (self._runtime.now_s - pause.start_s), event.cause == "explicit"

    def _count_explicit(self) -> None:
        """Weight the explicit collections so that they add up to the log's number."""
        wanted = self._replica.workload.explicit_globals
        if wanted and not any(pause.explicit for pause in self._pauses):
            self._collector.collect_explicitly()
        explicit = [pause for pause in self._pauses if pause.explicit]
        counted = sum(pause.weight * pause.globals for pause in explicit)
        for pause in explicit:
            pause.weight *= wanted / counted

    def _count_globals_by_room(self) -> None:
        """A shortened run has too few global collections to scale up, so derive them from how fast tenure fills."""
        later = [pause for pause in self._pauses if pause.weight > 1]
        own = [pause for pause in later if not pause.scavenges and not pause.explicit]
        rooms, count = self._rooms, sum(pause.globals for pause in own)
        if count >= 8 and sum(rooms) >= sum(pause.tenured_bytes for pause in later) / 2:
            return
        left_out = (
            sum((pause.weight - 1) * pause.tenured_bytes for pause in later) - self._application.added_bytes
        )
        # One extra collection measures the free space in tenure, and the length of such a pause.
        self._collector.collect_explicitly()
        extra, heap = self._pauses[-2], self._collector.occupancy()
        del self._pauses[-2:]
        explicit = [pause.weight for pause in later if pause.explicit]
        room = max(0.9 * (heap.old_free_bytes + spare_bytes(self._replica)), heap.total_bytes / 50)
        more = max(0, left_out / room - sum(explicit) / 2)
        for pause in own:
            pause.weight = 1 + more / count if count else 1
        if not count:
            self._pauses.append(SimulatedPause(0, more, extra.ms, globals=1, guessed_ms=extra.guessed_ms))

    def _outcome(self, allocated_bytes: float) -> Outcome:
        replica, pauses = self._replica, self._pauses
        stages, settings = replica.workload.stages, replica.settings
        peak_bytes = (self._peak_bytes + spare_bytes(replica)) * replica.scale

        figures = pause_figures.figures(pauses)
        return Outcome(
            allocated_bytes=int(allocated_bytes),
            running_ms=float(
                np.interp(
                    allocated_bytes,
                    np.cumsum([0, *(stage.allocated_bytes for stage in stages)]),
                    np.cumsum([0, *(stage.running_ms for stage in stages)]),
                )
            ),
            scavenges=round(sum(p.weight * p.scavenges for p in pauses)),
            globals=round(sum(p.weight * p.globals for p in pauses)),
            tenured_bytes=round(sum(p.weight * p.tenured_bytes for p in pauses) * replica.scale),
            pause_count=round(sum(pause.weight for pause in pauses)),
            pause_total_ms=figures["pause_total_ms"],
            pause_p50_ms=figures["pause_p50_ms"],
            pause_p99_ms=figures["pause_p99_ms"],
            pause_max_ms=figures["pause_max_ms"],
            peak_heap_bytes=min(max(peak_bytes, settings.initial_heap_bytes), settings.max_heap_bytes),
            out_of_memory=self._scheduler.out_of_memory,
            scale=replica.scale,
            shortening=replica.shortening,
            unknown=pause_figures.unknown(pauses),
        )
