"""Stands in where stacks cannot be sampled: the bytes that thread dumps count for each thread."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from tgcview import units
from tgcview.events.samples import SampledStack, Samples
from tgcview.sources.jvm.sampling.sampler import STRETCH_S, Sampler

if TYPE_CHECKING:
    from tgcview.sources.jvm.contract import Jvm, Watcher

_METHOD = "the counts of bytes in thread dumps"
_BUDGET = 0.01
"""The share of the time that the JVM may spend on dumps for this."""
_MAX_THREADS = 200
_DAY_S = 86_400
_HOTSPOT = re.compile(r'^"(.*)" #(\d+) .*? allocated=(\d{1,18})([KMG]?)B? ', re.M)
_OPENJ9_THREAD = re.compile(r'3XMTHREADINFO +"(.*)" J9VMThread:(\w+)')
_OPENJ9_BYTES = re.compile(r"=(\d{1,18}) ")
_OPENJ9_TIME = re.compile(r"(\d\d):(\d\d):(\d\d):(\d{3})")


class ThreadCounts(NamedTuple):
    time_s: float
    bytes_of: Counter[tuple[str, str]]
    """By a thread's id and name."""
    since_s: float | None = None
    """When the JVM last set its counts to zero."""


class ThreadSampler(Sampler):
    """With `dump`, it has the threads dumped itself. Without, it uses the dumps that a diagnosis takes anyway."""

    needs_counts = True

    def __init__(
        self,
        watcher: "Watcher",
        dump: Callable[[], object] | None,
        lacks: str,
        is_superseded: Callable[[], bool] = bool,
    ) -> None:
        self._watcher, self._dump, self._lacks, self._superseded = watcher, dump, lacks, is_superseded

    @property
    def is_superseded(self) -> bool:
        return self._superseded()

    def take(self, last: bool) -> list[Samples]:
        if self._dump and not self.is_superseded:
            busy_s, cpu_s = self._watcher.busy_s, time.thread_time()
            self._dump()
            cost_s = max(self._watcher.busy_s - busy_s, time.thread_time() - cpu_s)
            self.stretch_s = max(STRETCH_S, cost_s / _BUDGET)
        return self.remains()

    def remains(self) -> list[Samples]:
        control = self._watcher.sampling
        counts, control.counts = control.counts, control.counts[-1:]
        return [self._between(*pair) for pair in pairwise(counts)]

    def close(self) -> None:
        pass

    def _between(self, earlier: ThreadCounts, later: ThreadCounts) -> Samples:
        start_s, grown = earlier.time_s, later.bytes_of
        if later.since_s and later.since_s > earlier.time_s:
            start_s = later.since_s
        else:
            # By id alone, since a thread may have been renamed.
            before = {number: size for (number, _), size in earlier.bytes_of.items()}
            grown = Counter({key: size - before.get(key[0], 0) for key, size in grown.items()})
        stacks = tuple(
            SampledStack(name, (), 0, size) for (_, name), size in grown.most_common(_MAX_THREADS) if size > 0
        )
        return Samples(
            later.time_s, later.time_s - start_s, "allocation", (), stacks, _METHOD, lacks=self._lacks
        )


def hotspot_counts(text: str, time_s: float) -> ThreadCounts:
    """From Thread.print -e, which rounds each count to three to five digits."""
    found = _HOTSPOT.findall(text)
    return ThreadCounts(
        time_s, Counter({(n, name): units.parse_size(x + unit) or 0 for name, n, x, unit in found})
    )


class JavacoreCounts:
    """Picks the counts from a javacore's lines as they pass. They are of the time since the last collection."""

    def __init__(self) -> None:
        self._bytes_of: Counter[tuple[str, str]] = Counter()
        self._dumped_s: float | None = None
        self._collected_s: float | None = None

    def passing(self, lines: Iterable[str]) -> Iterator[str]:
        thread = None
        for line in lines:
            yield line
            if not line.startswith(("3XMTHREADINFO ", "3XMHEAPALLOC", "3STHSTTYPE", "1TIDATETIME ")):
                continue
            if line.startswith("3XMT"):
                thread = (found[2], found[1]) if (found := _OPENJ9_THREAD.match(line)) else None
            elif line.startswith("3XMH"):
                if thread and (found := _OPENJ9_BYTES.search(line)):
                    self._bytes_of[thread] = int(found[1])
            elif line.startswith("1TI"):
                self._dumped_s = _time_of_day_s(line)
            elif self._collected_s is None and re.search(r"GC ?[Ee]nd", line):
                # The history has the latest first.
                self._collected_s = _time_of_day_s(line)

    def counts(self, jvm: "Jvm", time_s: float) -> ThreadCounts:
        if self._dumped_s is None or self._collected_s is None:
            return ThreadCounts(time_s, self._bytes_of)
        # The dump's time is local and cut to the millisecond, and the history's is GMT.
        ago_s = (self._dumped_s + 0.001 - jvm.utc_offset_s - self._collected_s + 1) % _DAY_S - 1
        return ThreadCounts(time_s, self._bytes_of, time_s - max(0.001, ago_s))


def _time_of_day_s(line: str) -> float | None:
    if not (found := _OPENJ9_TIME.search(line)):
        return None
    hours, minutes, seconds, millis = map(int, found.groups())
    return 3600 * hours + 60 * minutes + seconds + millis / 1000
