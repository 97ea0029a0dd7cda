"""`tgcview report` on large logs, against a bare expat pass over the same file."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.checkouts import at_commit, without_compiler
from benchmarks.logs import write_log
from benchmarks.result import Result

_EXPAT = """
import sys, xml.parsers.expat
parser = xml.parsers.expat.ParserCreate()
parser.StartElementHandler = lambda name, attributes: None
parser.ParseFile(open(sys.argv[1], "rb"))
"""
_ROUNDS = 5
_BEFORE_COMPILING = "d4bee52"
"""The last commit that read logs with no compiled code."""


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "gc.xml"
        pauses = write_log(log, 100_000_000)
        pairs = [(measure("-c", _EXPAT, log)[0], report(log, pauses)) for _ in range(_ROUNDS)]
        expat_s, small_s = median(base for base, _ in pairs), median(own[0] for _, own in pairs)
        small_mib = max(own[1] for _, own in pairs)
        as_python = uncompiled("100 MB log", log, pauses)
        large_pauses = write_log(log, 1_000_000_000)
        large_s, large_mib = report(log, large_pauses)
    return [
        Result(
            "100 MB log, time", small_s / expat_s, 0.6, "× expat", f"{small_s:.2f} s against {expat_s:.2f} s"
        ),
        Result("100 MB log, peak memory", small_mib, 40, "MiB", f"{pauses:,} pauses"),
        as_python,
        Result("1 GB log, time", large_s / small_s, 11, "× 100 MB", f"{large_s:.1f} s"),
        Result("1 GB log, peak memory", large_mib, 80, "MiB", f"{large_pauses:,} pauses"),
    ]


def uncompiled(name: str, log: Path, pauses: int) -> Result:
    """The time of an install without a compiler, against that of the last commit that needed none."""
    with tempfile.TemporaryDirectory() as folder:
        copies = without_compiler(Path(folder, "now")), at_commit(_BEFORE_COMPILING, Path(folder, "before"))
        now_s, before_s = (report(log, pauses, copy)[0] for copy in copies)
    detail = f"{now_s:.1f} s against {before_s:.1f} s"
    return Result(f"{name}, no compiler", now_s / before_s, 2, f"× {_BEFORE_COMPILING}", detail)


def report(log: Path, pauses: int, checkout: Path | None = None) -> tuple[float, float]:
    output = log.with_suffix(".json")
    figures = measure("-m", "tgcview", "report", log, "-o", output, folder=checkout)
    counted = json.loads(output.read_text(encoding="utf-8"))["summary"]["pause_count"]
    if counted != pauses:
        raise AssertionError(f"The report counts {counted} of {pauses} pauses.")
    return figures


def measure(*arguments: str | Path, folder: Path | None = None) -> tuple[float, float]:
    """Wall seconds and peak MiB of a Python process."""
    began = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], cwd=folder)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return time.perf_counter() - began, usage.ru_maxrss / 1024
