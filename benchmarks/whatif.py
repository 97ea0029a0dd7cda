"""One prediction, from the command to the answer, beside the simulated VM's speed benchmark."""

import sys
import tempfile
from pathlib import Path

from benchmarks.logs import SAMPLE, write_log
from benchmarks.result import Result
from benchmarks.simulated_vm import HEAP, best_seconds, report_seconds

_WHATIF = (sys.executable, "-m", "tgcview", "whatif")


def run() -> list[Result]:
    base_s = report_seconds(20, *HEAP)
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder) / "gc.xml"
        write_log(large, 100_000_000)
        times = {
            name: best_seconds(*_WHATIF, str(log), "--", "-Xms256m", "-Xmx256m", nursery)
            for name, log, nursery in (
                ("a short log", SAMPLE.with_name("midlife-base.xml.gz"), "-Xmn24m"),
                ("a 100 MB log", large, "-Xmn64m"),
            )
        }
    targets = {"a short log": 2.3, "a 100 MB log": 4.1}
    return [
        Result(
            f"Predicting from {name}",
            seconds / base_s,
            targets[name],
            "× simulation",
            f"{seconds:.2f} s against {base_s:.2f} s",
        )
        for name, seconds in times.items()
    ]
