"""Splits a JVM's resident size into heap, code, stacks and files, from /proc."""

import math
import os
import re
import time
from pathlib import Path

from tgcview.events.off_heap import ResidentSample
from tgcview.sources.jvm import mappings
from tgcview.sources.jvm.mappings import Mapping, Range
from tgcview.sources.jvm.pagemap import PAGE, resident_bytes
from tgcview.sources.jvm.system import opened

BUDGET = 0.01
"""The share of a core that sampling may take. With a large heap or many threads, samples come less often."""
_INTERVAL_S = 0.9
_FIRST_SAMPLES = 3
_FREED_BYTES = 8 << 20
_RECOUNT_SAMPLES = 120
_STATUS = re.compile(rb"^(VmRSS|RssAnon|RssShmem|VmSwap):\s+(\d+) kB", re.M)
_ZGC_HEAP = b"java_heap"


class ResidentReader:
    def __init__(self, pid: int, proc: Path = Path("/proc")) -> None:
        self._folder = proc / str(pid)
        self._due = -math.inf
        self._cost_s = 0.0
        self._full: set[int] = set()
        self._most_bytes = 0
        self._samples = 0
        self._heap: Range | None = None
        self._limit_bytes: int | None = None

    def poll(
        self, time_s: float, limit_bytes: int | None, committed_bytes: int | None
    ) -> ResidentSample | None:
        """A sample if one is due. The sizes are the heap's, as far as they are known."""
        if (now := time.monotonic()) < self._due:
            return None
        began_s = time.thread_time()
        found = self.sample(time_s, limit_bytes, committed_bytes)
        # The cheaper of the last two, since a sample that counts all pages again is an exception.
        before_s, self._cost_s = self._cost_s, time.thread_time() - began_s
        self._due = now + max(_INTERVAL_S, min(before_s, self._cost_s) / BUDGET)
        return found

    def sample(
        self, time_s: float, limit_bytes: int | None, committed_bytes: int | None
    ) -> ResidentSample | None:
        """None if the process has gone."""
        try:
            mapped = mappings.read_maps((self._folder / "maps").read_bytes())
        except OSError:
            mapped = []
        shared_heap = any(_ZGC_HEAP in each.name for each in mapped)
        self._samples += 1
        # A JVM that has only just started may not have reserved its heap yet.
        unsure = self._heap is None or limit_bytes != self._limit_bytes or self._samples <= _FIRST_SAMPLES
        if unsure and not shared_heap:
            self._heap, self._limit_bytes = (
                mappings.find_heap(mapped, limit_bytes, committed_bytes),
                limit_bytes,
            )
        self._forget_full_chunks_if_freed()
        heap, code, stacks = self._parts(mapped)
        sizes = self._sizes()
        if not (total := sizes.get("VmRSS")):
            return None
        files = total - sizes["RssAnon"]
        if shared_heap:
            # ZGC's heap is shared memory. Before Java 23 it may be mapped three times, and Linux counts each.
            counted = sizes.get("RssShmem", files)
            heap = min(counted, _size_of_views(mapped))
            total, files = total - counted + heap, files - counted
        return ResidentSample(time_s, total, files, heap, code, stacks, sizes.get("VmSwap", 0))

    def _forget_full_chunks_if_freed(self) -> None:
        """A touched heap stays resident, until the JVM gives it back or it is swapped out."""
        size = self._sizes().get("RssAnon", 0)
        if size < self._most_bytes - _FREED_BYTES or self._samples % _RECOUNT_SAMPLES == 0:
            self._full, self._most_bytes = set(), size
        self._most_bytes = max(self._most_bytes, size)

    def _sizes(self) -> dict[str, int]:
        try:
            status = _STATUS.findall((self._folder / "status").read_bytes())
            sizes = {name.decode(): int(kib) << 10 for name, kib in status}
            if "RssAnon" not in sizes:
                # Before Linux 4.5.
                resident, shared = map(int, (self._folder / "statm").read_bytes().split()[1:3])
                sizes |= {"VmRSS": resident * PAGE, "RssAnon": (resident - shared) * PAGE}
        except (OSError, ValueError):
            return {}
        return sizes

    def _parts(self, mapped: list[Mapping]) -> tuple[int | None, int | None, int | None]:
        if not mapped:
            return None, None, None
        heap = self._heap or (0, 0)
        outside = [each for each in mapped if each.end <= heap[0] or each.start >= heap[1]]
        # Explicit huge pages are no part of the resident size.
        inside = [each for each in mapped if b"hugepage" not in each.name]
        try:
            with opened(self._folder / "pagemap", os.O_RDONLY) as pagemap:
                return (
                    resident_bytes(pagemap, mappings.within(inside, heap), self._full)
                    if self._heap
                    else None,
                    resident_bytes(pagemap, mappings.code(outside), self._full),
                    resident_bytes(pagemap, mappings.stacks(outside), self._full),
                )
        except OSError:
            return None, None, None


def _size_of_views(mapped: list[Mapping]) -> int:
    """What is mapped of ZGC's heap, counting each part of its file once."""
    size = reached = 0
    for start, end in sorted(
        (each.offset, each.offset + each.size) for each in mapped if _ZGC_HEAP in each.name
    ):
        size += max(0, end - max(start, reached))
        reached = max(reached, end)
    return size
