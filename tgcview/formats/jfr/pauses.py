"""Pauses and concurrent cycles, in the words that HotSpot's log has for them."""

from collections.abc import Iterator
from itertools import starmap
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from tgcview.events import gc
from tgcview.events.counters import AllocationEstimate
from tgcview.formats.jfr.chunk import Chunk, Value
from tgcview.formats.jfr.details import Details, DetailsById, name_in
from tgcview.formats.jfr.heaps import heap_of
from tgcview.formats.jfr.stacks import thread_of

PAUSE, COLLECTION = "jdk.GCPhasePause", "jdk.GarbageCollection"
_YOUNG = ("DefNew", "ParNew", "ParallelScavenge", "G1New")
_FULL = ("SerialOld", "ParallelOld", "PSMarkSweep", "G1Full")
_STEPS = {"final mark": "remark", "gc remark": "remark", "gc cleanup": "cleanup"}
"""CMS's and Java 8's names. Shenandoah's begin with Pause."""
_LAST_STEP = {"G1Old": "cleanup", "ConcurrentMarkSweep": "remark"}
"""A cycle without it was undone. The sizes around these collectors' cycles include young collections."""
_WHOLE = ("young", "mixed", "full", "degenerated", "collection")
_OLD_STEPS = ("initial mark", "remark", "cleanup")
_UNFINISHED_CYCLES = 64


class _Span(NamedTuple):
    start_s: float
    seconds: float
    gc_id: int
    name: str
    is_cycle: bool

    @property
    def order_s(self) -> float:
        return self.start_s + self.seconds if self.is_cycle else self.start_s


class CollectionReader:
    """Reads the chunks of one JVM, in order."""

    def __init__(self) -> None:
        self._details = DetailsById()
        self._highest_id = -1
        self._pause_s: float | None = None
        self._left: tuple[float, int] | None = None
        """When the latest collection ended, and what was in use then."""
        self._left_eden = False

    def forget_last(self) -> None:
        """A part of the recording is missing."""
        self._pause_s = self._left = None

    def read(self, chunk: Chunk) -> list[gc.Work | AllocationEstimate]:
        self._details.gather(chunk)
        collections = [_span(event, is_cycle=True) for event in chunk.events(COLLECTION)]
        pauses = [_span(event, is_cycle=False) for event in chunk.events(PAUSE)]
        # A recording may have only the collections. Each that stops the application is then its own pause.
        stopping = [each for each in collections if each.name in _YOUNG + _FULL]
        pauses = pauses or [each._replace(name="GC Pause", is_cycle=False) for each in stopping]
        cycles = [each for each in collections if each.name not in _YOUNG + _FULL]
        interrupted = {
            each.gc_id - 1 for each in pauses if "Degen" in each.name and "Outside" not in each.name
        }
        found: list[gc.Work | AllocationEstimate] = [*_stalls(chunk)]
        for span in sorted([*pauses, *cycles], key=attrgetter("order_s")):
            if not span.is_cycle:
                found.append(self._pause(span))
            elif span.gc_id not in interrupted:
                found += self._cycle(span, has_pauses=bool(chunk.places(PAUSE)))
        for span in collections:
            self._details.pop(span.gc_id, None)
        for gc_id in sorted(self._details)[:-_UNFINISHED_CYCLES]:
            del self._details[gc_id]
        return found

    def _pause(self, span: _Span) -> gc.Pause:
        details, ms = self._details[span.gc_id], round(span.seconds * 1000, 6)
        kind = _pause_type(span.name, details)
        details.pauses.append(kind)
        collection, warnings = gc.Collection(kind, ms), details.warnings
        cause = "Concurrent Cycle" if kind in _OLD_STEPS else details.cause
        if kind in _WHOLE:
            collection = self._collection(kind, span, details)
            warnings += (gc.DEGENERATED,) * (kind == "degenerated")
        previous_s, self._pause_s = self._pause_s, span.start_s
        continues, self._highest_id = span.gc_id <= self._highest_id, max(self._highest_id, span.gc_id)
        return gc.Pause(
            span.start_s,
            (collection,),
            (kind,) if kind in ("young", "mixed", "full") else (),
            warnings=warnings if kind in _WHOLE else (),
            kickoff_reason=cause if details.g1_type in ("Concurrent Start", "Initial Mark") else None,
            end_s=span.start_s + span.seconds,
            gc_id=span.gc_id,
            from_hotspot_log=True,
            duration_ms=ms,
            cause=cause,
            requested_bytes=details.requested_bytes if kind in _WHOLE else None,
            interval_ms=None if previous_s is None else max(0, 1000 * (span.start_s - previous_s)),
            continues_cycle=continues,
        )

    def _cycle(self, span: _Span, has_pauses: bool) -> Iterator[gc.Work | AllocationEstimate]:
        details, end_s, left = self._details[span.gc_id], span.start_s + span.seconds, self._left
        last_step = _LAST_STEP.get(span.name)
        if any(kind in _WHOLE for kind in details.pauses) or (
            has_pauses and last_step and last_step not in details.pauses and not details.overtaken
        ):
            return
        cycle = gc.Collection("concurrent", round(span.seconds * 1000, 3), phases=_phases(details))
        if not last_step:
            kind = "concurrent young" if "Minor" in span.name or details.young else "concurrent"
            cycle = self._collection(kind, span, details)
            # What is allocated while a cycle runs is not recorded, so this covers only a part of the time.
            if cycle.allocation and left and left[0] < span.start_s:
                yield AllocationEstimate(span.start_s, span.start_s - left[0], cycle.allocation.total_bytes)
        yield gc.Work(
            end_s,
            (replace(cycle, allocation=None),),
            ("concurrent",),
            kickoff_reason=details.cause,
            end_s=end_s,
            gc_id=span.gc_id,
            is_cycle=True,
            from_hotspot_log=True,
        )

    def _collection(self, kind: str, span: _Span, details: Details) -> gc.Collection:
        before, after, allocation = heap_of(details.before), heap_of(details.after), None
        if before and self._left:
            # A concurrent cycle may have freed memory since, but not in eden.
            eden = 0 if details.before.get("eden") is None or self._left_eden else details.before["eden"]
            allocation = gc.Allocation(max(before.used_bytes - self._left[1], eden))
        self._left = (span.start_s + span.seconds, after.used_bytes) if after else None
        self._left_eden = bool(details.after.get("eden"))
        user_ms, system_ms = details.cpu_ms or (None, None)
        return gc.Collection(
            kind,
            round(span.seconds * 1000, 6),
            before,
            after,
            None if span.name.startswith("Pause") else allocation,
            _copying(kind, before, after, details) if kind in ("young", "mixed") else None,
            phases=_phases(details),
            references=tuple(details.references),
            user_ms=None if span.is_cycle else user_ms,
            system_ms=None if span.is_cycle else system_ms,
        )


