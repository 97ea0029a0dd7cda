"""What-if's predictions against real runs, as a Markdown table.

    python -m scripts.predictions [--all] FOLDER...

A folder is written by `scripts.record_runs`: COMMANDS.tsv, with a name and a java command on each line, and the
logs NAME.1.xml, NAME.2.xml and so on, or one NAME.xml(.gz). Every other WORKLOAD-* is predicted from one log of
WORKLOAD-base, the repeat with the median pause total. With --all, every gencon command takes its turn as the base.
Each cell is predicted / the median of the real repeats. A missed aim is named in the last column.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median, median_low
from typing import NamedTuple

from msgspec.structs import replace

from scripts.record_runs import commands
from tgcview import units
from tgcview.formats.verbosegc.shapes import in_full
from tgcview.session.request import Request
from tgcview.vm_protocol.calibration import Settings
from tgcview.whatif import settings
from tgcview.whatif.calibration_input import CalibrationInput, ran_out_of_memory
from tgcview.whatif.figures import Figures, misses, of_log
from tgcview.whatif.observer import Observers
from tgcview.whatif.prediction import Prediction, Predictor
from tgcview.whatif.simulator import Simulator

_SHOWN = ("scavenges", "global_collections", "tenured_bytes", "pause_total_ms", "pause_p99_ms")
_MOST_PAUSE_ERROR = 1.6


class Pair(NamedTuple):
    base: str
    name: str
    real: Figures
    """The median of each figure."""
    spread: float
    """The repeats' highest pause total over their lowest."""
    prediction: Prediction

    @property
    def pause_error(self) -> float | None:
        predicted, real = self.prediction.predicted.pause_total_ms, self.real.pause_total_ms
        return max(predicted / real, real / predicted) if predicted and real else None

    @property
    def missed(self) -> list[str]:
        predicted = self.prediction.predicted
        return [
            *misses(self.real, predicted, resizing=not self.prediction.settings.fixed_nursery),
            *["pause total"] * ((self.pause_error or 1) > _MOST_PAUSE_ERROR),
            *["out of memory"] * (self.real.out_of_memory != predicted.out_of_memory),
        ]


def pairs(folder: Path, every_base: bool = False) -> Iterator[Pair]:
    table = commands(folder / "COMMANDS.tsv")
    runs = {name: _repeats(folder, name) for name in table}
    for base, command in table.items():
        if not (base.endswith("-base") or (every_base and "optthruput" not in command)):
            continue
        observers = Observers(in_full)
        snapshot, _ = Request([str(runs[base][len(runs[base]) // 2][0])]).read(observers)
        logged = CalibrationInput(snapshot, observers.of_run[snapshot.run])
        with closing(Simulator()) as simulator:
            workload = simulator.calibrate(logged.observed, logged.settings)
            predictor = Predictor(logged, workload, simulator.outcome)
            for name in table:
                if name != base and name.partition("-")[0] == base.partition("-")[0]:
                    repeats = [figures for _, figures in runs[name]]
                    spread = (repeats[-1].pause_total_ms or 1) / (repeats[0].pause_total_ms or 1)
                    prediction = predictor.predict(_settings(logged.settings, table[name]))
                    yield Pair(base, name, _medians(repeats), spread, prediction)


def _repeats(folder: Path, name: str) -> list[tuple[Path, Figures]]:
    """In order of their pause totals."""
    found = []
    for log in (*folder.glob(f"{name}.xml*"), *folder.glob(f"{name}.[0-9].xml*")):
        run, _ = Request([str(log)]).read()
        found.append((log, of_log(run.summary, out_of_memory=ran_out_of_memory(run))))
    return sorted(found, key=lambda each: each[1].pause_total_ms or 0)


def _medians(repeats: Sequence[Figures]) -> Figures:
    return replace(repeats[0], **{n: median_low(getattr(each, n) or 0 for each in repeats) for n in _SHOWN})


def _settings(logged: Settings, command: str) -> Settings:
    """A command without -Xmn has the default nursery, whatever the log had."""
    options = re.findall(r"-Xm[sxn]\S+|-Xgc(?:policy)?:\S+|-Xdisableexplicitgc", command)
    start, most = logged.initial_heap_bytes, logged.max_heap_bytes
    return settings.changed(Settings("gencon", most, start, start // 4, most // 4, None, True, True), options)


def _row(pair: Pair) -> str:
    cells = []
    for name in _SHOWN:
        unit = 1 << 20 if name == "tenured_bytes" else 1
        both = (getattr(each, name) for each in (pair.prediction.predicted, pair.real))
        cells.append(" / ".join(units.count(value and value / unit) for value in both))
    return (
        f"| {pair.base} | {pair.name} | {' | '.join(cells)} | {pair.spread:.2f} | {', '.join(pair.missed)} |"
    )


def _totals(found: Sequence[Pair]) -> Iterator[str]:
    yield f"Of {len(found)} predictions, these miss an aim:"
    for aim in ("scavenges", "global collections", "tenured bytes", "pause total", "out of memory"):
        yield f"- {aim}: {sum(aim in pair.missed for pair in found)}"
    errors = [error for pair in found if (error := pair.pause_error)]
    yield f"\n{len(errors)} give a pause total."
    if errors:
        yield f"Its error is {median(errors):.2f} times at the median and {max(errors):.2f} at worst."
    yield f"The real repeats differ by {median(pair.spread for pair in found):.2f} times at the median."
    yield "\nReal figures within the likely range, where there is one:"
    for name in _SHOWN:
        ranges = [(pair, ends) for pair in found if (ends := pair.prediction.ranges[name])]
        hits = sum(low <= getattr(pair.real, name) <= high for pair, (low, high) in ranges)
        yield f"- {name}: {hits} of {len(ranges)}"


def main(arguments: list[str]) -> None:
    folders = [Path(each) for each in arguments if each != "--all"]
    if not folders or not all((folder / "COMMANDS.tsv").is_file() for folder in folders):
        sys.exit(__doc__)
    print(
        "| From | To | Scavenges | Globals | Tenured, MiB | Pause total, ms | p99, ms | Real spread | Misses |"
    )
    print("|---|---|---:|---:|---:|---:|---:|---:|---|")
    found = []
    for pair in (pair for folder in folders for pair in pairs(folder, "--all" in arguments)):
        found.append(pair)
        print(_row(pair), flush=True)
    print("", *_totals(found), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
