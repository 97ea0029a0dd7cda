"""The input and the result of a rule, and helpers for its wording."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from tgcview import units
from tgcview.analysis.advice.intents import Intent
from tgcview.analysis.advice.options import MIB, Editor
from tgcview.analysis.advice.setup import Setup
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.evidence import Evidence
from tgcview.analysis.finding import Severity
from tgcview.analysis.native_use import native_bytes
from tgcview.analysis.out_of_memory import of_the_heap
from tgcview.analysis.run import Run
from tgcview.analysis.stop_causes import SLOW_MS, Cause
from tgcview.analysis.summary import Summary
from tgcview.analysis.totals import Totals
from tgcview.analysis.totals.sums import Occurrences
from tgcview.events.counters import CounterSample
from tgcview.events.gc import Heap, Pause
from tgcview.events.vm import Incident, VmInfo

_CANNOT_GROW = 0.65
"""HotSpot grows a heap that is over 60% full after a collection of all of it, if it may."""


class Advice(NamedTuple):
    """Reads `text`, then `change`, then `after`. Where the intents change no option, `otherwise` replaces `change`."""

    text: str
    intents: tuple[Intent, ...] = ()
    change: str = "Try {}."
    otherwise: str = ""
    after: str = ""
    allocation: Literal["young", "large"] | None = None
    """The kind of allocation that is the cause, so that the finding names its site."""

    def led_by(self, words: str) -> "Advice":
        return self._replace(text=f"{words} {self.text}")


class Result(NamedTuple):
    severity: Severity
    title: str
    evidence: str
    advice: Advice
    span: tuple[float, float] | None
    culprits: tuple[Culprit, ...] = ()
    """The worst first. The title names that one."""


@dataclass
class RuleInput:
    run: Run
    summary: Summary
    with_phases: Callable[[Pause], Pause]
    """Adds the phases that a quick reading leaves out."""
    found: dict[str, Severity] = field(default_factory=dict)
    """What earlier rules found. Causes are checked first, so a symptom can point to its cause."""

    @property
    def evidence(self) -> Evidence:
        return self.run.evidence

    @property
    def totals(self) -> Totals:
        return self.run.totals

    @property
    def heap(self) -> Heap | None:
        """After the latest collection."""
        return self.run.totals.heap.latest

    @cached_property
    def counters(self) -> tuple[CounterSample, ...]:
        """A live HotSpot's first reading, and its latest few."""
        return tuple(
            each
            for each in self.run.readings.others.get(CounterSample, ())
            if isinstance(each, CounterSample)
        )

    @cached_property
    def vm(self) -> VmInfo:
        return self.run.vm or VmInfo("openj9")

    @cached_property
    def setup(self) -> Setup:
        young = self.totals.heap.with_generations or self.heap
        committed = self.evidence.trends.committed_bytes or None
        return Setup(
            self.vm, native_bytes(self.run) or 0, young.nursery_total_bytes if young else None, committed
        )

    @cached_property
    def options(self) -> Editor:
        """Only to read."""
        return Editor(self.vm.arguments)

    @property
    def gc_threads(self) -> int | None:
        """HotSpot's counters do not give it."""
        option = "-XX:ParallelGCThreads=" if self.policy not in ("serial", "zgc", "epsilon") else None
        return self.vm.gc_threads or (self.options.number(f"{option}|-Xgcthreads") if option else None)

    @property
    def hotspot(self) -> bool:
        return self.vm.family == "hotspot"

    @property
    def policy(self) -> str:
        return (self.vm.policy or "").lower()

    @property
    def heap_bytes(self) -> int | None:
        """The limit, or else the size that the heap last had."""
        return self.vm.max_heap_bytes or (self.heap.total_bytes if self.heap else None)

    @cached_property
    def limit_bytes(self) -> int | None:
        """The heap's limit. A short HotSpot log does not give it, but a heap that stays full could not grow."""
        if self.vm.max_heap_bytes:
            return self.vm.max_heap_bytes
        committed, floors = self.evidence.trends.committed_bytes, self.evidence.floor.confirmed.points
        full = self.thrashed or any(used >= _CANNOT_GROW * committed for _, used in floors)
        return committed if committed and full else None

    @cached_property
    def out_of_memory(self) -> list[tuple[float | None, Incident]]:
        return [(at, each) for at, each in self.run.readings.incidents if each.kind == "out-of-memory"]

    @cached_property
    def thrashed(self) -> bool:
        """Global collections ran back to back in a heap that could grow no more."""
        series, heap = self.evidence.pressure.thrashing, self.evidence.pressure.thrashing_heap
        return series.count >= 3 and heap is not None and self.grown(heap)

    def grown(self, heap: Heap) -> bool:
        """Whether the heap is near its limit."""
        # Parallel's size leaves out a survivor space of up to a ninth, and it shrinks eden when the old is full.
        return heap.total_bytes >= (0.75 if self.policy == "parallel" else 0.9) * (self.heap_bytes or 0)

    @cached_property
    def exhausted_at(self) -> float | None:
        """When the Java heap was first seen to be full."""
        evidence = self.evidence
        times = [each.first for each in (self.totals.pauses.failed, *evidence.excessive.values()) if each]
        times += [evidence.pressure.thrashing.first] if self.thrashed else []
        times += [at for at, error in self.out_of_memory if at is not None and of_the_heap(error)]
        return min(times, default=None)

    def uptime_s(self, at: float) -> float:
        """Where the input does not say when the JVM started, this counts from the first that was seen of it."""
        if self.vm.clock == "uptime":
            return at
        return at - (self.vm.started_s or (self.run.extent() or (at,))[0])

    def for_vm(self, openj9: str, hotspot: str) -> str:
        return hotspot if self.hotspot else openj9

    def warned(self, name: str) -> bool:
        return self.found.get(name, "info") != "info"

    def stopped_for(self, cause: Cause) -> Occurrences:
        return self.totals.stopped.by_cause[cause]

    def share(self, ms: float) -> float:
        """A share, from 0 to 1, of the pause time while watching. A live JVM's summary can go back further."""
        total_ms = self.totals.pauses.total_ms - self.evidence.own_ms
        return min(1, ms / total_ms) if total_ms > 0 else 0

    def matters(self, pauses: Occurrences) -> bool:
        """Whether one was slow or together they took 0.2% of the run. A large share of little time is no problem."""
        return pauses.most_ms >= SLOW_MS or pauses.total_ms >= 0.002 * 1000 * self.run.covered_s()

    def cost(self, ms: float) -> str:
        return f"{units.millis(ms)}, {units.percent(100 * self.share(ms))} of all pause time"

    @property
    def timed(self) -> bool:
        return self.vm.clock != "none"

    def rate(self, bytes_per_s: float) -> str:
        if not self.timed:
            return f"{units.size(bytes_per_s)} with each collection"
        slow = bytes_per_s * 60 < MIB
        return f"{units.size(bytes_per_s * 3600)}/h" if slow else f"{units.size(bytes_per_s * 60)}/min"

    def time(self, at: float) -> str:
        return self.run.clock.time(at)


def about(seconds: float) -> str:
    """A forecast, to two significant digits."""
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{float(f'{seconds / length:.2g}'):,.0f} {unit}"
    return f"{max(1, float(f'{seconds:.2g}')):.0f} s"
