"""Compare the simulated VM with real OpenJ9 runs of Load.java, as a Markdown table.

    python -m scripts.fidelity CORPUS [FOLDER...]

CORPUS holds expected.json and openj9/FOLDER/COMMANDS.tsv. The folders are tuning, policies and problems
unless given.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tgcview.events.gc import Pause
from tgcview.sources.simulated import SimulatedSource
from tgcview.vm_options import POLICIES

_HEAP_OPTIONS = ("-Xms", "-Xmx", "-Xmn", "-Xgcpolicy:")
_MINOR = ("scavenge", "partial gc")


class Figures(NamedTuple):
    minor: int
    major: int
    """Cycles that mark the whole heap."""
    allocated_bytes: int
    tenured_bytes: int
    pause_total_ms: float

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


def _figures(cycles: dict[str, int], allocated: int, tenured: int, pause_ms: float) -> Figures:
    minor = sum(cycles.get(name, 0) for name in _MINOR)
    return Figures(minor, sum(cycles.values()) - minor, allocated, tenured, pause_ms)


def simulate(command: list[str], allocated_bytes: int) -> Figures:
    """Run the command's scenario until as much is allocated, or with 0 for as long as it is scheduled."""
    scenario, megabytes, rate, *threads = command[command.index("Load") + 1 :]
    options = [word for word in command if word.startswith(_HEAP_OPTIONS)]
    options += [f"-Dsim.rate={rate}", f"-Dsim.threads={threads[0] if threads else 2}"]
    options += ["-Dsim.numaNodes=1", "-Xtgc:"]
    cycles: Counter[str] = Counter()
    allocated = tenured = 0
    pause_ms = 0.0
    duration_s = None if allocated_bytes else int(megabytes) / int(rate)
    source = SimulatedSource(scenario, options, speed=None, duration_s=duration_s)
    for pause in (event for batch in source.batches() for event in batch.events if isinstance(event, Pause)):
        cycles.update(pause.cycles_ended)
        pause_ms += pause.duration_ms
        for collection in pause.collections:
            allocated += collection.allocation.total_bytes if collection.allocation else 0
            if collection.copying and not collection.copying.aborted:
                tenured += collection.copying.tenured_bytes or 0
        # A real run that ran out of memory is compared to the very end.
        if allocated >= allocated_bytes > 0 and not (pause.warnings and "global" in pause.cycles_ended):
            break
    source.close()
    return _figures(cycles, allocated if allocated_bytes else 0, tenured, pause_ms)


def comparisons(corpus: Path, folder: str) -> Iterator[Comparison]:
    expected = json.loads((corpus / "expected.json").read_text())
    for line in (corpus / "openj9" / folder / "COMMANDS.tsv").read_text().splitlines():
        name, command = line.split("\t")
        words, log = command.split(), f"openj9/{folder}/{name}.xml"
        policy = next((word.split(":")[1] for word in words if word.startswith("-Xgcpolicy:")), "gencon")
        if policy in POLICIES and "-Xgc:concurrentScavenge" not in words:
            known = expected.get(log) or expected[f"{log}.gz"]
            allocated, tenured = known.get("allocated_bytes") or 0, known.get("tenured_bytes") or 0
            real = _figures(known["collections"], allocated, tenured, known["pause_total_ms"])
            yield Comparison(name, real, simulate(words, allocated))


def main() -> None:
    if len(sys.argv) < 2 or not Path(sys.argv[1], "expected.json").is_file():
        sys.exit(__doc__)
    print(
        "| Run | Minor + global, real | Simulated | Per byte | Tenured MB, real | Simulated "
        "| Per byte | Pauses ms, real | Simulated |"
    )
    print("|---|" + "--:|" * 8)
    for folder in sys.argv[2:] or ("tuning", "policies", "problems"):
        for row in comparisons(Path(sys.argv[1]), folder):
            name, real, simulated = row
            tenured = "| |"
            if row.tenured_error is not None:
                tenured = f"{real.tenured_bytes / 1e6:,.2f} | {simulated.tenured_bytes / 1e6:,.2f} "
                tenured += f"| {row.tenured_error:+.1%}"
            print(
                f"| {folder}/{name} | {real.minor} + {real.major} | {simulated.minor} + {simulated.major} "
                f"| {row.collections_error:+.1%} | {tenured} "
                f"| {real.pause_total_ms:,.0f} | {simulated.pause_total_ms:,.0f} |"
            )


if __name__ == "__main__":
    main()
