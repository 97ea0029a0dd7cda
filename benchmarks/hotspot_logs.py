"""`tgcview report` on large HotSpot logs, against a pass that only matches each line's decorations."""

import gzip
import re
import tempfile
from pathlib import Path

from benchmarks.logs import SAMPLE
from benchmarks.reading import measure, report
from benchmarks.result import Result

_BARE = r"""
import re, sys
line = re.compile(r"((?:\[[^]]*\])*) (?:GC\((\d+)\) )?(.*)")
for text in open(sys.argv[1]):
    line.match(text).groups()
"""
_LINE = re.compile(r"\[([\d.]+)s\](\S.*?\]) (?:GC\((\d+)\))?(.*\n)")
_PAUSE = re.compile(r" Pause .*ms\n")


def write_log(path: Path, sample: str, size_bytes: int) -> int:
    """Repeats a real log with its uptime and ids running on. Gives the number of pauses."""
    text = gzip.decompress((SAMPLE.parent / "hotspot" / f"{sample}.log.gz").read_bytes()).decode()
    lines = [
        line
        for line in _LINE.findall(text[text.rindex("\n", 0, text.index("GC(0)")) :])
        if "exit" not in line[1]
    ]
    seconds, ids = float(lines[-1][0]), max(int(line[2] or 0) for line in lines) + 1
    rounds = written = 0
    with path.open("w", encoding="utf-8") as file:
        while written < size_bytes:
            for uptime, tags, gc_id, message in lines:
                which = gc_id and f"GC({int(gc_id) + rounds * ids})"
                written += file.write(f"[{float(uptime) + rounds * seconds:.3f}s]{tags} {which}{message}")
            rounds += 1
    return rounds * len(_PAUSE.findall(text))


def run() -> list[Result]:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "gc.log"
        for name, sample, size_bytes, most in (
            ("100 MB of -Xlog:gc*", "17-g1", 100_000_000, 15),
            ("20 MB of -Xlog:gc", "25-g1-short", 20_000_000, 60),
        ):
            pauses = write_log(log, sample, size_bytes)
            bare_s = min(measure("-c", _BARE, log)[0] for _ in range(3))
            own_s, mib = min(report(log, pauses) for _ in range(3))
            results += [
                Result(
                    f"{name}, time",
                    own_s / bare_s,
                    most,
                    "× bare pass",
                    f"{own_s:.1f} s against {bare_s:.1f} s",
                ),
                Result(f"{name}, peak memory", mib, 150, "MiB", f"{pauses:,} pauses"),
            ]
    return results
