"""The concurrent mark of optavgpause and gencon: when it starts, who traces how much, and how it ends."""

import enum

import numpy as np

from tgcview.events.gc import Phase
from tgcview.vm import costs
from tgcview.vm.collectors.base import Collector
from tgcview.vm.collectors.marker import Marker
from tgcview.vm.collectors.tracing import Trace
from tgcview.vm.heap.objects import DIRTY, MARKED, Array
from tgcview.vm.hooks import (
    BackgroundMarked,
    CardsCleaned,
    ConcurrentEnded,
    ConcurrentHalted,
    ConcurrentKickoff,
)
from tgcview.vm.spaces.card_lists import count_cards
from tgcview.vm.spaces.tenure import Tenure

_TRACE_RATE, _MIN_TRACE_RATE, _MAX_TRACE_RATE = 8, 4, 16
"""Bytes traced for each byte allocated."""
_INIT_RATE = 64
_BOOST = 0.1
_CLEANING_PASSES = 2
_ROOT_STEPS = 4
"""Enabling the barrier and scanning stacks, classes and strings each take one TLH refresh."""
_TAX_BYTES = 128 << 10
"""The least allocation between two rounds of tracing by the allocating threads."""
_LEAST_ROUNDS = 4


class _Mode(enum.Enum):
    OFF = enum.auto()
    ROOTS = enum.auto()
    TRACING = enum.auto()
    CLEANING = enum.auto()
    EXHAUSTED = enum.auto()


