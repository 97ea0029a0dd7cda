"""Gathers what calibration needs from a run's pauses."""

import math
from collections.abc import Callable, Iterable

from tgcview.analysis.pressure import LARGE_BYTES
from tgcview.analysis.spool import Entry
from tgcview.events.base import Event
from tgcview.events.gc import Collection, Heap, Pause, Work
from tgcview.events.trace import SurvivalTrace
from tgcview.vm_protocol.calibration import Global, Observed
from tgcview.whatif.sizes import Sizes

_SCAVENGES = ("scavenge", "scavenger")
_MEDIUM_BYTES = 16 << 10
_LARGE_SAMPLE = 32
_TIMED_GLOBALS = 8
"""The global collections whose phases are read, each time that their number doubles."""
_TRACED_ROWS = 5000


class Observer:
    def __init__(self, in_full: Callable[[Pause], Pause]) -> None:
        self.observed = Observed()
        self.sizes = Sizes()
        self._in_full = in_full
        self._heap: Heap | None = None
        self._running_ms = 0.0
        self._previous: tuple[float, Pause] | None = None
        self._flipped = self._tenured = self._overflow = self._objects = 0
        self._touched_tenure_bytes = 0
        self._tenure_age, self._aborted = 1, False
        self._survival: SurvivalTrace | None = None
        self._large_sample: list[int] = []
        self._requests = self._large_requests = self._medium_requests = self._outside_tlh_bytes = 0

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Work):
                self._add_work(event)
            elif isinstance(event, SurvivalTrace):
                self._survival = event

    def finish(self) -> Observed:
        observed = self.observed
        # A request sets off a collection in proportion to its size, so these are a sample of the bytes.
        share = self._large_requests / max(1, self._requests)
        observed.large_share = min(share, self._outside_tlh_bytes / max(1, observed.allocated_bytes))
        observed.medium_share = self._medium_requests / max(1, self._requests)
        if share:
            # Keep the largest requests, since those are the ones allocated outside TLHs.
            sample = sorted(self._large_sample, reverse=True)
            observed.large_requests = sample[: math.ceil(len(sample) * observed.large_share / share)]
        return observed

    def _add_work(self, work: Work) -> None:
        pause = work if isinstance(work, Pause) else None
        if pause:
            self._add_time(pause)
            self._add_request(pause)
        for collection in work.collections:
            self._add_collection(collection)
            if collection.type == "global" and pause and collection.after:
                self._add_global(pause, collection, collection.after)
        if any(cycle in _SCAVENGES for cycle in work.cycles_ended):
            self._end_scavenge(pause.duration_ms if pause and len(work.cycles_ended) == 1 else 0)

    def _add_time(self, pause: Pause) -> None:
        if self._previous:
            time_s, previous = self._previous
            passed_ms = 1000 * (pause.time_s - time_s) if pause.interval_ms is None else pause.interval_ms
            self._running_ms += max(0, passed_ms - previous.duration_ms)
        else:
            self._running_ms = pause.interval_ms or 0
        self._previous = (pause.time_s, pause)

    def _add_request(self, pause: Pause) -> None:
        if pause.requested_bytes:
            self._requests += 1
            self._medium_requests += _MEDIUM_BYTES <= pause.requested_bytes < LARGE_BYTES
            if pause.requested_bytes >= LARGE_BYTES:
                place = self._large_requests % _LARGE_SAMPLE
                self._large_sample[place : place + 1] = [pause.requested_bytes]
                self._large_requests += 1

    def _add_collection(self, collection: Collection) -> None:
        observed, before, after = self.observed, collection.before, collection.after
        if allocation := collection.allocation:
            observed.allocated_bytes += allocation.total_bytes
            self._outside_tlh_bytes += allocation.total_bytes - (allocation.tlh_bytes or 0)
        elif before and self._heap:
            observed.allocated_bytes += max(0, before.used_bytes - self._heap.used_bytes)
        elif before and after:
            observed.allocated_bytes += max(0, before.used_bytes - after.tenure_used_bytes)
        if copying := collection.copying:
            self._flipped += copying.flipped_bytes
            self._tenured += copying.tenured_bytes or 0
            self._overflow += copying.failed_flip_bytes
            self._aborted |= copying.aborted
            self._tenure_age = self._tenure_age if copying.tenure_age is None else copying.tenure_age
            self._objects += copying.flipped_objects + (copying.tenured_objects or 0)
        if after:
            if not self._heap:
                earlier = after.tenure_used_bytes - self._tenured
                observed.old_at_start_bytes = earlier if earlier > observed.allocated_bytes / 4 else 0
            self._heap = after
            self.sizes.add(collection, after)

    def _add_global(self, pause: Pause, collection: Collection, after: Heap) -> None:
        observed, young = self.observed, max(0, after.used_bytes - after.tenure_used_bytes)
        found = Global(
            observed.allocated_bytes, after.used_bytes, after.total_bytes, pause.cause == "explicit"
        )
        found.young_bytes, found.concurrent = young, pause.cause == "concurrent mark finished"
        if positions := observed.scavenges.position[-2:]:
            # Take the survivors to be spread evenly over the allocation, as at the last scavenge.
            since, before = found.position - positions[-1], positions[-1] - sum(positions[:-1])
            flipped = observed.scavenges.flipped_bytes[-1]
            found.uncopied_bytes = max(young - flipped, int(young * since / max(1, since + before)))
        else:
            found.uncopied_bytes = young
        if moved := collection.compaction:
            found.compact_ms, found.moved_bytes = moved.duration_ms, moved.moved_bytes
        number = len(observed.globals)
        if number % (1 << (number // (2 * _TIMED_GLOBALS)).bit_length()) == 0 and len(pause.collections) == 1:
            phases = {phase.name: phase.duration_ms for phase in self._in_full(pause).collections[0].phases}
            found.concurrent |= "card-cleaning" in phases
            if "mark" in phases and "sweep" in phases:
                found.sweep_ms = phases["sweep"]
                found.mark_ms = max(
                    phases["mark"], pause.duration_ms - found.sweep_ms - (found.compact_ms or 0)
                )
        observed.globals.append(found)

    def _touched_bytes(self) -> int:
        """What the scavenge copied into the first survivor space, or above the most that tenure has held."""
        used, most = self._heap.tenure_used_bytes if self._heap else 0, self._touched_tenure_bytes
        self._touched_tenure_bytes = max(used, most)
        if self.observed.old_at_start_bytes:
            return 0
        return min(self._tenured, max(0, used - most)) + self._flipped * (
            not self.observed.scavenges.position
        )

    def _end_scavenge(self, pause_ms: float) -> None:
        rows = self.observed.scavenges
        if not self._aborted:
            if self._survival and len(rows.by_age) < _TRACED_ROWS:
                rows.by_age[len(rows.position)] = [
                    (a.flipped_bytes, a.tenured_bytes) for a in self._survival.ages
                ]
            rows.touched_bytes.append(self._touched_bytes())
            rows.copied_objects.append(self._objects)
            rows.position.append(self.observed.allocated_bytes)
            rows.running_ms.append(self._running_ms)
            rows.flipped_bytes.append(self._flipped)
            rows.tenured_bytes.append(self._tenured)
            rows.overflow_bytes.append(min(self._overflow, self._tenured))
            rows.tenure_age.append(self._tenure_age)
            rows.pause_ms.append(pause_ms)
        self._flipped = self._tenured = self._overflow = self._objects = 0
        self._aborted, self._survival = False, None


class Observers:
    """An Observer for each run. It is the EntryStore through which the analysis passes each pause."""

    def __init__(self, in_full: Callable[[Pause], Pause]) -> None:
        self._in_full = in_full
        self.of_run: dict[int | None, Observer] = {}

    def add(self, run: int, row: int, entry: Entry) -> None:
        if row == 0:
            self.of_run[run] = Observer(self._in_full)
        self.of_run[run].add(entry)

    def get(self, run: int, row: int) -> None:
        return None
