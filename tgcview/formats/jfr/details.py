"""Gathers the events that share a GC id. Those of a concurrent cycle may lie in several chunks."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tgcview.events import gc
from tgcview.formats.jfr import heaps
from tgcview.formats.jfr.chunk import Chunk, Value

_MAX_AGE, _MAX_PHASES, _MAX_NAME = 16, 40, 100
_REFERENCES = {"Soft": "soft", "Weak": "weak", "Final": "finalizable", "Phantom": "phantom"}
_FAILURES = {"jdk.EvacuationFailed": gc.EVACUATION_FAILURE, "jdk.PromotionFailed": gc.PROMOTION_FAILURE}


@dataclass(slots=True)
class Details:
    collector: str = ""
    cause: str | None = None
    g1_type: str = ""
    young: bool = False
    """A cycle of generational Shenandoah that takes only the young generation."""
    overtaken: bool = False
    """A full collection ended this cycle."""
    before: dict[str, int] = field(default_factory=dict)
    after: dict[str, int] = field(default_factory=dict)
    pauses: list[str] = field(default_factory=list)
    """The types of those that have been read."""
    phases: dict[str, float] = field(default_factory=dict)
    references: list[gc.References] = field(default_factory=list)
    ages: dict[int, int] = field(default_factory=dict)
    tenure_age: int | None = None
    cpu_ms: tuple[float, float] | None = None
    promoted_bytes: int | None = None
    requested_bytes: int | None = None
    warnings: tuple[str, ...] = ()


class DetailsById(dict[int, Details]):
    def __missing__(self, gc_id: int) -> Details:
        details = self[gc_id] = Details()
        return details

    def gather(self, chunk: Chunk) -> None:
        for details, event in self._each(chunk, "jdk.GarbageCollection"):
            details.collector, details.cause = name_in(event, "name"), name_in(event, "cause") or None
        for name in heaps.SUMMARIES:
            for details, event in self._each(chunk, name):
                side = details.before if event.text("when") == "Before GC" else details.after
                side.update(heaps.sizes_in(name, event))
        for details, event in self._each(chunk, "jdk.G1GarbageCollection"):
            details.g1_type = name_in(event, "type")
        for details, event in self._each(chunk, "jdk.YoungGarbageCollection"):
            details.tenure_age = event.number("tenuringThreshold")
        for details, event in self._each(chunk, "jdk.TenuringDistribution"):
            if 0 < (age := event.number("age") or 0) <= _MAX_AGE and (size := event.number("size")):
                details.ages[age] = size
        for details, event in self._each(chunk, "jdk.G1EvacuationOldStatistics", "statistics.gcId"):
            details.promoted_bytes = event.number("statistics.used")
            if details.promoted_bytes is not None:
                details.promoted_bytes += event.number("statistics.directAllocated") or 0
        for details, event in self._each(chunk, "jdk.GCCPUTime"):
            times_ms = [1000 * (event.seconds(name) or 0) for name in ("userTime", "systemTime")]
            details.cpu_ms = round(times_ms[0], 3), round(times_ms[1], 3)
        for details, event in self._each(chunk, "jdk.GCReferenceStatistics"):
            if kind := _REFERENCES.get(name_in(event, "type").partition(" ")[0]):
                details.references[len(_REFERENCES) - 1 :] = ()
                details.references.append(gc.References(kind, event.number("count")))
        for name in ("jdk.GCPhasePauseLevel1", "jdk.GCPhaseConcurrent"):
            for details, event in self._each(chunk, name):
                if len(details.phases) < _MAX_PHASES and (phase := name_in(event, "name")):
                    ms = 1000 * (event.seconds("duration") or 0)
                    details.phases[phase] = round(details.phases.get(phase, 0) + ms, 3)
        for name, warning in _FAILURES.items():
            for details, _ in self._each(chunk, name):
                details.warnings = (warning,)
        for details, _ in self._each(chunk, "jdk.ConcurrentModeFailure"):
            details.overtaken = True
        for details, event in self._each(chunk, "jdk.AllocationRequiringGC"):
            details.requested_bytes = event.number("size")

    def _each(self, chunk: Chunk, name: str, id_field: str = "gcId") -> Iterator[tuple[Details, Value]]:
        return ((self[event.number(id_field) or 0], event) for event in chunk.events(name))


def name_in(event: Value, field_name: str) -> str:
    return (event.text(field_name) or "")[:_MAX_NAME]
