"""All the events of one JVM, from its chunks in order."""

from collections.abc import Iterator

from msgspec.structs import replace

from tgcview import units
from tgcview.events.base import Event
from tgcview.events.counters import AllocationEstimate
from tgcview.events.samples import Samples
from tgcview.events.vm import CONCURRENT_POLICIES, Gap, Notice, VmInfo
from tgcview.formats.jfr.chunk import Chunk
from tgcview.formats.jfr.pauses import COLLECTION, PAUSE, CollectionReader
from tgcview.formats.jfr.process import process_events
from tgcview.formats.jfr.samples import SampleReader
from tgcview.formats.jfr.vm import describe, settings_of

_JOINT_S = 1.0
"""Chunks that follow each other are no further apart."""


class JvmReader:
    def __init__(self) -> None:
        self._collections, self._samples = CollectionReader(), SampleReader()
        self._end_s: float | None = None
        self._policy: str | None = None
        self._has_pauses = False

    def read(self, chunk: Chunk, utc_offset_s: int | None) -> Iterator[Event]:
        if self._end_s is not None and abs(chunk.start_s - self._end_s) > _JOINT_S:
            self._collections.forget_last()
            yield Gap()
        self._end_s = chunk.end_s
        vm, works, samples = describe(chunk), self._collections.read(chunk), self._samples.read(chunk)
        self._policy = vm.policy or self._policy
        concurrent = self._policy in CONCURRENT_POLICIES
        self._has_pauses = (
            self._has_pauses
            or bool(chunk.places(PAUSE) or (chunk.places(COLLECTION) and not concurrent))
            or settings_of(chunk, PAUSE).get("enabled") == "true"
        )
        if estimates := list(_sampled_allocation(chunk, samples)):
            works = [each for each in works if not isinstance(each, AllocationEstimate)] + estimates
        # In a chunk that is cut short, the header's end lies past what is left.
        events = sorted([*works, *process_events(chunk), *samples], key=lambda event: event.time_s or 0)
        if not chunk.is_whole:
            self._end_s = max([chunk.start_s, *(e.time_s or 0 for e in events if not isinstance(e, Samples))])
        lacking = not self._has_pauses
        yield replace(vm, time_s=chunk.start_s, utc_offset_s=utc_offset_s, may_lack_pauses=lacking)
        if concurrent or estimates:
            yield AllocationEstimate(chunk.start_s, 0, 0)
        yield from events
        if lost := sum(event.number("amount") or 0 for event in chunk.events("jdk.DataLoss")):
            text = f"The JVM dropped {units.size(lost)} of flight recording events, so counts may be too low."
            yield Notice(
                self._end_s, f"{text} Give it larger buffers: -XX:FlightRecorderOptions=memorysize=64m"
            )
        if concurrent or estimates:
            yield AllocationEstimate(self._end_s, 0, 0)
        yield VmInfo("hotspot", self._end_s, may_lack_pauses=lacking)


def _sampled_allocation(chunk: Chunk, samples: list[Samples]) -> Iterator[AllocationEstimate]:
    """A stretch without samples has no event, so each estimate reaches back to the one before."""
    since_s = chunk.start_s
    for each in samples:
        if each.kind == "allocation" and each.time_s > since_s:
            yield AllocationEstimate(each.time_s, each.time_s - since_s, sum(s.bytes for s in each.stacks))
            since_s = each.time_s
