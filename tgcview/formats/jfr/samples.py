"""Allocation and execution samples, added up for each stretch of time."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter

from tgcview.events.samples import SampledStack, SampleKind, Samples
from tgcview.formats.jfr.chunk import Chunk
from tgcview.formats.jfr.decoder import FirstSamples, Tally
from tgcview.formats.jfr.stacks import Names
from tgcview.formats.jfr.vm import period_s

METHOD = "a flight recording"
_WEIGHED = "jdk.ObjectAllocationSample"
_TLAB_EVENTS = ("jdk.ObjectAllocationInNewTLAB", "jdk.ObjectAllocationOutsideTLAB")
_EXECUTION, _CPU_TIME = "jdk.ExecutionSample", "jdk.CPUTimeSample"
_ROLES = {
    "startTime": 0,
    "eventThread": 1,
    "sampledThread": 1,
    "stackTrace": 2,
    "objectClass": 3,
    "weight": 4,
    "tlabSize": 4,
    "allocationSize": 5,
}
_NO_ROLE = 255
_MAX_STRETCHES = 64
_SPARE_ROWS, _REPEATS, _SPARE_FRAMES = 5000, 1.25, 100_000
"""What cutting a chunk into stretches may add, in repeated stacks and in repeated tables of frames."""
_MIN_TLAB_BYTES = 2048
_OUTLIER = 20
"""Times the median weight. Throttling spreads weights about exponentially, so chance gives this once in a million."""


class SampleReader:
    """Reads the chunks of one JVM, in order."""

    def __init__(self) -> None:
        self._unsampled: set[int] | None = None
        """Threads that are older than the recording, and have had no sample yet."""
        self._sampled: set[SampleKind] = set()

    def read(self, chunk: Chunk) -> list[Samples]:
        # With both on, they sample the same allocations.
        allocation = (_WEIGHED,) if chunk.places(_WEIGHED) else _TLAB_EVENTS
        cpu = (_EXECUTION if chunk.places(_EXECUTION) else _CPU_TIME,)
        found = [*self._read(chunk, "allocation", allocation), *self._read(chunk, "cpu", cpu)]
        return sorted(found, key=lambda each: each.time_s)

    def _read(self, chunk: Chunk, kind: SampleKind, type_names: tuple[str, ...]) -> Iterator[Samples]:
        duration_s = chunk.end_s - chunk.start_s
        count = max(1, min(_MAX_STRETCHES, int(duration_s)))
        step = max(1, math.ceil(duration_s / count / chunk.tick_s))
        span = (chunk.start_ticks, step, count, chunk.is_resumed)
        tally: Tally = {}
        names, lost = Names(chunk), 0
        for name in type_names:
            if (of_type := chunk.type_named(name)) and (places := chunk.places(name)):
                roles = {field.place: _ROLES.get(each, _NO_ROLE) for each, field in of_type.fields.items()}
                by_place = bytes(roles.get(place, _NO_ROLE) for place in range(len(of_type.layout)))
                firsts, damaged = chunk.decoder.tally(places, of_type.layout, by_place, span, tally)
                lost += len(damaged)
                chunk.damaged.update(damaged)
                if name == _WEIGHED:
                    self._drop_backlog(chunk, names, tally, firsts)
        interval_s = period_s(chunk, _EXECUTION) if type_names == (_EXECUTION,) else None
        if not tally and kind not in self._sampled:
            return
        self._sampled.add(kind)
        traces = names.stacks(map(itemgetter(2), tally))
        most_rows = _SPARE_ROWS + _REPEATS * len(set(map(itemgetter(1, 2, 3), tally)))
        frames, joined = tuple(names.frames), 1
        while joined < count and (len(tally) > most_rows or len(frames) * (count // joined) > _SPARE_FRAMES):
            tally, joined = _halved(tally), 2 * joined
        by_stretch = _by_stretch(tally, names, traces)
        # A stretch without samples was sampled too, and leaving it out would raise the rates.
        for stretch in range(math.ceil(count / joined)):
            stacks = by_stretch.get(stretch, ())
            start_s, end_s = (duration_s * min(1, each * joined / count) for each in (stretch, stretch + 1))
            time_s, seconds = chunk.start_s + end_s, end_s - start_s
            yield Samples(
                time_s, seconds, kind, frames if stacks else (), stacks, METHOD, lost, interval_s=interval_s
            )
            lost = 0

    def _drop_backlog(self, chunk: Chunk, names: Names, tally: Tally, firsts: FirstSamples) -> None:
        """A thread's first sample weighs all that it ever allocated. It gets the weight of its other samples."""
        virtual = {thread for thread in firsts if names.thread(thread).virtual}
        if virtual and self._unsampled is None:
            # The backlog is the carrier's, and the recording does not say which carrier ran a virtual thread.
            usual = statistics.median_low(
                sums[1] // sums[0] for key, sums in tally.items() if key[1] in virtual
            )
            for _, weight, key in map(firsts.__getitem__, virtual):
                tally[key][1] -= weight - usual if weight > _OUTLIER * usual else 0
        if self._unsampled is None:
            self._unsampled = set(chunk.first_threads or firsts)
        old = (self._unsampled & firsts.keys()) - virtual
        self._unsampled -= firsts.keys()
        counts, weights = Counter[int](), Counter[int]()
        for key, sums in tally.items() if old else ():
            counts[key[1]] += sums[0]
            weights[key[1]] += sums[1]
        for thread in old:
            _, weight, key = firsts[thread]
            others = counts[thread] - 1
            usual = (weights[thread] - weight) // others if others else _MIN_TLAB_BYTES
            tally[key][1] -= max(0, weight - usual)


def _halved(tally: Tally) -> Tally:
    joined: Tally = {}
    for (stretch, thread, stack, of_class), sums in tally.items():
        if (total := joined.setdefault((stretch // 2, thread, stack, of_class), sums)) is not sums:
            _add(total, sums)
    return joined


def _by_stretch(
    tally: Tally, names: Names, traces: dict[int, tuple[int, ...]]
) -> dict[int, tuple[SampledStack, ...]]:
    """Stacks that differ only in how their methods were compiled become one."""
    threads = {key: names.thread(key).name for key in set(map(itemgetter(1), tally))}
    classes = {key: names.class_name(key) for key in set(map(itemgetter(3), tally))}
    stretches = defaultdict[int, dict[tuple[str, tuple[int, ...], str | None], list[int]]](dict)
    for (stretch, thread, stack, of_class), sums in tally.items():
        total = stretches[stretch].setdefault((threads[thread], traces[stack], classes[of_class]), sums)
        if total is not sums:
            _add(total, sums)
    return {
        stretch: tuple(
            SampledStack(thread, frames, count, weight, class_name, largest or None)
            for (thread, frames, class_name), (count, weight, largest) in stacks.items()
        )
        for stretch, stacks in stretches.items()
    }


def _add(total: list[int], sums: list[int]) -> None:
    total[:] = total[0] + sums[0], total[1] + sums[1], max(total[2], sums[2])
