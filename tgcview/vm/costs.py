"""The cost model: the only place where work turns into time. All results are milliseconds.

The collector's figures are fitted to OpenJ9 0.60 with two GC threads on x86-64.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.calibration import Speeds

Size = TypeVar("Size", float, Array)

SCATTERED = 2.8
"""The factor on marking and sweeping objects that no collector has copied, as their locality is worse."""
SNAPSHOT_MS = 1.5
"""What a metronome cycle spends on its roots."""
BARRIER_SWITCH_MS = 0.04
_SIGNAL_MS = 0.035
_SERIAL_SHARE = 0.1
_CACHE_BYTES = 16 << 20


@dataclass
class CostFactors:
    """Factors that fit the costs to a real log's machine, and to a scaled-down replica of its application."""

    objects: float = 1.0
    """Real objects for each simulated one. `bytes` is the same for bytes."""
    bytes: float = 1.0
    speeds: Speeds = field(default_factory=Speeds)
    running_ms_per_byte: float | None = None


_factors = CostFactors()


@contextmanager
def scaled_by(factors: CostFactors) -> Iterator[None]:
    """Applies to every VM in this process."""
    global _factors
    usual, _factors = _factors, factors
    try:
        yield
    finally:
        _factors = usual


def real_visits(visits: int) -> int:
    """A replica's TLHs are not scaled down with its heap, so each stands for several."""
    return math.ceil(visits * _factors.bytes)


def is_replica() -> bool:
    return _factors.running_ms_per_byte is not None


def free_in_tlhs(unused_bytes: int) -> int:
    """A replica's one TLH stands for many smaller ones, so what is left of it is still free in the real heap."""
    return unused_bytes if is_replica() else 0


def pause_overhead_ms() -> float:
    """What a pause takes outside its phases."""
    return 0.49 * _factors.speeds.overhead


def shared(two_thread_ms: float, threads: int) -> float:
    """Amdahl's law, with a core for each thread."""
    return two_thread_ms * (_SERIAL_SHARE + (1 - _SERIAL_SHARE) / threads) / (_SERIAL_SHARE / 2 + 0.5)


def serial_share(threads: int) -> float:
    """The part of a phase in which one GC thread works and the others wait."""
    return _SERIAL_SHARE / (_SERIAL_SHARE + (1 - _SERIAL_SHARE) / threads)


def allocation_ms(objects: int, size: int, threads: int) -> float:
    """The least time in which the application can do this, as when it catches up after a pause."""
    if _factors.running_ms_per_byte is not None:
        return size * _factors.running_ms_per_byte
    return (objects * 100e-6 + size * 0.4e-6) / threads


def response_ms(now_ms: float, poll_interval_ms: float) -> float:
    """How long a thread runs on, when it checks for a safepoint at this interval."""
    return _SIGNAL_MS + poll_interval_ms - now_ms % poll_interval_ms


def copy_ms(objects: int, size: Size) -> Size:
    speeds = _factors.speeds
    return (
        objects * _factors.objects * speeds.copying * 105e-6
        + size * _factors.bytes * speeds.copying_bytes * 0.064e-6
    )


def touch_ms(size: float) -> float:
    """The page faults of a collector's first write to this much memory. Only a replica counts them."""
    return size * _factors.bytes * _factors.speeds.touching_ms_per_byte


def cache_factor(allocated_bytes: Size) -> Size:
    """A scavenge is quicker after little allocation, as its roots and survivors are still in the processor's cache."""
    factor: Size = 1 - _factors.speeds.cached_saving * math.e ** (
        -allocated_bytes * _factors.bytes / _CACHE_BYTES
    )
    return factor


def scavenge_ms(objects: int, size: int, remembered_slots: int, threads: int) -> float:
    return 0.95 * _factors.speeds.fixed + shared(copy_ms(objects, size) + remembered_slots * 1e-6, threads)


def stall_ms(scavenge: int) -> float:
    """How much longer than usual a real scavenge might have taken. It only steers a replica's nursery."""
    stalls = _factors.speeds.stalls_ms
    return stalls[scavenge % len(stalls)]


def copy_forward_ms(objects: int, size: int, remembered_slots: int, threads: int) -> float:
    return 1.5 + shared(objects * 105e-6 + size * 0.3e-6 + remembered_slots * 1e-6, threads)


def tracing_ms(objects: float, threads: int) -> float:
    return shared(objects * _factors.objects * _factors.speeds.marking * 37e-6, threads)


def objects_marked_in(duration_ms: float, threads: int) -> int:
    return int(duration_ms / tracing_ms(1, threads))


def startup_objects() -> float:
    """The JVM's own objects, which a replica does not hold, counted in its objects."""
    return _factors.speeds.startup_objects / _factors.objects


def mark_ms(objects: float, threads: int, final: bool = False) -> float:
    """`final` is for the pause that ends a concurrent mark."""
    speeds = _factors.speeds
    if final:
        objects *= speeds.final_marking / speeds.marking
    return 0.94 * speeds.roots + tracing_ms(objects, threads)


def rescan_ms(objects: float, threads: int) -> float:
    """A step of a concurrent mark's final collection."""
    return 0.2 * _factors.speeds.roots + tracing_ms(objects, threads)


def roots_ms(references: int, stacks: int = 0) -> float:
    """For one thread. This and the next two only feed traces, and add nothing to the pause."""
    return stacks * 0.005 + tracing_ms(references, 1)


def remembered_ms(slots: int) -> float:
    return shared(slots * 1e-6, 1)


def statistics_ms(entries: int) -> float:
    return 0.005 + entries * 20e-6


def finalized_in(duration_ms: float) -> int:
    """A finalizer takes 2 microseconds."""
    return round(duration_ms * 500)


def sweep_ms(objects: float, heap_bytes: int, threads: int) -> float:
    speeds = _factors.speeds
    work_ms = objects * _factors.objects * speeds.sweeping * 12e-6
    work_ms += heap_bytes * _factors.bytes * speeds.sweeping_heap * 4.3e-9
    return 0.1 * speeds.sweeping_heap + shared(work_ms, threads)


COMPACT_SETUP_MS = 1.7


def move_ms(objects: float, size: int) -> float:
    """For one thread's share of a compaction."""
    return (
        objects * _factors.objects * 80e-6 + size * _factors.bytes * 0.128e-6
    ) * _factors.speeds.compacting


def fixup_ms(objects: float) -> float:
    """For one thread's share of the objects, or of the roots."""
    return objects * _factors.objects * _factors.speeds.compacting * 130e-6