class ConcurrentMark:
    def __init__(self, collector: Collector, tenure: Tenure, generational: bool) -> None:
        self._collector, self._runtime, self._tenure = collector, collector.runtime, tenure
        self._generational = generational
        self._marker = Marker(collector.runtime.objects, old_only=generational)
        self._mode = self._ended_in = _Mode.OFF
        self._live_share, self._read_share, self._cleaning_share = 0.7, 0.4, 0.06
        """The live share of tenure; the share of that with references; the share of that scanned twice."""
        self._traced = self._cleaned = self._untaxed = self._root_steps_left = 0
        self._passes: list[tuple[int, int]] = []
        self._helper: tuple[int, int] | None = None
        """While the background thread runs: the GC count when it woke, and the bytes it has traced."""
        self._start_s = self._taxed_s = 0.0
        self._estimate()

    @property
    def active(self) -> bool:
        return self._mode is not _Mode.OFF

    @property
    def exhausted(self) -> bool:
        return self._mode is _Mode.EXHAUSTED

    def bytes_to_tax(self, remaining_bytes: float) -> float:
        if self._tenure.size != self._tuned_size and not self.active:
            self._estimate()
        if not self.active:
            return max(remaining_bytes - self._kickoff_bytes, _TAX_BYTES / 4)
        if self._mode is _Mode.ROOTS:
            return _TAX_BYTES / 4
        if self._mode is _Mode.TRACING and self._marker.exhausted:
            return max(remaining_bytes - self._cleaning_bytes, _TAX_BYTES / 4)
        return self._tax_interval - self._untaxed

    def pay(self, allocated_bytes: int, visits: int, remaining_bytes: float, will_percolate: bool) -> bool:
        """Do the marking owed for this allocation. Returns whether the final collection is due."""
        if not self.active:
            if 0 < remaining_bytes < self._kickoff_bytes:
                self._kick_off("next scavenge will percolate" if will_percolate else "threshold reached")
            return False
        if self._mode is _Mode.ROOTS:
            self._root_steps_left -= costs.real_visits(visits)
            if self._root_steps_left > 0:
                return False
            self._mode = _Mode.TRACING
        if self._mode is _Mode.TRACING and remaining_bytes < self._cleaning_bytes:
            self._mode = _Mode.CLEANING
        elif self._untaxed + allocated_bytes < self._tax_interval:
            self._untaxed += allocated_bytes
            return False
        if self.exhausted:
            elapsed_ms = 1000 * (self._runtime.now_s - self._start_s)
            self._runtime.hooks.fire(ConcurrentEnded(*self._runtime.stamp, elapsed_ms))
            return True
        if self._marker.exhausted and len(self._passes) == _CLEANING_PASSES:
            # OpenJ9 spends this round on a final scan of the classes.
            self._mode = _Mode.EXHAUSTED
        else:
            self._trace(self._untaxed + allocated_bytes, remaining_bytes)
        self._untaxed = 0
        return False

    def before_scavenge(self) -> None:
        """Mark remembered objects dirty: once their targets are promoted, they leave the remembered set."""
        if self.active:
            objects = self._runtime.objects
            objects.flags[list(objects.remembered)] |= DIRTY

    def abandon_if_not_begun(self) -> None:
        """Before a global collection: a mark that has not scanned its roots is ended as a separate cycle."""
        if self._mode is _Mode.ROOTS:
            self._ended_in, self._mode = self._mode, _Mode.OFF
            self._collector.cycle_ended("global", self._collector.occupancy())

    def finish(self) -> tuple[Trace, list[Phase]]:
        """Complete the mark in the final pause. The caller must still trace from the roots."""
        objects, threads = self._runtime.objects, self._runtime.options.gc_threads
        if not self.exhausted:
            self._halted()
        trace, count = self._marker.complete()
        if not self.exhausted:
            # Count the work left for the pause too, or a late kickoff would make the next one later still.
            live = trace.live()
            self._traced = self._marker.read_bytes(
                live[live < objects.settled] if self._generational else live
            )
        done = [] if self.exhausted else [Phase("tracing", costs.rescan_ms(count, threads))]
        if self._generational:
            remembered = np.array(sorted(objects.remembered), np.intp)
            count = trace.scan(remembered[objects.flags[remembered] & MARKED != 0])
            done.append(Phase("rs-scan", costs.rescan_ms(count, threads)))
        dirty = self._marker.dirty()
        done.append(Phase("card-cleaning", costs.rescan_ms(trace.scan(dirty), threads)))
        self._rest_helper()
        self._runtime.hooks.fire(
            CardsCleaned(
                *self._runtime.stamp, int(self._cleaning_bytes), tuple(self._passes), self._cards(dirty)
            )
        )
        self._ended_in, self._mode = self._mode, _Mode.OFF
        return trace, done

    def tune(self, explicit: bool) -> None:
        """After any global collection: learn how much work the next mark will be."""
        tenure, mode, self._ended_in = self._tenure, self._ended_in, _Mode.OFF
        if explicit:
            return
        if mode not in (_Mode.OFF, _Mode.ROOTS):
            live = max(1, tenure.size - tenure.free_bytes)
            self._live_share += 0.2 * (live / tenure.size - self._live_share)
            self._read_share += 0.2 * (self._traced / live - self._read_share)
            cleaning = min(0.3, self._cleaned / max(1, self._traced)) if mode is _Mode.EXHAUSTED else 0.3
            self._cleaning_share += 0.3 * (cleaning - self._cleaning_share)
        if tenure.size != self._tuned_size or mode in (_Mode.ROOTS, _Mode.TRACING):
            self._estimate()
        elif mode is not _Mode.OFF:
            weight = 0.2 if mode is _Mode.EXHAUSTED else 1.0
            self._aim(self._target + weight * (self._traced + self._cleaned - self._target))

    def _estimate(self) -> None:
        self._aim(self._tenure.size * self._live_share * self._read_share * (1 + self._cleaning_share))

    def _aim(self, target: float) -> None:
        self._target, self._tuned_size = target, self._tenure.size
        # A mark bit for every 8 bytes of the heap, and a card for every 512 of tenure, are cleared first.
        to_clear = self._runtime.options.initial_nursery_bytes / 64 + self._tenure.size * (1 / 64 + 1 / 512)
        needed = to_clear / _INIT_RATE + target / _TRACE_RATE
        if costs.is_replica():
            # The rounds of tracing are not scaled down with the heap, and must still fit before the next scavenge.
            needed = max(needed, _LEAST_ROUNDS * _TAX_BYTES)
        self._kickoff_bytes = needed * (1 + _BOOST)
        self._cleaning_bytes = needed * (1 / 3 + _BOOST)
        self._tax_interval = max(_TAX_BYTES, needed / 32)

    def _kick_off(self, reason: str) -> None:
        runtime = self._runtime
        runtime.hooks.fire(ConcurrentKickoff(*runtime.stamp, reason))
        # The threads stop only to switch on their write barrier.
        runtime.stop_the_world(costs.BARRIER_SWITCH_MS)
        self._collector.cycle_started("global")
        self._marker.start()
        runtime.resume("concurrent kickoff")
        self._mode, self._root_steps_left = _Mode.ROOTS, _ROOT_STEPS
        self._traced = self._cleaned = self._untaxed = 0
        self._passes = []
        self._start_s = self._taxed_s = runtime.now_s

    def _trace(self, allocated_bytes: int, remaining_bytes: float) -> None:
        """The background thread traces continuously, and the allocating thread adds what the rate needs."""
        runtime = self._runtime
        owed, room = (
            self._target - self._traced - self._cleaned,
            remaining_bytes - _BOOST * self._kickoff_bytes,
        )
        rate = owed / room if owed > 0 and room > 0 else _MAX_TRACE_RATE
        rate = min(max(rate + 2 * max(0, rate - _TRACE_RATE), _MIN_TRACE_RATE), _MAX_TRACE_RATE)
        helper_objects = costs.objects_marked_in(1000 * (runtime.now_s - self._taxed_s), 1)
        helped_objects, helped = self._work(helper_objects, np.inf, remaining_bytes)
        if helped_objects:
            self._credit_helper(helped)
        taxed = self._work(np.inf, allocated_bytes * rate - helped, remaining_bytes)[0]
        if self._marker.exhausted:
            self._rest_helper()
        runtime.spend(costs.tracing_ms(taxed, 1) / len(runtime.running))
        self._taxed_s = runtime.now_s

    def _halted(self) -> None:
        cleaning = self._mode is _Mode.CLEANING
        state = (
            "Card cleaning incomplete"
            if cleaning
            else "Complete"
            if self._marker.exhausted
            else "Tracing incomplete"
        )
        self._runtime.hooks.fire(
            ConcurrentHalted(*self._runtime.stamp, state, "clean trace" if cleaning else "trace only")
        )

    def _credit_helper(self, traced_bytes: int) -> None:
        runtime = self._runtime
        after_gc, so_far = self._helper or (runtime.local_gc_count + runtime.global_gc_count, 0)
        if not self._helper:
            runtime.hooks.fire(BackgroundMarked(*runtime.stamp, after_gc, None))
        self._helper = after_gc, so_far + traced_bytes

    def _rest_helper(self) -> None:
        if self._helper:
            self._runtime.hooks.fire(BackgroundMarked(*self._runtime.stamp, *self._helper))
        self._helper = None

    def _cards(self, rows: Array) -> int:
        return count_cards(self._runtime.objects.address[rows])

    def _work(self, max_objects: float, max_bytes: float, remaining_bytes: float) -> tuple[int, int]:
        count = size = 0
        while count < max_objects and size < max_bytes:
            if self._marker.exhausted:
                if self._mode is not _Mode.CLEANING or len(self._passes) == _CLEANING_PASSES:
                    break
                self._passes.append((int(remaining_bytes), self._cards(self._marker.clean_cards())))
            traced = self._marker.trace(max_objects - count, max_bytes - size)
            count, size = count + traced.objects, size + traced.size
            if self._passes:
                self._cleaned += traced.size
            else:
                self._traced += traced.size
        return count, size