def _span(event: Value, is_cycle: bool) -> _Span:
    gc_id = event.number("gcId") or 0
    return _Span(event.time_s, event.seconds("duration") or 0, gc_id, name_in(event, "name"), is_cycle)


def _pause_type(name: str, details: Details) -> str:
    step = name.partition(" (")[0].lower()
    details.young |= "(Young)" in name
    if step.startswith("pause "):
        return step.removeprefix("pause ").removesuffix(" gc")
    if step != "gc pause":
        return _STEPS.get(step, step or "collection")
    if details.collector in _YOUNG:
        return "mixed" if details.g1_type == "Mixed" else "young"
    return "full" if details.collector in _FULL else "collection"


def _copying(kind: str, before: gc.Heap | None, after: gc.Heap | None, details: Details) -> gc.Copying | None:
    ages = tuple(details.ages.get(age, 0) for age in range(1, max(details.ages, default=0) + 1))
    kept, promoted = sum(ages) or details.after.get("survivor"), None
    if kind == "young" and not details.warnings:
        promoted = details.promoted_bytes
        if promoted is None and before and after and kept is not None and after.tenure_total_bytes:
            promoted = max(0, after.tenure_used_bytes - before.tenure_used_bytes)
    if kept is None:
        return None
    return gc.Copying(kept, tenured_bytes=promoted, tenure_age=details.tenure_age, age_bytes=ages)


def _phases(details: Details) -> tuple[gc.Phase, ...]:
    return tuple(starmap(gc.Phase, details.phases.items()))


def _stalls(chunk: Chunk) -> Iterator[gc.Work]:
    for event in chunk.events("jdk.ZAllocationStall"):
        seconds = event.seconds("duration") or 0
        stall = gc.Stall("allocation", thread_of(event.child("eventThread")).name, round(seconds * 1000, 3))
        yield gc.Work(
            event.time_s + seconds, warnings=(gc.ALLOCATION_STALL,), stalls=(stall,), from_hotspot_log=True
        )
