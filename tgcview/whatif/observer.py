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
_LARGE_SAMPLE = 32
_TIMED_GLOBALS = 20
_TRACED_ROWS = 5000


class Observer:
    def __init__(self, in_full: Callable[[Pause], Pause]) -> None:
        self.observed = Observed()
        self.sizes = Sizes()
        self._in_full = in_full
        self._heap: Heap | None = None
        self._running_ms = 0.0
        self._previous: tuple[float, Pause] | None = None
        self._flipped = self._tenured = self._overflow = 0
        self._tenure_age, self._aborted = 1, False
        self._survival: SurvivalTrace | None = None
        self._large_sample: list[int] = []
        self._requests = self._large_requests = self._outside_tlh_bytes = self._timed = 0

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
            observed.copied_objects += (copying.flipped_objects + (copying.tenured_objects or 0)) * (
                not copying.aborted
            )
        if after:
            if not self._heap:
                earlier = after.tenure_used_bytes - self._tenured
                observed.old_at_start_bytes = earlier if earlier > observed.allocated_bytes / 4 else 0
            self._heap = after
            self.sizes.add(collection, after)

    def _add_global(self, pause: Pause, collection: Collection, after: Heap) -> None:
        explicit = pause.cause == "explicit"
        found = Global(
            self.observed.allocated_bytes, after.used_bytes, after.total_bytes, explicit, pause.duration_ms
        )
        if moved := collection.compaction:
            found.compact_ms, found.moved_bytes = moved.duration_ms, moved.moved_bytes
        if self._timed < _TIMED_GLOBALS and pause.cause != "concurrent mark finished":
            self._timed += 1
            last = [c for c in self._in_full(pause).collections if c.type == "global"][-1]
            phases = {phase.name: phase.duration_ms for phase in last.phases}
            found.sweep_ms = phases.get("sweep")
            found.mark_ms = (
                None if "card-cleaning" in phases or pause.percolate_reason else phases.get("mark")
            )
        self.observed.globals.append(found)

    def _end_scavenge(self, pause_ms: float) -> None:
        rows = self.observed.scavenges
        if not self._aborted:
            if self._survival and len(rows.by_age) < _TRACED_ROWS:
                rows.by_age[len(rows.position)] = [
                    (a.flipped_bytes, a.tenured_bytes) for a in self._survival.ages
                ]
            rows.position.append(self.observed.allocated_bytes)
            rows.running_ms.append(self._running_ms)
            rows.flipped_bytes.append(self._flipped)
            rows.tenured_bytes.append(self._tenured)
            rows.overflow_bytes.append(min(self._overflow, self._tenured))
            rows.tenure_age.append(self._tenure_age)
            rows.pause_ms.append(pause_ms)
        self._flipped = self._tenured = self._overflow = 0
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
