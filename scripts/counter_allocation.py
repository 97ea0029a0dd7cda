"""Compares the allocation rate from HotSpot's counters with ThreadMXBean's, for docs/live-hotspot.md.

    python -m scripts.counter_allocation JDK_HOME...

Each JVM runs tests/java/Paced.java, and `tgcview report` watches it for ten seconds. The exit status is 1 if
a rate is more than 15% off, or absent where the collector's counters should tell it.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

PACED = Path(__file__).parent.parent / "tests" / "java" / "Paced.java"
ARRAY_BYTES = (1024, 64 << 10, 256 << 10, 350_000, 400_000, 500_000, 1 << 20, 5 << 20)
GENERATIONAL = ("G1", "Parallel", "Serial")
CONCURRENT = ("Z", "Z -XX:+ZGenerational", "Shenandoah")
MIB_PER_S = 60
HEAP = "-Xmx512m"
REGION_BYTES = 1 << 20
"""G1's region size for that heap."""
HEADER_BYTES = 16
WARM_UP_S, WATCHED_S = 3, 10
TOLERANCE = 0.15


class Case(NamedTuple):
    home: Path
    collector: str
    array_bytes: int

    @property
    def java(self) -> list[str]:
        name, *options = self.collector.split()
        return [str(self.home / "bin" / "java"), HEAP, f"-XX:+Use{name}GC", *options]

    @property
    def region_factor(self) -> float:
        """The size of a humongous array's G1 regions, over its own size."""
        size = self.array_bytes + HEADER_BYTES
        humongous = self.collector == "G1" and size > REGION_BYTES / 2
        return math.ceil(size / REGION_BYTES) * REGION_BYTES / size if humongous else 1


def cases(home: Path, sizes: Sequence[int]) -> Iterator[Case]:
    yield from (Case(home, collector, size) for collector in GENERATIONAL for size in sizes)
    for case in (Case(home, collector, sizes[0]) for collector in CONCURRENT):
        tried = subprocess.run([*case.java, "-version"], capture_output=True, check=False)
        if tried.returncode == 0 and b"Ignoring option" not in tried.stdout + tried.stderr:
            yield case


def measure(classes: str, case: Case) -> tuple[str, float | None]:
    """Java's version, and the reported rate over the true one."""
    program = [*case.java, "-cp", classes, PACED.stem, str(case.array_bytes), str(MIB_PER_S)]
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(program, stdout=output) as jvm:
            try:
                time.sleep(WARM_UP_S)
                watch = ["report", str(jvm.pid), "--duration", f"{WATCHED_S}s", "--format", "json"]
                report = json.loads(subprocess.check_output([sys.executable, "-m", "tgcview", *watch]))
            finally:
                jvm.terminate()
        output.seek(0)
        times_ms, totals, _ = np.array([line.split() for line in output if line[0].isdigit()], float).T
    end_s = datetime.fromisoformat(report["summary"]["end"]).timestamp()
    first, last = np.interp([end_s - WATCHED_S, end_s], times_ms / 1000, totals)
    rate = report["summary"]["allocation_bytes_per_s"]
    return report["vm"]["version"], None if rate is None else float(rate * WATCHED_S / (last - first))


def error_of(case: Case, ratio: float) -> float:
    """A humongous array may count as its size or as its regions."""
    return min(ratio - 1, ratio / case.region_factor - 1, key=abs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="+", type=Path, metavar="JDK_HOME")
    parser.add_argument("--at-once", type=int, default=3, help="how many JVMs run side by side")
    parser.add_argument("--sizes", nargs="+", type=int, default=ARRAY_BYTES, help="of the arrays, in bytes")
    arguments = parser.parse_args()
    matrix, misses = [case for home in arguments.homes for case in cases(home, arguments.sizes)], 0
    with tempfile.TemporaryDirectory() as classes, ThreadPoolExecutor(arguments.at_once) as pool:
        subprocess.run(["javac", "--release", "8", "-Xlint:-options", "-d", classes, PACED], check=True)
        for case, (version, ratio) in zip(matrix, pool.map(partial(measure, classes), matrix), strict=True):
            error = None if ratio is None else error_of(case, ratio)
            missed = case.collector in GENERATIONAL if error is None else abs(error) > TOLERANCE
            misses += missed
            figure = "absent" if error is None else f"{error:+.1%}"
            print(
                f"{version:18}{case.collector:22}{case.array_bytes:>10,} B{figure:>9}{'  MISS' * missed}",
                flush=True,
            )
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
