"""Finds the heap, the compiled code and the thread stacks among a JVM's mappings, by their shapes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

Range = tuple[int, int]
"""From an address up to another."""

_LOW_ADDRESSES = 1 << 40
"""A heap with compressed references lies below this. The kernel puts other mappings far above."""
_LEAST_DEFAULT_HEAP = 256 << 20
"""More than OpenJ9's other low reservation, of 200 MiB."""
_LEAST_HEAP_START = 256 << 10
_MAX_GUARD = 256 << 10
_STACK_SIZES = range(64 << 10, (256 << 20) + 1)


class Mapping(NamedTuple):
    start: int
    end: int
    access: bytes
    """Such as rw-p."""
    name: bytes = b""
    offset: int = 0

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def anonymous(self) -> bool:
        return not self.name or self.name.startswith(b"[anon:")

    @property
    def writable(self) -> bool:
        return self.access.startswith(b"rw")


def read_maps(text: bytes) -> list[Mapping]:
    found = []
    for line in text.splitlines():
        fields = line.split(maxsplit=5)
        try:
            start, end = (int(address, 16) for address in fields[0].split(b"-"))
            found.append(Mapping(start, end, fields[1], b"".join(fields[5:]), int(fields[2], 16)))
        except (ValueError, IndexError):
            continue
    return found


def find_heap(
    mappings: Sequence[Mapping], limit_bytes: int | None, committed_bytes: int | None
) -> Range | None:
    """The heap is one reservation of the size of its limit, which begins with a committed part."""
    runs = list(_runs(mappings))
    if not limit_bytes:
        low = [(run[0].start, run[-1].end) for run in runs if run[0].start < _LOW_ADDRESSES]
        return max(
            (each for each in low if each[1] - each[0] >= _LEAST_DEFAULT_HEAP), key=_size, default=None
        )
    low_runs = [run for run in runs if run[0].start < _LOW_ADDRESSES]
    best = min(_candidates(low_runs, limit_bytes, committed_bytes), default=None)
    # Among malloc's arenas, a small heap at a high address is told only by its committed size.
    if not best and (committed_bytes or limit_bytes >= 1 << 30):
        fitting = (each for each in _candidates(runs, limit_bytes, committed_bytes) if not each.open_ended)
        best = min((each for each in fitting if each.misfit_bytes <= limit_bytes // 4), default=None)
    return (-best.minus_start, best.end) if best else None


class _Candidate(NamedTuple):
    """The least is the likeliest."""

    misfit_bytes: int
    """How far its writable size is from the heap's committed size."""
    open_ended: bool
    """No mapping ends where it does. A heap that is committed to its end can merge with the mapping after it."""
    off_bytes: int
    minus_start: int
    end: int


def _candidates(
    runs: list[list[Mapping]], limit_bytes: int, committed_bytes: int | None
) -> Iterator[_Candidate]:
    # The JVM rounds the limit to its regions or pages.
    slack = max(2 << 20, limit_bytes // 50)
    for run in runs:
        ends = [each.end for each in run]
        writable = [0, *accumulate(each.size * each.writable for each in run)]
        for place, first in enumerate(run):
            end = first.start + limit_bytes
            if end - slack > ends[-1]:
                break
            is_stack = place and first.start >= _LOW_ADDRESSES and run[place - 1].size <= _MAX_GUARD
            if (
                not first.writable
                or first.size < _LEAST_HEAP_START
                or (is_stack and not run[place - 1].writable)
            ):
                continue
            last = min(bisect_left(ends, end), len(run) - 1)
            if last > place and end - ends[last - 1] <= min(slack, ends[last] - end):
                last -= 1
            open_ended = abs(ends[last] - end) > slack
            edge = end if open_ended else ends[last]
            size = writable[last + 1] - writable[place] - (ends[last] - edge) * run[last].writable
            misfit = abs(size - committed_bytes) if committed_bytes else 0
            yield _Candidate(misfit, open_ended, abs(ends[last] - end), -first.start, edge)


def within(mappings: Sequence[Mapping], whole: Range) -> list[Range]:
    """The parts of `whole` that may be resident."""
    start, end = whole
    return [
        (max(start, each.start), min(end, each.end))
        for each in mappings
        if each.start < end and each.end > start and each.writable
    ]


def code(mappings: Sequence[Mapping]) -> list[Range]:
    return [(each.start, each.end) for each in mappings if each.access == b"rwxp" and each.anonymous]


def stacks(mappings: Sequence[Mapping]) -> list[Range]:
    """A stack lies just above a small guard that may not be touched."""
    found = [
        above
        for guard, above in pairwise(mappings)
        if guard.access == b"---p"
        and guard.end == above.start >= _LOW_ADDRESSES
        and guard.size <= _MAX_GUARD
        and above.access == b"rw-p"
        and above.anonymous
        and above.size >= _STACK_SIZES.start
    ]
    sizes = Counter(each.size for each in found if each.size in _STACK_SIZES)
    if not sizes:
        return []
    # Before Linux 6.7, a stack merges with a mapping just above it, which gives it a size of its own.
    usual = sizes.most_common(1)[0][0]
    return [
        (each.start, each.end if sizes[each.size] > 1 else min(each.end, each.start + usual))
        for each in found
    ]


def _size(part: Range) -> int:
    return part[1] - part[0]


def _runs(mappings: Sequence[Mapping]) -> Iterator[list[Mapping]]:
    """Anonymous mappings with no gap between them. HotSpot maps archived objects into its heap."""
    run: list[Mapping] = []
    for each in mappings:
        belongs = each.anonymous or each.name.endswith((b".jsa", b".aot")) or b"anon_hugepage" in each.name
        if run and (not belongs or each.start != run[-1].end):
            yield run
            run = []
        if belongs:
            run.append(each)
    if run:
        yield run
