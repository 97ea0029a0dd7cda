"""What the agent costs the OpenJ9 that OPENJ9_HOME names, with a viewer reading from it."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.result import Result
from tgcview.sources.jvm.discovery import running

_LOAD = Path(__file__).parent.parent / "tests" / "data" / "Load.java"
_WORK = ("steady", "20000", "0", "1")
"""Unpaced, on a heap small enough for hundreds of collections a second."""
_PAIRS = 9


def run() -> list[Result]:
    if not (home := os.environ.get("OPENJ9_HOME")):
        print("agent: skipped, because OPENJ9_HOME is not set", file=sys.stderr)
        return []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([f"{home}/bin/javac", "-d", folder, _LOAD], check=True)
        java = [f"{home}/bin/java", "-Xms128m", "-Xmx128m", "-Xgcthreads1", "-cp", folder]
        java += [f"-Dcom.ibm.tools.attach.directory={folder}/attach", "-XX:+EnableDynamicAgentLoading"]
        logged, streamed, pauses = [], [], 0
        for _ in range(_PAIRS):
            logged.append(_timed([*java, f"-Xverbosegclog:{folder}/gc.xml"], agent=False)[0])
            elapsed_s, pauses = _timed(java, agent=True)
            streamed.append(elapsed_s)
    ratios = sorted(own / base for own, base in zip(streamed, logged, strict=True))
    detail = (
        f"{median(streamed):.2f} s against {median(logged):.2f} s, {pauses:,} pauses;"
        f" pairs from {ratios[0]:.3f} to {ratios[-1]:.3f}"
    )
    return [Result("Same work with the agent", median(ratios), 1.02, "× GC log", detail)]


def _timed(java: list[str], *, agent: bool) -> tuple[float, int]:
    """From the JVM's start to its exit, and the number of pauses that came through the agent."""
    began = time.perf_counter()
    with subprocess.Popen([*java, "Load", *_WORK]) as jvm:
        if not agent:
            assert jvm.wait() == 0
            return time.perf_counter() - began, 0
        while not any(running([jvm.pid])):
            assert jvm.poll() is None
            time.sleep(0.1)
        report = ["report", str(jvm.pid), "--agent", "--duration", "1h", "--format", "json"]
        with subprocess.Popen([sys.executable, "-m", "tgcview", *report], stdout=subprocess.PIPE) as viewer:
            assert jvm.wait() == 0
            elapsed_s = time.perf_counter() - began
            pauses = msgspec.json.decode(viewer.communicate()[0])["summary"]["pause_count"]
    assert pauses, "the agent reported no pause"
    return elapsed_s, pauses
