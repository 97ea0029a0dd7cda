"""`tgcview report` on large logs of Java 8, against the same bare pass as for the later logs."""

import gzip
import random
import re
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from benchmarks.checkouts import without_compiler
from benchmarks.logs import SAMPLE
from benchmarks.reading import measure, report
from benchmarks.result import Result

_BARE = r"""
import re, sys
line = re.compile(r"((?:\[[^]]*\])*) ?(?:GC\((\d+)\) )?(.*)")
for text in open(sys.argv[1]):
    line.match(text).groups()
"""
"""The pattern of hotspot_logs.py, whose space is optional here so that every line matches."""
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\S+: (\d+\.\d{3}): ")
_PAUSE = re.compile(r"\[(?:Full GC|GC (?!concurrent|ref-proc|Worker))")
_START = datetime(2026, 3, 1, tzinfo=UTC)
_SLOWER = 50
"""The samples spend half their time in pauses. Spread out like this, they resemble a healthy service."""
_LOGS = (("G1", "g1"), ("CMS", "cms"), ("Parallel", "parallel"))
_SIZE = 100_000_000


def write_log(path: Path, sample: str, size_bytes: int) -> int:
    """Repeats a real log with increasing times, and each pause's length varied. Returns the number of pauses."""
    text = gzip.decompress((SAMPLE.parent / "java8" / f"{sample}.log.gz").read_bytes()).decode()
    header, *parts = _STAMP.split(text[: text.rindex("\nHeap\n") + 1])
    pieces = [
        (float(uptime) * _SLOWER, re.sub(r"\d\d(?= secs\])", "{0:02}", piece))
        for uptime, piece in zip(parts[::2], parts[1::2], strict=True)
    ]
    rng, rounds, seconds = random.Random(1), 0, pieces[-1][0] + 1
    with path.open("w", encoding="utf-8") as file:
        written = file.write(header)
        while written < size_bytes:
            for uptime, piece in pieces:
                at = uptime + rounds * seconds
                date = (_START + timedelta(seconds=at)).isoformat(timespec="milliseconds")[:-6]
                written += file.write(f"{date}+0000: {at:.3f}: {piece.format(rng.randrange(100))}")
            rounds += 1
    return rounds * len(_PAUSE.findall(text))


def run() -> list[Result]:
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "gc.log"
        for name, sample in reversed(_LOGS):
            pauses = write_log(log, sample, _SIZE)
            pairs = [(measure("-c", _BARE, log)[0], *report(log, pauses)) for _ in range(3)]
            bare_s, own_s, mib = map(median, zip(*pairs, strict=True))
            detail = f"{own_s:.1f} s against {bare_s:.1f} s"
            results[:0] = [
                Result(f"100 MB of Java 8's {name}, time", own_s / bare_s, 3.5, "× bare pass", detail),
                Result(f"100 MB of Java 8's {name}, peak memory", mib, 80, "MiB", f"{pauses:,} pauses"),
            ]
        plain_s, _ = report(log, pauses, without_compiler(Path(folder) / "plain"))
        large_s, large_mib = report(log, write_log(log, "g1", 10 * _SIZE))
    return [
        *results,
        Result(
            "100 MB of Java 8's G1, not compiled", plain_s / bare_s, None, "× bare pass", f"{plain_s:.1f} s"
        ),
        Result("1 GB of Java 8's G1, time", large_s / own_s, 11, "× 100 MB", f"{large_s:.1f} s"),
        Result("1 GB of Java 8's G1, peak memory", large_mib, None, "MiB"),
    ]
