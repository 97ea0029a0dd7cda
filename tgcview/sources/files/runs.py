"""The runs of one source. A run is one lifetime of one VM."""

from dataclasses import dataclass, field

from tgcview.events.base import Event
from tgcview.formats.base import Dump
from tgcview.sources.base import Batch
from tgcview.sources.files.log_sets import SetKey, SetMember
from tgcview.sources.files.seen import SeenWork
from tgcview.sources.files.traces import TraceFeed

RECENT_RUNS = 32
"""How many runs are searched for a log that starts in mid-file, so that many restarts take linear time."""


@dataclass(eq=False)
class Run:
    key: int
    first_s: float | None = None
    last_s: float = 0
    last_serial: int = 0
    highest_serial: int = 0
    from_startup: bool = False
    """Its log begins with the VM's start."""
    identity: object = None
    sets: set[SetKey] = field(default_factory=set)
    """The rotated sets that it was read from."""
    writer: "Routing | None" = None
    """The input that last added to it."""
    seen: SeenWork = field(default_factory=SeenWork)
    traces: list[TraceFeed] = field(default_factory=list)
    """-Xtgc files that are read in step with its log."""


class Runs:
    def __init__(self) -> None:
        self.all: list[Run] = []
        self._by_process: dict[tuple[int | None, float | None], Run] = {}

    def new(self) -> Run:
        self.all.append(Run(len(self.all)))
        return self.all[-1]

    def at(self, time_s: float | None) -> Run | None:
        """The run that was alive then. Dump messages give only whole seconds."""
        begun = [run for run in self.all if run.first_s and (time_s is None or run.first_s <= time_s + 1)]
        alive = [run for run in begun if time_s is None or time_s <= run.last_s + 3600]
        return max(alive, key=lambda run: run.first_s or 0, default=None)

    def of_dump(self, dump: Dump) -> Run:
        if dump.undated:
            return self._of_undated(dump.pid)
        if (process := (dump.pid, dump.started_s)) not in self._by_process:
            run = self.at(dump.time_s)
            if (started_s := dump.started_s) is not None:
                same = [
                    r for r in self.all if r.from_startup and r.first_s and abs(r.first_s - started_s) < 5
                ]
                older = run and not run.from_startup and started_s <= (run.first_s or 0)
                run = same[-1] if same else run if older else None
            self._by_process[process] = run if run and run not in self._by_process.values() else self.new()
        return self._by_process[process]

    def _of_undated(self, pid: int | None) -> Run:
        """The run of that process, or else the latest that is not known to be another's."""
        pids = {run: known for (known, _), run in self._by_process.items() if known}
        same = [run for run, known in pids.items() if known == pid]
        possible = same or [run for run in self.all if not pid or run not in pids] or [self.new()]
        return self._by_process.setdefault((pid, None), max(possible, key=lambda run: (run.last_s, run.key)))


@dataclass(eq=False)
class Routing:
    """Where the events of one program's output are going."""

    source: SetMember
    run: Run | None = None
    held: list[Event] = field(default_factory=list)
    """Events that wait for the next pause to show which run they belong to, and whether they are new."""
    out: list[Event] = field(default_factory=list)
    """Events for `run`."""
    batches: list[Batch] = field(default_factory=list)
    repeats: int = 0
    """How much work was dropped because it had been read before."""

    def take_held(self) -> list[Event]:
        held, self.held = self.held, []
        return held

    def end_batch(self) -> None:
        """Call it before `run` changes."""
        if self.out:
            self.batches.append(Batch(self.out, self.run.key if self.run else 0))
            self.out = []
