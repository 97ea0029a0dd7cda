"""A tracer's argument and results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from tgcview.events.base import TraceRecord
from tgcview.vm.collectors.base import Collector
from tgcview.vm.heap.objects import Array, ObjectTable
from tgcview.vm.runtime import Runtime

C_co = TypeVar("C_co", bound=Collector, covariant=True)


class Report(NamedTuple):
    record: TraceRecord
    lines: Iterable[str]
    """Lazy: they are read only for -Xtgc:file=, and before the VM goes on."""


Reports = Iterator[Report]


@dataclass(frozen=True)
class VmView(Generic[C_co]):
    """One option's view of the VM, from when it was switched on."""

    collector: C_co
    epoch_s: float
    state: dict[str, Any] = field(default_factory=dict)
    """What the option carries from one report to the next."""

    @property
    def runtime(self) -> Runtime:
        return self.collector.runtime

    @property
    def objects(self) -> ObjectTable:
        return self.runtime.objects

    @property
    def time_s(self) -> float:
        return self.epoch_s + self.runtime.now_s

    @property
    def gc_count(self) -> int:
        return self.runtime.local_gc_count + self.runtime.global_gc_count

    def thread_address(self, name: str) -> int:
        """Threads lie outside the heap, and have only a number. The VM's own come after the application's."""
        names = [thread.name for thread in self.runtime.threads]
        return 0x10000 + 0x100 * (names.index(name) if name in names else len(names))


def split_evenly(count: int, takers: int) -> Array:
    """How many each gets."""
    return (count + takers - 1 - np.arange(takers)) // takers
