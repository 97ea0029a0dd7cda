"""Compare the simulated VM with real OpenJ9 runs of Load.java, as a Markdown table.

    python -m scripts.fidelity CORPUS [FOLDER]

CORPUS holds expected.json and openj9/FOLDER/COMMANDS.tsv. FOLDER is tuning unless given.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tgcview.events.gc import Pause
from tgcview.sources.simulated import SimulatedSource

_HEAP_OPTIONS = ("-Xms", "-Xmx", "-Xmn")


class Figures(NamedTuple):
    scavenges: int
    globals: int
    allocated_bytes: int
    tenured_bytes: int
    pause_total_ms: float

    def per_byte(self, figure: float) -> float:
        return figure / self.allocated_bytes


class Comparison(NamedTuple):
    name: str
    real: Figures
    simulated: Figures

    @property
    def collections_error(self) -> float:
        """In collections for each byte allocated."""
        real, simulated = (side.per_byte(side.scavenges + side.globals) for side in self[1:])
        return simulated / real - 1

    @property
    def tenured_error(self) -> float:
        return self.tenured_error_of_allocated / self.real.per_byte(self.real.tenured_bytes)

    @property
    def tenured_error_of_allocated(self) -> float:
        real, simulated = (side.per_byte(side.tenured_bytes) for side in self[1:])
        return simulated - real


def simulate(command: list[str], allocated_bytes: int) -> Figures:
    """Run the command's scenario until its collections have seen as much allocation as the real ones."""
    scenario, _, rate, *threads = command[command.index("Load") + 1 :]
    options = [word for word in command if word.startswith(_HEAP_OPTIONS)]
    options += [f"-Dsim.rate={rate}", f"-Dsim.threads={threads[0] if threads else 2}", "-Xtgc:"]
    types: list[str] = []
    allocated = tenured = 0
    pause_ms = 0.0
    source = SimulatedSource(scenario, options, speed=None)
    for pause in (event for batch in source.batches() for event in batch.events if isinstance(event, Pause)):
        types += pause.cycles_ended
        pause_ms += pause.duration_ms
        for collection in pause.collections:
            allocated += collection.allocation.total_bytes if collection.allocation else 0
            if collection.copying and not collection.copying.aborted:
                tenured += collection.copying.tenured_bytes or 0
        if allocated >= allocated_bytes:
            break
    source.close()
    return Figures(types.count("scavenge"), types.count("global"), allocated, tenured, pause_ms)


def comparisons(corpus: Path, folder: str = "tuning") -> Iterator[Comparison]:
    expected = json.loads((corpus / "expected.json").read_text())
    for line in (corpus / "openj9" / folder / "COMMANDS.tsv").read_text().splitlines():
        name, command = line.split("\t")
        log = f"openj9/{folder}/{name}.xml"
        known = expected.get(log) or expected[f"{log}.gz"]
        if known["collections"].get("scavenge"):
            real = Figures(
                known["collections"]["scavenge"],
                known["collections"].get("global", 0),
                known["allocated_bytes"],
                known["tenured_bytes"],
                known["pause_total_ms"],
            )
            yield Comparison(name, real, simulate(command.split(), real.allocated_bytes))


def main() -> None:
    if len(sys.argv) not in (2, 3) or not Path(sys.argv[1], "expected.json").is_file():
        sys.exit(__doc__)
    print(
        "| Run | Scavenges + globals, real | Simulated | Per byte | Tenured MB, real | Simulated "
        "| Per byte | Pauses ms, real | Simulated |"
    )
    print("|---|" + "--:|" * 8)
    for row in comparisons(Path(sys.argv[1]), *sys.argv[2:]):
        name, real, simulated = row
        print(
            f"| {name} | {real.scavenges} + {real.globals} | {simulated.scavenges} + {simulated.globals} "
            f"| {row.collections_error:+.1%} | {real.tenured_bytes / 1e6:,.2f} "
            f"| {simulated.tenured_bytes / 1e6:,.2f} | {row.tenured_error:+.1%} "
            f"| {real.pause_total_ms:,.0f} | {simulated.pause_total_ms:,.0f} |"
        )


if __name__ == "__main__":
    main()
