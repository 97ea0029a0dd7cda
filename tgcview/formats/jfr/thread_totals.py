"""Raises sampled allocation to the threads' exact totals.

A thread's first sample has no usable weight, and what it allocates after its last has none at all. In a short
recording of a large pool that is half of the pool's bytes, while a single busy thread loses next to nothing.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from tgcview.events.samples import Samples
from tgcview.events.thread_names import family_of
from tgcview.formats.jfr.chunk import Chunk
from tgcview.formats.jfr.stacks import Names

EVENT = "jdk.ThreadAllocationStatistics"


def topped_up(chunk: Chunk, found: Sequence[Samples]) -> list[Samples]:
    """Threads whose names differ only in numbers are taken together, as many of them have no sample."""
    sampled = Counter[str]()
    for each in found:
        for stack in each.stacks:
            sampled[family_of(stack.thread)] += stack.bytes
    counted = _counted_bytes(chunk) if sampled.total() else Counter()
    short = counted - sampled
    # A virtual thread's bytes are sampled under its own name, and counted under its carrier's.
    missing = max(0, counted.total() - sampled.total())
    share = min(1, missing / short.total()) if short else 0
    gains = {family: 1 + share * short[family] / size for family, size in sampled.items() if size}
    return [
        replace(
            each,
            stacks=tuple(
                replace(s, bytes=round(s.bytes * gains.get(family_of(s.thread), 1))) for s in each.stacks
            ),
        )
        if each.kind == "allocation" and share
        else each
        for each in found
    ]


def _counted_bytes(chunk: Chunk) -> Counter[str]:
    """By family, of the threads that were counted at both ends of the chunk."""
    first: dict[int, int] = {}
    names, counted = Names(chunk), Counter[str]()
    for event in chunk.events(EVENT):
        thread, size = event.number("thread"), event.number("allocated")
        if thread is not None and size is not None and (grown := abs(size - first.setdefault(thread, size))):
            counted[family_of(names.thread(thread).name)] += grown
            first[thread] = size
    return counted
