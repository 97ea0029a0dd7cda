"""The simulated VM's speed, from the command to the report, beside HotSpot doing the same work."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.result import Result

_LOAD = Path(__file__).parent.parent / "tests" / "data" / "Load.java"
HEAP = ("-Xms256m", "-Xmx256m", "-Xmn64m")
_LIBRARY = """
from tgcview.agent.profiler import ProfilerAgent
from tgcview.vm import SimulatedVM
vm = SimulatedVM("steady", {1})
if {0}:
    vm.load_agent(ProfilerAgent(len))
vm.run(20)
vm.shut_down()
"""


def best_seconds(*command: str) -> float:
    """The best of three runs."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def report_seconds(duration_s: int, *options: str) -> float:
    report = (sys.executable, "-m", "tgcview", "report", "sim:steady")
    return best_seconds(*report, "--duration", f"{duration_s}s", "--", *options)


def _against_hotspot(simulated_s: float) -> list[Result]:
    """Nothing where there is no JDK, or where its VM is not HotSpot."""
    if not (shutil.which("java") and shutil.which("javac")):
        return []
    if "OpenJ9" in subprocess.run(["java", "-version"], capture_output=True, text=True).stderr:
        return []
    with tempfile.TemporaryDirectory() as classes:
        subprocess.run(["javac", "-d", classes, _LOAD], check=True)
        java_s = best_seconds(
            "java", "-XX:+UseSerialGC", *HEAP, "-cp", classes, "Load", "steady", "4000", "0"
        )
    detail = f"{simulated_s:.2f} s against {java_s:.2f} s"
    return [Result("Simulated VM against HotSpot's serial collector", simulated_s / java_s, 3.6, "x", detail)]


def _profiling() -> Result:
    """Every report samples methods and counts locks, so this runs the VM as a library."""
    plain_s, profiled_s = (
        best_seconds(sys.executable, "-c", _LIBRARY.format(on, HEAP)) for on in (False, True)
    )
    return Result("Sampling methods and counting locks, against neither", profiled_s / plain_s, 1.15, "x")


def run() -> list[Result]:
    base_s, longer_s = report_seconds(20, *HEAP), report_seconds(80, *HEAP)
    return [
        Result("Simulating 4,000 MB of allocation", base_s, None, "s"),
        *_against_hotspot(base_s),
        _profiling(),
        Result("Simulating four times as much", longer_s / base_s, 3.3, "x", f"{longer_s:.2f} s"),
        Result("Simulating 4,000 MB in a 2 GiB heap", report_seconds(20, "-Xmx2g"), None, "s"),
    ]
