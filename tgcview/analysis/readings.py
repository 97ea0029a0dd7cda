"""What is known of a run apart from its collections."""

from collections import deque

import msgspec

from tgcview.events.base import Reading
from tgcview.events.crash import CrashReport
from tgcview.events.vm import HeapSample, Incident, MemorySample, ProcessSample

MAX_INCIDENTS = 500
_SAMPLES = 300
_MAX_PATHS = 50
_KEPT_PER_CLASS = 30


class Readings:
    def __init__(self) -> None:
        self.heap: list[tuple[float, HeapSample]] = []
        self.process: deque[ProcessSample] = deque(maxlen=_SAMPLES)
        self.first_memory: MemorySample | None = None
        self.memory: MemorySample | None = None
        self.crash: CrashReport | None = None
        self.incidents: list[tuple[float | None, Incident]] = []
        self.others: dict[type[Reading], tuple[Reading, ...]] = {}

    def add_reading(self, reading: Reading) -> None:
        kept = self.others.get(type(reading), ())
        self.others[type(reading)] = (*kept[:1], *kept[1:][2 - _KEPT_PER_CLASS :], reading)

    def add(self, at: float | None, event: HeapSample | ProcessSample | MemorySample | Incident) -> None:
        if isinstance(event, Incident):
            self._add_incident(at, event)
        elif isinstance(event, ProcessSample):
            self.process.append(event)
        elif isinstance(event, MemorySample):
            self.first_memory, self.memory = self.first_memory or event, event
        elif at is not None:
            self.heap.append((at, event))
            if len(self.heap) > 2 * _SAMPLES:
                self._thin_heap()

    def _thin_heap(self) -> None:
        """Keeps all the latest samples, and one older sample for each equal slice of time."""
        older = self.heap[:-_SAMPLES]
        first, last = min(at for at, _ in older), max(at for at, _ in older)
        width = (last - first) / (_SAMPLES // 2) or 1
        kept = {(entry[0] - first) // width: entry for entry in reversed(older)}
        self.heap[:-_SAMPLES] = reversed(kept.values())

    def _add_incident(self, at: float | None, incident: Incident) -> None:
        for place, (earlier_at, earlier) in enumerate(self.incidents):
            if (earlier_at, earlier.kind, earlier.title) == (at, incident.kind, incident.title):
                paths = tuple(dict.fromkeys((*earlier.paths, *incident.paths)))[:_MAX_PATHS]
                limit = incident.limit_bytes or earlier.limit_bytes
                self.incidents[place] = (at, msgspec.structs.replace(earlier, paths=paths, limit_bytes=limit))
                return
        self.incidents.append((at, incident))
        if len(self.incidents) > MAX_INCIDENTS:
            # The first ones show how it began, and the last ones how it ended.
            del self.incidents[MAX_INCIDENTS // 2]
