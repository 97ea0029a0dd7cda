"""Compare the simulated VM with real OpenJ9 runs of Load.java, as a Markdown table.

    python -m scripts.fidelity FOLDER...

A folder holds COMMANDS.tsv, with a name and a java command on each line, and NAME.xml or NAME.xml.gz for each.
"""

import gzip
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tgcview.events.base import Event
from tgcview.events.gc import Pause, Quanta, Work
from tgcview.events.vm import VmInfo
from tgcview.formats.stream import read_events
from tgcview.vm.collectors.policies import COLLECTORS
from tgcview.vm.runtime import Runtime
from tgcview.vm.scheduler import Scheduler
from tgcview.vm.tracers.verbose import VerboseGC
from tgcview.vm.workloads import threads_of
from tgcview.vm_protocol import options as vm_options

_SHARED_OPTIONS = ("-Xms", "-Xmx", "-Xmn", "-Xgcpolicy:", "-Xgcthreads", "-Xgc:scvTenureAge=")
_MINOR = ("scavenge", "partial gc")


@dataclass
class Figures:
    minor: int = 0
    major: int = 0
    """Cycles that mark the whole heap."""
    allocated_bytes: int = 0
    tenured_bytes: int = 0
    pause_total_ms: float = 0.0
    gave_up: bool = False

    def add(self, event: Event) -> None:
        """Up to the first OutOfMemoryError, which in OpenJ9 ends one thread and lets the others run on."""
        if self.gave_up or not isinstance(event, Work):
            return
        minor = sum(name in _MINOR for name in event.cycles_ended)
        self.minor += minor
        self.major += len(event.cycles_ended) - minor
        self.pause_total_ms += event.duration_ms if isinstance(event, Pause) else 0
        self.pause_total_ms += event.count * event.mean_ms if isinstance(event, Quanta) else 0
        self.gave_up |= any("will fail on allocate" in warning for warning in event.warnings)
        self.gave_up |= isinstance(event, Pause) and event.satisfied is False
        for collection in event.collections:
            self.allocated_bytes += collection.allocation.total_bytes if collection.allocation else 0
            if collection.copying and not collection.copying.aborted:
                self.tenured_bytes += collection.copying.tenured_bytes or 0

    def per_byte(self, figure: float) -> float:
        """A metronome log gives no allocation, and its run is compared as a whole."""
        return figure / (self.allocated_bytes or 1)


class Comparison(NamedTuple):
    name: str
    real: Figures
    simulated: Figures

    @property
    def collections_error(self) -> float:
        """In collections for each byte allocated."""
        real, simulated = (side.per_byte(side.minor + side.major) for side in self[1:])
        return simulated / real - 1

    @property
    def tenured_error(self) -> float | None:
        real, simulated = (side.per_byte(side.tenured_bytes) for side in self[1:])
        return simulated / real - 1 if real else None


def simulate(command: list[str], allocated_bytes: float, seed: int = 1) -> Iterator[Event]:
    """Run the command's scenario until as much is allocated, or with 0 for as long as it is scheduled."""
    scenario, megabytes, rate, *threads = command[command.index("Load") + 1 :]
    arguments = [word for word in command if word.startswith(_SHARED_OPTIONS)]
    arguments += [f"-Dsim.rate={rate}", f"-Dsim.threads={threads[0] if threads else 2}", "-Dsim.numaNodes=1"]
    options = vm_options.parse(scenario, arguments)
    collector, so_far = COLLECTORS[options.policy](Runtime(options)), Figures()
    events: list[Event] = []
    VerboseGC(collector, VmInfo("simulated", 0.0), events.append)
    scheduler = Scheduler(collector, threads_of(options), seed)
    until_s = math.inf if allocated_bytes else int(megabytes) / int(rate)
    while not scheduler.ended and collector.runtime.now_s < until_s:
        if so_far.allocated_bytes >= allocated_bytes > 0:
            break
        scheduler.step()
        while events:
            so_far.add(events[0])
            yield events.pop(0)


def real_runs(folder: Path) -> Iterator[tuple[str, list[str], list[Event]]]:
    """Those under a policy that the simulated VM has."""
    for line in (folder / "COMMANDS.tsv").read_text().splitlines():
        name, command = line.split("\t")
        if "-Xgcpolicy:nogc" not in command and "-Xgc:concurrentScavenge" not in command:
            log = folder / f"{name}.xml"
            text = (
                log.read_bytes()
                if log.exists()
                else gzip.decompress((folder / f"{log.name}.gz").read_bytes())
            )
            yield name, command.split(), list(read_events(text))


def compare(name: str, command: list[str], events: list[Event], seed: int = 1) -> Comparison:
    real, simulated = Figures(), Figures()
    for event in events:
        real.add(event)
    # A run that ran out of memory has most of its collections in its last megabyte, so it is compared to the end.
    for event in simulate(command, math.inf if real.gave_up else real.allocated_bytes, seed):
        simulated.add(event)
    simulated.allocated_bytes *= bool(real.allocated_bytes)
    return Comparison(name, real, simulated)


def main() -> None:
    folders = [*map(Path, sys.argv[1:])]
    if not folders or not all((folder / "COMMANDS.tsv").is_file() for folder in folders):
        sys.exit(__doc__)
    print(
        "| Run | Minor + global, real | Simulated | Per byte | Tenured MB, real | Simulated "
        "| Per byte | Pauses ms, real | Simulated |"
    )
    print("|---|" + "--:|" * 8)
    for folder in folders:
        for run in real_runs(folder):
            name, real, simulated = row = compare(*run)
            tenured = "| |"
            if row.tenured_error is not None:
                tenured = f"{real.tenured_bytes / 1e6:,.2f} | {simulated.tenured_bytes / 1e6:,.2f} "
                tenured += f"| {row.tenured_error:+.1%}"
            print(
                f"| {folder.name}/{name} | {real.minor} + {real.major} | {simulated.minor} + {simulated.major} "
                f"| {row.collections_error:+.1%} | {tenured} "
                f"| {real.pause_total_ms:,.0f} | {simulated.pause_total_ms:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
