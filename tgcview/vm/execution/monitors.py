"""Monitors, and what the lock monitor counts on them.

The scheduler runs one thread at a time, but their virtual times overlap. So requests for a monitor are
gathered until every thread has passed that time, and then put through a first-come queue.
"""

from dataclasses import dataclass, field

import numpy as np

from tgcview.vm.heap.objects import Array

HEAP_LOCK = "MM_MemoryPool:_heapLock"
EXCLUSIVE_ACCESS = "VM exclusive access"
_SPIN_S = 50e-9
_SPINS_PER_YIELD = 256
"""Nothing really spins: spins and yields are the modelled wait, divided by these two assumed constants."""


@dataclass
class Counts:
    enters: int = 0
    slow: int = 0
    """Enters that found it held."""
    recursive: int = 0
    spins: int = 0
    yields: int = 0
    held_s: float = 0.0


@dataclass(eq=False)
class Monitor:
    name: str
    """For a Java monitor, the class that it belongs to."""
    number: int
    raw: bool = False
    counts: Counts = field(default_factory=Counts)
    pending: list[tuple[Array, Array]] = field(default_factory=list)
    _settled_s: float = 0.0
    _free_s: float = 0.0

    def enter(self, asked_s: Array, held_s: Array, timed: bool) -> None:
        self.counts.enters += len(asked_s)
        if timed:
            self.counts.held_s += float(held_s.sum())
        self.pending.append((asked_s, held_s))

    def settle(self, until_s: float) -> None:
        """Work out who had to wait, among those that asked before `until_s`."""
        if not self.pending or until_s <= self._settled_s:
            return
        asked_s, held_s = (np.concatenate(column) for column in zip(*self.pending, strict=True))
        order = asked_s.argsort(kind="stable")
        asked_s, held_s = asked_s[order], held_s[order]
        low, high = asked_s.searchsorted([self._settled_s, until_s])
        self.pending, self._settled_s = [(asked_s[high:], held_s[high:])], until_s
        if low == high:
            return
        asked_s, held_s = asked_s[low:high], held_s[low:high]
        # Each gets the monitor at the later of its asking and the previous release: a running maximum.
        slack_s = asked_s - (held_s.cumsum() - held_s)
        waited_s = np.maximum.accumulate(np.maximum(slack_s, self._free_s)) - slack_s
        self._free_s = float(asked_s[-1] + waited_s[-1] + held_s[-1])
        # Waiting never delays a thread here, so an overloaded monitor's backlog is capped at 1 ms.
        self._free_s = min(self._free_s, until_s + 1e-3)
        spins = np.ceil(waited_s[waited_s > 1e-9] / _SPIN_S)
        self.counts.slow += len(spins)
        self.counts.spins += int(spins.sum())
        self.counts.yields += int((spins // _SPINS_PER_YIELD).sum())
