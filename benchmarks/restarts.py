"""`tgcview report` on one log that holds thousands of restarts."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.checkouts import ROOT, at_commit
from benchmarks.result import Result

_BASELINE = "ce7fd2a"
"""The last commit that compared each restart with all the runs before it."""
_START = datetime(2026, 1, 1, tzinfo=UTC)
_RESTARTS = 4000
_PAUSES = 3


def write_log(path: Path, restarts: int, wall_clock: bool = True) -> Path:
    def line(run: int, uptime_s: float, message: str) -> str:
        moment = _START + timedelta(seconds=60 * run + uptime_s)
        time = f"[{moment:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "+0000]" if wall_clock else ""
        return f"{time}[{uptime_s:.3f}s][info][gc] {message}\n"

    with path.open("w", encoding="utf-8") as file:
        for run in range(restarts):
            file.write(line(run, 0.004, "Using G1"))
            for n in range(_PAUSES):
                pause = f"Pause Young (Normal) (G1 Evacuation Pause) 20M->3M(64M) {1 + run / 1000:.3f}ms"
                file.write(line(run, 1 + n / 2, f"GC({n}) {pause}"))
    return path


def run() -> list[Result]:
    results = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for clock, wall_clock in (("uptime", False), ("wall clock", True)):
            few_s, many_s = (
                min(_report_s(ROOT, write_log(folder / "gc.log", count, wall_clock), count) for _ in range(3))
                for count in (_RESTARTS // 4, _RESTARTS)
            )
            detail = f"{many_s:.1f} s against {few_s:.1f} s"
            results.append(Result(f"4,000 restarts, {clock}", many_s / few_s, 4.4, "× 1,000", detail))
        before_s = _report_s(at_commit(_BASELINE, folder), folder / "gc.log", _RESTARTS)
    detail = f"{many_s:.1f} s against {before_s:.1f} s"
    return [*results, Result("4,000 restarts, time", many_s / before_s, 0.2, f"× {_BASELINE}", detail)]


def _report_s(checkout: Path, log: Path, runs: int) -> float:
    """CPU seconds that the tgcview in that folder takes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "tgcview", "report", os.fspath(log), "--format", "json"]
    found = json.loads(subprocess.check_output(command, cwd=checkout))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if (len(found["runs"]), found["summary"]["pause_count"]) != (runs, runs * _PAUSES):
        raise AssertionError(f"The report has {len(found['runs'])} of {runs} runs, or lacks pauses.")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
