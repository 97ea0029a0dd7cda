"""What is traced whatever the options: pauses, occupancy and running out of memory."""

from collections.abc import Callable

from tgcview.events.base import Event
from tgcview.events.gc import Collection, Pause, Resize, Safepoint
from tgcview.events.vm import HeapSample, Incident
from tgcview.ti.hooks import ExcessiveGCRaised
from tgcview.vm import hooks
from tgcview.vm.collectors.excessive import FATAL
from tgcview.vm.collectors.gencon import Gencon


class VerboseGC:
    def __init__(self, collector: Gencon, epoch_s: float, publish: Callable[[Event], None]) -> None:
        self._collector, self._epoch_s, self._publish = collector, epoch_s, publish
        self._start_s = self._previous_start_s = 0.0
        self._safepoint: Safepoint | None = None
        self._collections: list[Collection] = []
        self._resizes: list[Resize] = []
        self._warnings: list[str] = []
        self._percolate_reason: str | None = None
        register = collector.runtime.hooks.register
        register(hooks.ExclusiveAcquired, self._begin)
        register(hooks.CollectionEnded, self._collected)
        register(hooks.HeapResized, lambda event: self._resizes.append(event.resize))
        register(hooks.Percolated, self._percolated)
        register(ExcessiveGCRaised, self._excessive)
        register(hooks.ExclusiveReleased, self._end)
        register(hooks.OutOfMemory, self._out_of_memory)

    def heap_sample(self) -> HeapSample:
        return HeapSample(
            time_s=self._epoch_s + self._collector.runtime.now_s,
            used_bytes=(heap := self._collector.occupancy()).used_bytes,
            total_bytes=heap.total_bytes,
            nursery_used_bytes=(allocate := self._collector.nursery.allocate).size - allocate.free_bytes,
            nursery_total_bytes=allocate.size,
            tenure_used_bytes=(tenure := self._collector.tenure).size - tenure.free_bytes,
            tenure_total_bytes=tenure.size,
        )

    def _begin(self, event: hooks.ExclusiveAcquired) -> None:
        self._previous_start_s, self._start_s = self._start_s, event.timestamp_s
        self._safepoint = event.safepoint
        self._collections, self._resizes, self._warnings, self._percolate_reason = [], [], [], None

    def _collected(self, event: hooks.CollectionEnded) -> None:
        self._collections.append(event.collection)
        if event.collection.copying and event.collection.copying.aborted:
            self._warnings.append("aborted collection due to insufficient free space")

    def _percolated(self, event: hooks.Percolated) -> None:
        self._percolate_reason = event.reason

    def _excessive(self, event: ExcessiveGCRaised) -> None:
        action = "fail on allocate" if event.excessive_level == FATAL else "attempt aggressive gc"
        self._warnings.append(f"excessive gc activity detected, will {action}")

    def _end(self, event: hooks.ExclusiveReleased) -> None:
        self._publish(
            Pause(
                time_s=self._epoch_s + self._start_s,
                duration_ms=round((event.timestamp_s - self._start_s) * 1000, 3),
                interval_ms=round((self._start_s - self._previous_start_s) * 1000, 3),
                cause=event.cause,
                safepoint=self._safepoint,
                requested_bytes=event.requested_bytes,
                satisfied=event.satisfied,
                collections=tuple(self._collections),
                cycles_ended=tuple(collection.type for collection in self._collections),
                resizes=tuple(self._resizes),
                warnings=tuple(self._warnings),
                percolate_reason=self._percolate_reason,
            )
        )

    def _out_of_memory(self, event: hooks.OutOfMemory) -> None:
        title = "java.lang.OutOfMemoryError: Java heap space"
        self._publish(Incident(self._epoch_s + event.timestamp_s, "out-of-memory", title))
