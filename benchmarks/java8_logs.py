"""`tgcview report` on large logs of Java 8, against the same bare pass as for the later logs."""

import random
import re
import tempfile
from pathlib import Path

from benchmarks.bare_pass import date, sample_text, timed
from benchmarks.checkouts import without_compiler
from benchmarks.reading import report
from benchmarks.result import Result

_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\S+: (\d+\.\d{3}): ")
_PAUSE = re.compile(r"\[(?:Full GC|GC (?!concurrent|ref-proc|Worker))")
_SLOWER = 50
"""The samples spend half their time in pauses. Spread out like this, they resemble a healthy service."""
_LOGS = (("G1", "g1"), ("CMS", "cms"), ("Parallel", "parallel"))
_SIZE = 100_000_000


def write_log(path: Path, sample: str, size_bytes: int) -> int:
    """Repeats a real log with increasing times, and each pause's length varied. Returns the number of pauses."""
    text = sample_text("java8", sample)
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
                written += file.write(f"{date(at)}: {at:.3f}: {piece.format(rng.randrange(100))}")
            rounds += 1
    return rounds * len(_PAUSE.findall(text))


def run() -> list[Result]:
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as folder:
        log, large = Path(folder, "gc.log"), Path(folder, "large.log")
        for collector, sample in _LOGS:
            name = f"100 MB of Java 8's {collector}"
            # The space is optional here, so that every line matches.
            timing = timed(name, log, write_log(log, sample, _SIZE), separator=" ?")
            results += timing.results(3.5, most_mib=80)
            if sample == "g1":
                plain_s, _ = report(log, timing.pauses, without_compiler(Path(folder) / "plain"))
                ratio = plain_s / timing.bare_s
                results.append(Result(f"{name}, no compiler", ratio, None, "× bare pass", f"{plain_s:.1f} s"))
                results += timing.at_ten_times(log, large, write_log(large, sample, 10 * _SIZE))
    return results
