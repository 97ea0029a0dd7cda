"""`tgcview report` on large HotSpot logs, against a pass that only matches each line's decorations."""

import random
import re
import tempfile
from itertools import groupby
from pathlib import Path

from benchmarks.bare_pass import date, sample_text, timed
from benchmarks.reading import uncompiled
from benchmarks.result import Result

_LINE = re.compile(r"\[([\d.]+)s\](\S.*?\]) (?:GC\((\d+)\))?(.*\n)")
_PAUSE = re.compile(r"\) (?:[YyO]: )?Pause .*\dms\n")
_TIMING = re.compile(r"(?<=\d\.)\d+(?=ms)|\d+(?= ns)")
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
    text = sample_text("hotspot", sample)
    lines = [line for line in _LINE.findall(text) if "exit" not in line[1]]
    start = next(place for place, line in enumerate(lines) if line[2])
    seconds, ids = float(lines[-1][0]), max(int(line[2] or 0) for line in lines) + 1
    rng, rounds, written = random.Random(1), 0, 0
    first, later = _templates(lines), _templates(lines[start:])
    with path.open("w", encoding="utf-8") as file:
        while written < size_bytes:
            for uptime, gc_id, template, timings in later if rounds else first:
                at, which = uptime + rounds * seconds, gc_id and f"GC({int(gc_id) + rounds * ids})"
                varied = [int(timing * rng.uniform(0.9, 1)) for timing in timings]
                written += file.write(template.format(*varied, at=f"[{date(at)}][{at:.3f}s]", id=which))
            rounds += 1
    return rounds * len(_PAUSE.findall(text))


def _templates(lines: list[tuple[str, str, str, str]]) -> list[tuple[float, str, str, list[int]]]:
    """For the lines that share an uptime and a GC id: those two, a format for the lines, and their timings."""
    found = []
    for (uptime, gc_id), alike in groupby(lines, lambda line: (line[0], line[2])):
        template, timings = "", []
        for _, tags, _, message in alike:
            timings += [int(digits) for digits in _TIMING.findall(message)]
            escaped = message.replace("{", "{{").replace("}", "}}")
            template += f"{{at}}{tags} {{id}}" + _TIMING.sub(lambda at: f"{{:0{len(at[0])}}}", escaped)
        found.append((float(uptime), gc_id, template, timings))
    return found


def run() -> list[Result]:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        log, large = Path(folder, "gc.log"), Path(folder, "large.log")
        for name, sample, size_bytes, most in _LOGS:
            timing = timed(name, log, write_log(log, sample, size_bytes), separator=" ")
            results += timing.results(most, most_mib=48)
            if size_bytes == _LINEAR_FROM:
                results.append(uncompiled(name, log, timing.pauses))
                results += timing.at_ten_times(log, large, write_log(large, sample, 10 * size_bytes))
    return results
