"""What the benchmarks of HotSpot's logs share: a pass that only matches each line's decorations."""

import gzip
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from benchmarks.logs import SAMPLE
from benchmarks.reading import measure, report
from benchmarks.result import Result

_BARE = r"""
import re, sys
line = re.compile(r"((?:\[[^]]*\])*)" + sys.argv[2] + r"(?:GC\((\d+)\) )?(.*)")
for text in open(sys.argv[1]):
    line.match(text).groups()
"""
_START = datetime(2026, 3, 1, tzinfo=UTC)


class Timing(NamedTuple):
    name: str
    pauses: int
    bare_s: float
    own_s: float
    mib: float

    def results(self, most_times: float, most_mib: float) -> list[Result]:
        detail = f"{self.own_s:.1f} s against {self.bare_s:.1f} s"
        return [
            Result(f"{self.name}, time", self.own_s / self.bare_s, most_times, "× bare pass", detail),
            Result(f"{self.name}, peak memory", self.mib, most_mib, "MiB", f"{self.pauses:,} pauses"),
        ]

    def at_ten_times(self, log: Path, large: Path, pauses: int) -> list[Result]:
        """The machine's speed drifts, so the small log is read five times before the large one and five after."""
        before = [report(log, self.pauses)[0] for _ in range(5)]
        seconds, mib = report(large, pauses)
        small_s = mean([*before, *(report(log, self.pauses)[0] for _ in range(5))])
        large.unlink()
        return [
            Result(f"{self.name}, ten times", seconds / small_s, 11, "× its time", f"{seconds:.1f} s"),
            Result(f"{self.name}, ten times, peak memory", mib, None, "MiB", f"{pauses:,} pauses"),
        ]


def timed(name: str, log: Path, pauses: int, separator: str) -> Timing:
    """`separator` is the pattern for what follows a line's decorations."""
    rounds = [(measure("-c", _BARE, log, separator)[0], *report(log, pauses)) for _ in range(5)]
    return Timing(name, pauses, *map(median, zip(*rounds, strict=True)))


def sample_text(folder: str, name: str) -> str:
    return gzip.decompress((SAMPLE.parent / folder / f"{name}.log.gz").read_bytes()).decode()


def date(uptime_s: float) -> str:
    return f"{(_START + timedelta(seconds=uptime_s)).isoformat(timespec='milliseconds')[:-6]}+0000"
