"""What panes and reports see. Nothing in a Snapshot changes after it is made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar, cast

from tgcview.analysis.allocation import Period
from tgcview.analysis.clock import Clock
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.finding import Finding
from tgcview.analysis.heap_culprits import holders_of, in_order
from tgcview.analysis.off_heap.summary import OffHeapSummary
from tgcview.analysis.series import Points
from tgcview.analysis.summary import LoggedPauses, Summary
from tgcview.analysis.threads.summary import ThreadSummary
from tgcview.analysis.totals import Totals
from tgcview.events.base import Reading
from tgcview.events.commands import TRAITS, Commands, Kind, Traits
from tgcview.events.counters import CounterSample
from tgcview.events.heap_contents import HeapContents
from tgcview.events.vm import HeapSample, Incident, MemorySample, Notice, ProcessSample, Skipped, VmInfo

if TYPE_CHECKING:
    from tgcview.analysis.profile.summary import Profile
    from tgcview.events.samples import SampleKind

R = TypeVar("R", bound=Reading)


class Window(NamedTuple):
    """A part of a run's timeline."""

    length_s: float | None = None
    """None for all of it."""
    end: float | None = None
    """None to stay at the newest data."""


@dataclass(frozen=True)
class Status:
    """How the source is doing."""

    kind: Kind = "log"
    name: str = ""
    state: Literal["running", "ended", "failed"] = "running"
    error: str | None = None
    progress: float | None = None
    speed: float | None = None
    commands: Commands = field(default_factory=Commands)

    @property
    def traits(self) -> Traits:
        return TRAITS[self.kind]

    @property
    def is_live(self) -> bool:
        """Its VM is running now."""
        return self.traits.live and self.state == "running"


class RunSummary(NamedTuple):
    key: int
    vm: VmInfo | None
    summary: Summary
    incidents: tuple[tuple[float | None, Incident], ...]
    clock: Clock

    @property
    def failures(self) -> list[tuple[float | None, Incident]]:
        return [
            (at, incident) for at, incident in self.incidents if incident.kind in ("out-of-memory", "crash")
        ]


@dataclass(frozen=True)
class Snapshot:
    status: Status = Status()

    # All of the input.
    runs: tuple[RunSummary, ...] = ()
    """In order of their ends."""
    overall: Summary = field(default_factory=Summary)
    findings: tuple[Finding, ...] = ()
    """Of every run, the worst first."""
    trace_counts: Mapping[str, int] = field(default_factory=dict)
    skipped_lines: int = 0
    skipped: tuple[Skipped, ...] = ()
    """A few examples."""
    lost: Skipped | None = None
    """The first log, or rest of one, that could not be read."""
    limited: bool = False
    """--since or --until has left some of the input out."""

    # The chosen run.
    run: int | None = None
    """The key of the run."""
    vm: VmInfo | None = None
    clock: Clock = field(default_factory=Clock)
    extent: tuple[float, float] | None = None
    covered_until: float | None = None
    """Where the GC data ends. Incidents and javacores can be later."""
    watched_s: float = 0
    watched_pauses: int = 0
    """Unlike the summary, these two leave out what a live JVM had counted before the watching."""
    present: Summary | None = None
    """About the last ten seconds, while the VM runs."""
    enabled: frozenset[str] | None = None
    """The trace options that are on, where the source knows."""
    process: tuple[ProcessSample, ...] = ()
    first_memory: MemorySample | None = None
    memory: MemorySample | None = None
    incidents: tuple[tuple[float | None, Incident], ...] = ()
    threads: ThreadSummary | None = None
    off_heap: OffHeapSummary | None = None
    sampled: "frozenset[SampleKind]" = frozenset()
    """The kinds that it has samples of, in any window."""
    readings: Mapping[type[Reading], tuple[Reading, ...]] = field(default_factory=dict)

    # The chosen window of that run.
    window: tuple[float, float] | None = None
    summary: Summary = field(default_factory=Summary)
    logged_pauses: LoggedPauses | None = None
    points: Points = field(default_factory=Points)
    estimated_allocation: tuple[Period, ...] = ()
    heap_samples: tuple[tuple[float, HeapSample], ...] = ()
    profiles: "Mapping[SampleKind, Profile]" = field(default_factory=dict)
    totals: Totals = field(default_factory=Totals)
    totals_s: float = 0
    """The time that the totals cover."""
    totals_are_partial: bool = False
    """The window has too many pauses to read again, so the totals include only its last ones."""

    @property
    def run_number(self) -> int | None:
        """The chosen run's place among all, from 1."""
        return next((number for number, run in enumerate(self.runs, 1) if run.key == self.run), None)

    @property
    def culprits(self) -> list[Culprit]:
        """Of every run, in the order of their findings; then the chosen run's holders and allocation."""
        named = [culprit for finding in self.findings for culprit in finding.culprits]
        sites = {site.name: site for site in self.allocation_sites}
        for site in named:
            if site.kind == "allocation":
                sites.setdefault(site.name, site)
        return [
            *(culprit for culprit in named if culprit.kind != "allocation"),
            *(holder for heap in self.heaps[-1:] for holder in holders_of(heap)),
            *sorted(sites.values(), key=lambda site: -(site.share or 0)),
        ]

    @property
    def allocation_sites(self) -> tuple[Culprit, ...]:
        if not (profile := self.profiles.get("allocation")):
            return ()
        from tgcview.analysis.profile.allocation import allocation_culprits

        return allocation_culprits(profile)

    @property
    def heaps(self) -> list[HeapContents]:
        """The summaries of heap dumps, the earliest first."""
        return in_order(self.readings_of(HeapContents))

    @property
    def only_heaps(self) -> bool:
        """There is a heap dump, and nothing of the collector."""
        return self.overall.pause_count is None and self.overall.collections is None and bool(self.heaps)

    @property
    def simulated(self) -> bool:
        """Also true of a log that the simulated VM wrote."""
        return self.status.traits.modelled or (self.vm is not None and self.vm.family == "simulated")

    @property
    def hotspot(self) -> bool:
        return self.vm is not None and self.vm.family == "hotspot"

    @property
    def policy(self) -> str | None:
        return self.vm.policy if self.vm else None

    @property
    def zoomed(self) -> bool:
        return self.window != self.extent

    @property
    def counters(self) -> CounterSample | None:
        """The latest reading of a live HotSpot's counters."""
        return next(reversed(self.readings_of(CounterSample)), None)

    @property
    def present_use_is_unknown(self) -> bool:
        """The JVM is watched, but updates its heap's use only at collections."""
        return self.counters is not None and self.counters.sizes_are_stale

    @property
    def notices(self) -> list[Notice]:
        """Each notice once, however often it was given."""
        return list({notice.text: notice for notice in self.readings_of(Notice)}.values())

    def readings_of(self, kind: type[R]) -> tuple[R, ...]:
        """The run's first reading of this class, and its latest few."""
        return cast(tuple[R, ...], self.readings.get(kind, ()))

    def per_second(self, amount: float | None) -> float | None:
        """A figure of the totals as a rate."""
        return amount / self.totals_s if amount is not None and self.totals_s else None
