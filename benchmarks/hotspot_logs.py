"""`tgcview report` on large HotSpot logs, against a pass that only matches each line's decorations."""

import gzip
import random
import re
import tempfile
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from statistics import median

from benchmarks.logs import SAMPLE
from benchmarks.reading import measure, report, uncompiled
from benchmarks.result import Result

_BARE = r"""
import re, sys
line = re.compile(r"((?:\[[^]]*\])*) (?:GC\((\d+)\) )?(.*)")
for text in open(sys.argv[1]):
    line.match(text).groups()
"""
_LINE = re.compile(r"\[([\d.]+)s\](\S.*?\]) (?:GC\((\d+)\))?(.*\n)")
_PAUSE = re.compile(r"\) (?:[YyO]: )?Pause .*\dms\n")
_TIMING = re.compile(r"(?<=\d\.)\d+(?=ms)|\d+(?= ns)")
_START = datetime(2026, 3, 1, tzinfo=UTC)
_LINEAR_FROM = 100_000_000
_LOGS = (
    ("100 MB of G1's -Xlog:gc*", "17-g1", _LINEAR_FROM, 3.5),
    ("30 MB of ZGC's -Xlog:gc*", "25-zgc", 30_000_000, 5.5),
    ("10 MB of G1's -Xlog:gc", "25-g1-short", 10_000_000, 27),
)


def write_log(path: Path, sample: str, size_bytes: int) -> int:
    """Repeats a real log with increasing times and ids. Returns the number of pauses.

    Each timing is changed, as in a real log, so that a cache of whole lines would not help.
    """
    text = gzip.decompress((SAMPLE.parent / "hotspot" / f"{sample}.log.gz").read_bytes()).decode()
    lines = [line for line in _LINE.findall(text) if "exit" not in line[1]]
    start = next(place for place, line in enumerate(lines) if line[2])
    seconds, ids = float(lines[-1][0]), max(int(line[2] or 0) for line in lines) + 1
    rng, rounds, written = random.Random(1), 0, 0

    def varied(digits: re.Match[str]) -> str:
        return f"{int(int(digits[0]) * rng.uniform(0.9, 1)):0{len(digits[0])}}"

    @lru_cache(maxsize=1)
    def clocks(at: float) -> str:
        return f"[{(_START + timedelta(seconds=at)).isoformat(timespec='milliseconds')[:-6]}+0000][{at:.3f}s]"

    with path.open("w", encoding="utf-8") as file:
        while written < size_bytes:
            for uptime, tags, gc_id, message in lines[start if rounds else 0 :]:
                which, at = gc_id and f"GC({int(gc_id) + rounds * ids})", float(uptime) + rounds * seconds
                written += file.write(f"{clocks(at)}{tags} {which}{_TIMING.sub(varied, message)}")
            rounds += 1
    return rounds * len(_PAUSE.findall(text))


def run() -> list[Result]:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "gc.log"
        for name, sample, size_bytes, most in _LOGS:
            pauses = write_log(log, sample, size_bytes)
            pairs = [(measure("-c", _BARE, log)[0], *report(log, pauses)) for _ in range(3)]
            bare_s, own_s, mib = map(median, zip(*pairs, strict=True))
            detail = f"{own_s:.1f} s against {bare_s:.1f} s"
            results += [
                Result(f"{name}, time", own_s / bare_s, most, "× bare pass", detail),
                Result(f"{name}, peak memory", mib, 48, "MiB", f"{pauses:,} pauses"),
            ]
            if size_bytes == _LINEAR_FROM:
                results.append(uncompiled(name, log, pauses))
                large_s, _ = report(log, write_log(log, sample, 10 * size_bytes))
                results.append(
                    Result(f"{name}, ten times", large_s / own_s, 11, "× its time", f"{large_s:.1f} s")
                )
    return results
