"""What the agent costs the OpenJ9 that OPENJ9_HOME names, with a viewer reading from it."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.result import Result
from tgcview.sources.jvm.discovery import running

_LOAD = Path(__file__).parent.parent / "tests" / "data" / "Load.java"
_WORK = ("steady", "20000", "0", "1")
"""Load's arguments: no rate limit, on a heap small enough for dozens of collections a second."""
_PAIRS = 15
_SCAVENGES = 400
"""Of about 680. The heap is fixed, so each stands for the same amount of work."""
_REPORT = (sys.executable, "-m", "tgcview", "report", "--format", "csv")


class _Timing(NamedTuple):
    whole_s: float
    """From the JVM's start to its exit."""
    steady_s: float
    """The time for its last scavenges, after the JIT has warmed up and the agent has loaded."""


def run() -> list[Result]:
    if not (home := os.environ.get("OPENJ9_HOME")):
        print("agent: skipped, because OPENJ9_HOME is not set", file=sys.stderr)
        return []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([f"{home}/bin/javac", "-d", folder, _LOAD], check=True)
        java = [f"{home}/bin/java", "-Xms128m", "-Xmx128m", "-Xgcthreads1", "-cp", folder]
        java += [f"-Dcom.ibm.tools.attach.directory={folder}/attach", "-XX:+EnableDynamicAgentLoading"]
        pairs = [_pair(java, Path(folder), agent_first=bool(number % 2)) for number in range(_PAIRS)]
    steady = sorted(own.steady_s / base.steady_s for own, base in pairs)
    wholes = sorted(own.whole_s / base.whole_s for own, base in pairs)
    return [
        Result(name, median(ratios), target, "× GC log", f"pairs from {ratios[0]:.3f} to {ratios[-1]:.3f}")
        for name, ratios, target in (
            ("Same work with the agent", steady, 1.02),
            ("With the viewer's start and the attach", wholes, None),
        )
    ]


def _pair(java: list[str], folder: Path, *, agent_first: bool) -> tuple[_Timing, _Timing]:
    own = _with_the_agent(java) if agent_first else None
    base = _with_a_log(java, folder / "gc.xml")
    return own or _with_the_agent(java), base


def _with_a_log(java: list[str], log: Path) -> _Timing:
    began = time.perf_counter()
    subprocess.run([*java, f"-Xverbosegclog:{log}", "Load", *_WORK], check=True)
    return _Timing(
        time.perf_counter() - began, _steady_s(subprocess.check_output([*_REPORT, log], text=True))
    )


def _with_the_agent(java: list[str]) -> _Timing:
    began = time.perf_counter()
    with subprocess.Popen([*java, "Load", *_WORK]) as jvm:
        while not any(running([jvm.pid])):
            assert jvm.poll() is None
            time.sleep(0.1)
        words = [*_REPORT, str(jvm.pid), "--agent", "--duration", "1h"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as viewer:
            assert jvm.wait() == 0
            return _Timing(time.perf_counter() - began, _steady_s(viewer.communicate()[0]))


def _steady_s(pauses: str) -> float:
    times = [datetime.fromisoformat(row["time"]) for row in csv.DictReader(pauses.splitlines())]
    assert len(times) > _SCAVENGES, f"only {len(times)} pauses were seen"
    return (times[-1] - times[-1 - _SCAVENGES]).total_seconds()
