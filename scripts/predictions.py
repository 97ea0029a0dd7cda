"""What-if's predictions against real runs, as a Markdown table.

    python -m scripts.predictions FOLDER...

A folder holds COMMANDS.tsv, with a name and a java command on each line, and NAME.xml or NAME.xml.gz for each.
From the verbose GC log of each WORKLOAD-base alone, every other WORKLOAD-* run is predicted.
Each cell is predicted / real. A missed aim is named in the last column.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tgcview.formats.verbosegc.framing import in_full
from tgcview.session.request import Request
from tgcview.whatif import settings
from tgcview.whatif.calibration_input import CalibrationInput, ran_out_of_memory
from tgcview.whatif.figures import Figures, misses, of_log
from tgcview.whatif.observer import Observers
from tgcview.whatif.prediction import Prediction, Predictor
from tgcview.whatif.simulator import Simulator

_SHOWN = ("scavenges", "global_collections", "tenured_bytes", "pause_total_ms", "pause_p99_ms")


class Pair(NamedTuple):
    workload: str
    options: list[str]
    real: Figures
    prediction: Prediction


def pairs(folder: Path) -> Iterator[Pair]:
    commands = dict(line.split("\t")[:2] for line in (folder / "COMMANDS.tsv").read_text().splitlines())
    for base in (name for name in commands if name.endswith("-base")):
        workload, observers = base.removesuffix("-base"), Observers(in_full)
        snapshot, _ = _request(folder, base).read(observers)
        logged = CalibrationInput(snapshot, observers.of_run[snapshot.run])
        with closing(Simulator()) as simulator:
            predictor = Predictor(
                logged, simulator.calibrate(logged.observed, logged.settings), simulator.outcome
            )
            for name, command in commands.items():
                if name != base and name.startswith(f"{workload}-"):
                    options = re.findall(r"-Xm[sxn]\S+|-Xgc(?:policy)?:\S+", command)
                    run, _ = _request(folder, name).read()
                    real = of_log(run.summary, out_of_memory=ran_out_of_memory(run))
                    yield Pair(
                        workload, options, real, predictor.predict(settings.changed(logged.settings, options))
                    )


def _request(folder: Path, name: str) -> Request:
    return Request([str(next(folder.glob(f"{name}.xml*")))])


def main(folders: list[str]) -> None:
    if not folders or not all(Path(folder, "COMMANDS.tsv").is_file() for folder in folders):
        sys.exit(__doc__)
    print("| Workload | Options | Scavenges | Globals | Tenured, MiB | Pause total, ms | p99, ms | Misses |")
    print("|---|---|---:|---:|---:|---:|---:|---|")
    within, count, on_aim = dict.fromkeys(_SHOWN, 0), 0, 0
    for workload, options, real, prediction in (pair for folder in folders for pair in pairs(Path(folder))):
        cells, count = [], count + 1
        for name in _SHOWN:
            actual, predicted = (getattr(each, name) or 0 for each in (real, prediction.predicted))
            low, high = prediction.ranges[name]
            within[name] += low <= actual <= high
            unit = 1 << 20 if name == "tenured_bytes" else 1
            cells.append(f"{predicted / unit:,.0f} / {actual / unit:,.0f}")
        missed = ", ".join(misses(real, prediction.predicted))
        on_aim += not missed
        if real.out_of_memory or prediction.predicted.out_of_memory:
            missed += f" (out of memory: {prediction.predicted.out_of_memory} / {real.out_of_memory})".lower()
        print(f"| {workload} | `{' '.join(options)}` | {' | '.join(cells)} | {missed} |", flush=True)
    print(f"\n{on_aim} of {count} runs meet every aim. Real figures within the likely range:")
    print(", ".join(f"{name} {hits}" for name, hits in within.items()))


if __name__ == "__main__":
    main(sys.argv[1:])
